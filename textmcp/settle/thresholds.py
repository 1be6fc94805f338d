"""This module holds the time limits, in seconds, for judging if an app is done with an input."""

# Where the evidence is unclear, the screen must stand still for three frames at 60 a second.
QUIET = 0.05
# A timer that fires inside the quiet window needs no rule of its own.
SHORT_TIMER = 0.045
# A loop this quick is expected to pick up work on its next round. Many tick at 250 ms.
TICK = 0.26
# From here on a timer may be waiting for the next key. Many give vim 300 ms for that.
CHORD = 0.28
# Anything longer is a timeout rather than a delay: vim sets one of 4 s after each key.
LONG_TIMER = 1.01
# A process that the input started has nothing to time out on, so it may sleep for longer.
CHILD_SLEEP = 2.0
# A reply on a socket may take this long, and so may a pause before a program's first prompt.
PATIENCE = 5.0
# A program that sleeps again and again before its first prompt gets less, since a server does too.
LOADING = 3.2
# An app that wakes by itself is watched until its screen has stood still for one such round.
WATCH = TICK
# If it has drawn nothing, a tick may be hiding a debounce, and most of those are 300 ms.
FIRST_DRAW = 0.35
# An app that has answered late is watched for a second of its own work, and the time to draw it.
LONG_WATCH = 1.15
# A change that comes later than this after the input would not be caught by a longer watch.
LATEST_ANSWER = 2.0
# Changes that are further apart than this are no motion. top draws every 3 s.
SLOWEST_MOTION = 3.5
# Timers that go on being set this long after the input have become a routine.
ROUTINE_AFTER = 0.99
# They are still work if they bring new words this often.
NEW_WORDS = 1.05
# They are also work if they bring new numbers this often, which is more than a clock does.
NEW_NUMBERS = 0.45
# A longer run is more than a round of a polling loop, and a throttled repaint may follow it.
LONG_RUN = 0.02
# Timers this close are taken for the same. The kernel rounds them, and we read them late.
SAME_TIME = 0.01
# Lengths this close are the same, where each is counted from when the timer was first seen.
SAME_LENGTH = 0.02
# The kernel counts a socket's times in ticks of up to 10 ms.
SOCKET_SLACK = 0.02
