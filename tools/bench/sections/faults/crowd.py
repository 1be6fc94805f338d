"""Twenty sessions in one server, one of them slow."""

import sys
import time
from collections.abc import Iterator
from statistics import median

from tools.bench.harness import Row, Run, mb, median_and_p95, ms, progress
from tools.bench.pipe import Server, serving
from tools.bench.programs import SETTLE_APP, less
from tools.bench.release import release_variables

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


def launch_others(server: Server, pager: list[str], first: str) -> tuple[list[str], str]:
    """Returns the names of the quick sessions, and that of the slow one."""
    names = [first, *(server.launch(pager) for _ in range(SESSIONS - 2))]
    return names, server.launch([sys.executable, str(SETTLE_APP), "sleep"])


def measure(run: Run) -> Iterator[Row]:
    progress(f"{SESSIONS} sessions")
    rounds, pager = run.count(20, quick=4), less(run.folder).command
    with (
        serving(run.folder, "--allow-launch") as server,
        serving(run.folder, "--allow-launch", **release_variables(run.folder)) as release,
    ):
        first = server.launch(pager)
        alone, rss_alone = press_in_groups(server, [[first]] * 10 * rounds, None), server.rss
        names, slow = launch_others(server, pager, first)
        old_names, old_slow = launch_others(release, pager, release.launch(pager))
        in_turn = press_in_groups(server, [[name] for name in names] * rounds, slow)
        at_once, before = [], []
        for _ in range(rounds // 4):
            at_once += press_in_groups(server, [names] * 4, slow)
            before += press_in_groups(release, [old_names] * 4, old_slow)
        rss = server.rss
    share = median(at_once) / median(before)
    yield Row(
        f"Key to frame with {SESSIONS} sessions, one slow, in turn",
        f"{median_and_p95(in_turn)}, worst {ms(max(in_turn))}",
        "median ≤ 10 ms; none waits for the slow one",
        max(in_turn) < SLOW_SECONDS and median(in_turn) <= 0.010,
        f"one session: {median_and_p95(alone)}",
    )
    yield Row(
        f"Key to frame with {SESSIONS} sessions, one slow, all at once",
        f"{median_and_p95(at_once)}, worst {ms(max(at_once))}; {share:.2f}× the release's median",
        "≤ 0.5×; none waits for the slow one",
        max(at_once) < SLOW_SECONDS and share <= 0.5,
        f"the release: {median_and_p95(before)}",
    )
    yield Row(f"The server's memory with {SESSIONS}", mb(rss), baseline=f"one: {mb(rss_alone)}")
