"""Times keys in twenty sessions of one server, while one of them is slow."""

import sys
import time
from collections.abc import Iterator
from statistics import median

from tools.bench.harness import Row, Run, mb, median_and_p95, ms, progress
from tools.bench.programs import SETTLE_APP, less
from tools.bench.rpc_client import Server, serving

SESSIONS = 20
SLOW_SECONDS = 0.6  # The settle app's mode `sleep` takes this long over a key.


def press_in_groups(server: Server, groups: list[list[str]], slow: str | None) -> list[float]:
    """Send a key to all of a group's sessions at once, group by group, and return the reply times.

    The session `slow`, if there is one, is kept busy throughout.
    """
    times = []
    slow_call = slow and server.begin("press", keys="j", session=slow)
    for group in groups:
        sent = {}
        for name in group:
            began = time.monotonic()
            sent[server.begin("press", keys="j", session=name)] = began
        while sent:
            response = server.receive()
            if response.id == slow_call:
                slow_call = server.begin("press", keys="j", session=slow)
                continue
            times.append(time.monotonic() - sent.pop(response.id))
            if "  idle\n" not in response.text:
                raise RuntimeError(f"a session did not settle: {response.text}")
    if slow_call:
        server.receive()
    return times


def measure(run: Run) -> Iterator[Row]:
    progress(f"{SESSIONS} sessions")
    rounds = run.pick(20, quick=4)
    pager = less(run.folder).command
    with serving(run.folder, "--allow-launch") as server:
        first = server.launch(pager)
        alone = press_in_groups(server, [[first]] * 10 * rounds, None)
        rss_alone = server.rss
        names = [first, *(server.launch(pager) for _ in range(SESSIONS - 2))]
        slow = server.launch([sys.executable, str(SETTLE_APP), "sleep"])
        in_turn = press_in_groups(server, [[name] for name in names] * rounds, slow)
        at_once = press_in_groups(server, [names] * rounds, slow)
        rss = server.rss
    yield Row(
        f"Key to frame with {SESSIONS} sessions, one slow, in turn",
        f"{median_and_p95(in_turn)}, worst {ms(max(in_turn))}",
        "median ≤ 10 ms; none waits for the slow one",
        max(in_turn) < SLOW_SECONDS and median(in_turn) <= 0.010,
        f"one session: {median_and_p95(alone)}",
    )
    yield Row(
        f"Key to frame with {SESSIONS} sessions, one slow, all at once",
        f"{median_and_p95(at_once)}, worst {ms(max(at_once))}",
        "none waits for the slow one",
        max(at_once) < SLOW_SECONDS,
        f"{len(names)} keys in turn: {ms(sum(in_turn) / rounds)}",
    )
    yield Row(f"The server's memory with {SESSIONS}", mb(rss), baseline=f"one: {mb(rss_alone)}")
