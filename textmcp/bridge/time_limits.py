"""This module holds the time limits, in seconds, on what counts as an app's answer to an input.

They keep background activity, such as a clock or an autosave, from being waited for.
"""

# A longer delay is a timeout (a toast, an autosave) rather than part of the answer.
LONGEST_TIMER = 1.0
# Before any input, a worker that loads looks just like one that never ends. Both get this long.
STARTUP_GRACE = 2.0
# After this, a request or a child process is work only while the screen shows progress.
LONGEST_REQUEST = 5.0
# A timer that its own callback sets again this soon after it was due continues the same chain.
CHAIN_GAP = 0.1
# A slower interval is a clock or a blink, and a quicker one may be streaming an answer.
SLOWEST_STREAM = 0.45
