"""Each figure is a whole `.steps` test, with its app's start, run in this process. Medians of 5.

A Python app polls once a minute, and the test waits for its first poll. In real time that takes
60 s by definition, so it is not run. The failing test presses a key in tests/apps/menu.py, and
expects a text that never comes. Its baseline is the same test in real time, taken in turn.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tools.bench.harness import Row, Run, ms, timed
from tools.bench.programs import REPOSITORY
from tools.bench.replaying import describe, replay_live

POLLER, MENU = REPOSITORY / "tools/bench/apps/poller.py", REPOSITORY / "tests/apps/menu.py"
TARGET = 1.0  # It is in seconds, for either test.


def write_test(folder: Path, app: Path, steps: str) -> Path:
    path = folder / f"{app.stem}.steps"
    path.write_text(f"launch {json.dumps([sys.executable, str(app)])}\n{steps}\n")
    return path


def seconds_of(test: Path, time: str, *, passes: bool) -> float:
    """Time one run of a test. Any other verdict than the expected one is an error."""
    seconds, outcome = timed(replay_live, test, test.parent, time=time)
    if outcome.error or outcome.same != passes:
        raise RuntimeError(f"{test.name} in {time} time: {describe(outcome)}")
    return seconds


def measure(run: Run) -> Iterator[Row]:
    rounds, target = range(run.pick(5, quick=1)), f"under {TARGET:.0f} s"
    poll = write_test(run.folder, POLLER, 'wait_for "polls: 1" timeoutMs=60000')
    seconds = median(seconds_of(poll, "virtual", passes=True) for _ in rounds)
    yield Row("A test of a 60 s poll", ms(seconds), target, seconds < TARGET, "real time: 60 s")
    failing = write_test(run.folder, MENU, 'press "down"\n0| No such text')
    turns = [
        [seconds_of(failing, time, passes=False) for time in ("virtual", "real")] for _ in rounds
    ]
    virtual, real = map(median, zip(*turns, strict=True))
    baseline = f"real time: {ms(real)}"
    yield Row("A test with a failing step", ms(virtual), target, virtual < TARGET, baseline)
