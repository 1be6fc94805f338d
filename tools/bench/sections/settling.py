"""Each mode of tests/apps/settle.py gets 20 keys (`animation` 3) over a bare JSON-RPC pipe, with
the journal on: first on an idle machine, then with a spinning process for each core. A reply is
stale unless it holds that key's answer. Where the limit counts from the answer, the app notes the
time just before it writes one. The verdict is on the worst reply. `animation` can only end when
`settleMs` runs out, so it has the 30 ms to reply that the others have after their answer. The six
modes that only wait run three at a time, on a server each; the others run alone. The baseline waits
for 50 ms of silence, in all modes at once. Neither driver sends a key before the last one's answer,
so one stale frame does not cause the next.
"""

import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tools.bench.harness import Row, Run, median_and_worst, ms, noted, progress, timed
from tools.bench.processes import all_cores_loaded, in_parallel
from tools.bench.programs import SETTLE_APP, app
from tools.bench.quiet_window import quiet_window
from tools.bench.rpc_client import Server, serving


class Mode(NamedTuple):
    """Names a mode of the settle app, and the time limit and state that its replies must meet."""

    name: str
    limit_ms: int
    from_answer: bool = False  # The limit counts from the app's answer, and not from the key.
    state: str = "idle"

    def keys_of_each_start(self, run: Run) -> list[int]:
        """Return how many keys to send in each start of the app. A mode that exits takes one."""
        keys = run.pick(3, quick=1) if self.state == "busy" else run.pick(20, quick=2)
        return [1] * keys if self.state.startswith("exited") else [keys]


SERVERS = 3
WAITING = ("sleep", "half", "child", "request", "sync", "debounce")
MODES = (
    Mode("instant", 10),
    *(Mode(name, 30, from_answer=True) for name in ("cpu", *WAITING)),
    # These wake by themselves, and so are watched.
    *(Mode(name, 300, from_answer=True) for name in ("spinner", "poll", "nap")),
    Mode("animation", 1500 + 30, state="busy"),
    Mode("leave", 100, state="exited 3"),
)


@dataclass
class Tally:
    """Holds the reply times of one mode under one driver, and counts the faulty replies."""

    times: list[float] = field(default_factory=list)
    stale: int = 0
    wrong_states: int = 0


def is_stale(screen: str, number: int) -> bool:
    return not re.search(rf"^answer {number}\b", screen, re.MULTILINE)


def through_server(run: Run, server: Server, mode: Mode) -> Tally:
    tally, stamps = Tally(), run.folder / f"{mode.name}.stamps"
    for keys in mode.keys_of_each_start(run):
        stamps.write_text("")
        server.launch(app("timed_answers", stamps, SETTLE_APP, mode.name))
        for number in range(1, keys + 1):
            began = time.monotonic()
            reply = server.call("press", keys="a")
            ended = time.monotonic()
            tally.wrong_states += not re.search(rf"^size: .*  {mode.state}\b", reply, re.MULTILINE)
            if is_stale(reply, number):
                tally.stale += 1
                server.call("wait_for", text=f"answer {number}")
            if mode.from_answer:
                began = float(stamps.read_text().split()[number - 1])
            tally.times.append(ended - began)
        server.call("close")
    return tally


def through_servers(run: Run, servers: list[Server]) -> list[Tally]:
    """Drive every mode, those that only wait in parallel, and return their tallies in order."""
    tallies: dict[Mode, Tally] = {}

    def drive(share: tuple[Server, list[Mode]]) -> None:
        server, modes = share
        for mode in modes:
            progress(mode.name)
            tallies[mode] = through_server(run, server, mode)

    waiting = [mode for mode in MODES if mode.name in WAITING]
    drive((servers[0], [mode for mode in MODES if mode not in waiting]))
    shares = [(server, waiting[n::SERVERS]) for n, server in enumerate(servers)]
    list(in_parallel(drive, shares, SERVERS))
    return [tallies[mode] for mode in MODES]


def through_quiet_window(run: Run, mode: Mode) -> Tally:
    tally = Tally()
    for keys in mode.keys_of_each_start(run):
        with quiet_window(
            app("timed_answers", "/dev/null", SETTLE_APP, mode.name), "ready"
        ) as driver:
            for number in range(1, keys + 1):
                seconds, screen = timed(driver.press, "a")
                tally.times.append(seconds)
                tally.stale += is_stale(screen, number)
                driver.wait_for(f"answer {number}")
    return tally


def rows_of(condition: str, ours: list[Tally], theirs: list[Tally]) -> Iterator[Row]:
    keys = sum(len(tally.times) for tally in ours)
    stale, wrong = sum(t.stale for t in ours), sum(t.wrong_states for t in ours)
    baseline = f"quiet window: {sum(t.stale for t in theirs)} of {keys}"
    yield Row(f"Stale frames, {condition}", f"{stale} of {keys}", "0", not stale, baseline)
    yield Row(f"Wrong states, {condition}", f"{wrong} of {keys}", "0", not wrong)
    for mode, tally, quiet in zip(MODES, ours, theirs, strict=True):
        faults = {"stale": tally.stale, "in the wrong state": tally.wrong_states}
        yield Row(
            f"`{mode.name}`, {condition}",
            noted(median_and_worst(tally.times), faults),
            f"≤ {mode.limit_ms:,} ms" + (" after the answer" if mode.from_answer else ""),
            max(tally.times) * 1000 <= mode.limit_ms and not any(faults.values()),
            f"{ms(median(quiet.times))} after the key, {quiet.stale} of {len(quiet.times)} stale",
        )


def measure(run: Run) -> Iterator[Row]:
    with ExitStack() as stack:
        folders = [Path(tempfile.mkdtemp(dir=run.folder)) for _ in range(SERVERS)]
        servers = [stack.enter_context(serving(folder, "--allow-launch")) for folder in folders]
        for condition, load in (
            ("idle machine", nullcontext),
            ("all cores loaded", all_cores_loaded),
        ):
            with load():
                progress(f"the server, {condition}")
                ours = through_servers(run, servers)
                progress(f"the quiet window, {condition}")
                theirs = list(in_parallel(partial(through_quiet_window, run), MODES, len(MODES)))
            yield from rows_of(condition, ours, theirs)
