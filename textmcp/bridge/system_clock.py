"""This module reads the monotonic clock on which the session tells the time of an input.

`time.monotonic` will not do. On macOS before Python 3.10 it starts at zero in each process.
"""

import time
from functools import partial

if hasattr(time, "clock_gettime"):
    # Only macOS has the first of these, and its CLOCK_MONOTONIC is another clock than Python's.
    _CLOCK = getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC)
    monotonic = partial(time.clock_gettime, _CLOCK)
else:  # An app/ project also runs on Windows, without a session.
    monotonic = partial(time.monotonic)
