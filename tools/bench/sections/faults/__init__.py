"""In `kills`, a server with less answers calls back to back, and gets SIGKILL at a seeded moment
within 100 ms of its first frame. Its journal must then open, hold every call whose reply reached
the pipe with that reply's screen, and replay offline. These servers are forked from a process that
has imported mcp, which would otherwise take most of the time.

In `many_sessions`, one server runs 19 of less, and an app that takes 600 ms over a key and always
has a call pending. The others get keys in turn, and then all at once. No reply may take as long as
the slow app's does. Calls at once share one interpreter lock, so their baseline is the time that 19
keys take in turn.

In `shutdown`, the app has a `nohup` child and one that ignores signals. The time runs until all of
them and the server are gone, and the journal must then have its end and no side files. It is the
worst of 2 runs, beside an app without children.
"""

from collections.abc import Iterator

from tools.bench.harness import Row, Run
from tools.bench.sections.faults import kills, many_sessions, shutdown


def measure(run: Run) -> Iterator[Row]:
    for part in (kills, many_sessions, shutdown):
        yield from part.measure(run)
