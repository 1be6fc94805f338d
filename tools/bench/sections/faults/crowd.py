"""Twenty sessions in one server, one of them slow."""

import sys
import time
from collections.abc import Iterator
from statistics import median

from tools.bench.harness import Row, Run, mb, median_and_p95, ms, progress
from tools.bench.pipe import Server, serving
from tools.bench.programs import SETTLE_APP, less

SESSIONS = 20
SLOW_SECONDS = 0.6  # the settle app's `sleep`


def press_in_groups(server: Server, groups: list[list[str]], slow: str | None) -> list[float]:
    """Reply times. A group's sessions get a key at once, and `slow` is kept busy throughout."""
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
    rounds, pager = run.count(20, quick=3), less(run.folder).command
    with serving(run.folder, "--allow-launch") as server:
        names = [server.launch(pager)]
        alone, rss_alone = press_in_groups(server, [names] * 10 * rounds, None), server.rss
        names += [server.launch(pager) for _ in range(SESSIONS - 2)]
        slow = server.launch([sys.executable, str(SETTLE_APP), "sleep"])
        in_turn = press_in_groups(server, [[name] for name in names] * rounds, slow)
        at_once = press_in_groups(server, [names] * rounds, slow)
        rss = server.rss
    for how, times, limit in (("in turn", in_turn, 0.010), ("all at once", at_once, None)):
        yield Row(
            f"Key to frame with {SESSIONS} sessions, one slow, {how}",
            f"{median_and_p95(times)}, worst {ms(max(times))}",
            "median ≤ 10 ms; " * bool(limit) + "none waits for the slow one",
            max(times) < SLOW_SECONDS and (not limit or median(times) <= limit),
            f"one session: {median_and_p95(alone)}",
        )
    yield Row(f"The server's memory with {SESSIONS}", mb(rss), baseline=f"one: {mb(rss_alone)}")
