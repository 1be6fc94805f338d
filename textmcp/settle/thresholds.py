"""Every span of time that settling goes by, in seconds, each with its reason."""

# How long the screen must stand still where the evidence is unclear: three frames at 60 a second.
QUIET = 0.05
# A timer that fires inside the quiet window needs no rule of its own.
SHORT_TIMER = 0.045
# The slowest loop that is expected to pick up work on its next round. Many tick at 250 ms.
TICK = 0.26
# From here on a timer may be waiting for the next key. Many give vim 300 ms for that.
CHORD = 0.28
# Anything longer is a timeout rather than a delay: vim sets one of 4 s after each key.
LONG_TIMER = 1.01
# But a process that the input started has nothing to time out on.
CHILD_SLEEP = 2.0
# For a reply on a socket, and for a program that pauses before its first prompt.
PATIENCE = 5.0
# For one that sleeps again and again before it, which a server does too.
LOADING = 3.2
# A parser that polls may hold a lone Escape for two rounds of 100 ms.
ESCAPE_DELAY = 0.22
# How long a ticking event loop may hide a timer behind its ticks. Most debounces are 300 ms.
HIDDEN_TIMER = 0.35
# Timers that go on being set this long after the input have become a routine...
ROUTINE_AFTER = 0.99
# ...unless they bring new words this often, or new numbers more often than a clock does.
NEW_WORDS, NEW_NUMBERS = 1.05, 0.45
# Longer than a round of a polling loop. Such a run may be followed by a throttled repaint.
LONG_RUN = 0.02
# Timers this close are taken for the same. The kernel rounds them, and we read them late.
SAME_TIME = 0.01
# Or this close, where a timer's length is only the time from when we first saw it to its deadline.
SAME_LENGTH = 0.02
# The kernel counts a socket's times in ticks of up to 10 ms.
SOCKET_SLACK = 0.02
