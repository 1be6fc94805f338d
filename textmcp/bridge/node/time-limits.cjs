// Sets the times, in seconds, by which an input's work is told from the app's routine.
// They are those of ../time_limits.py, which gives the reasons.
"use strict";

module.exports = {
  LONGEST_TIMER: 1.0,
  STARTUP_GRACE: 2.0,
  LONGEST_REQUEST: 5.0,
  SLOWEST_STREAM: 0.45,
};
