"""The time of a `press` call of `j`, taken in the MCP SDK's client, over stdio, with the journal
on. Each reply must show that key's result. For the keys after a pause, the apps take turns, so that
each server and its app have been left alone for 5 s. The baselines are a ping on the same
connection, and a driver that waits for 50 ms of silence on a pty of its own. "Last output" is when
the app had finished drawing under that driver. Only the protocol with a handshake has ping, so the
rows use that, but for one on the SDK's default. Back to back, 20 keys, 20 pings and 20 keys under
the first release follow each other in rounds, so that all meet the machine at the same speed.
"""

import os
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import anyio
from mcp import Client, StdioServerParameters

from tests.support import Agent
from tools.bench.harness import Row, Run, median_and_p95, ms, progress
from tools.bench.programs import TEXTMCP, Program, less, textual_counter, textual_list, vim
from tools.bench.quiet_window import QuietWindow, quiet_window
from tools.bench.release import release_variables

PAUSE = 5
ROUND = 20  # calls
MAX_PINGS = 4  # that a key in a quick program may take


@dataclass
class Subject:
    """A program under both drivers, and the samples since its last row."""

    program: Program
    limit: float
    agent: Agent
    baseline: QuietWindow
    pressed: int = 0
    stale: int = 0
    keys: list[float] = field(default_factory=list)
    pings: list[float] = field(default_factory=list)
    quiet: list[float] = field(default_factory=list)
    drawing: list[float] = field(default_factory=list)

    async def press(self) -> None:
        began = time.monotonic()
        reply = await self.agent.call("press", keys=self.program.key)
        self.keys.append(time.monotonic() - began)
        self.pressed += 1
        self.stale += self.program.shows(self.pressed) not in reply

    async def ping(self) -> None:
        began = time.monotonic()
        await self.agent.client.session.send_ping()
        self.pings.append(time.monotonic() - began)

    def press_baseline(self) -> None:
        began = time.monotonic()
        self.baseline.press(self.program.key)
        self.quiet.append(time.monotonic() - began)
        if self.baseline.output_at > began:
            self.drawing.append(self.baseline.output_at - began)

    def row(self, when: str) -> Row:
        baselines = {"ping": self.pings, "quiet window": self.quiet, "last output": self.drawing}
        row = Row(
            f"Key to frame in {self.program.name}, {when} (n = {len(self.keys)})",
            median_and_p95(self.keys) + f", {self.stale} stale" * bool(self.stale),
            f"median ≤ {self.limit * 1000:.0f} ms",
            median(self.keys) <= self.limit and not self.stale,
            "; ".join(f"{name} {ms(median(times))}" for name, times in baselines.items() if times),
        )
        self.keys, self.pings, self.quiet, self.drawing, self.stale = [], [], [], [], 0
        return row


async def start(
    stack: AsyncExitStack,
    folder: Path,
    program: Program,
    limit: float,
    env: dict[str, str] | None = None,
    mode: str = "legacy",
) -> Subject:
    arguments, variables = ["serve", "--", *program.command], os.environ | (env or {})
    server = StdioServerParameters(command=TEXTMCP, args=arguments, cwd=folder, env=variables)
    agent = Agent(await stack.enter_async_context(Client(server, mode=mode)))
    await agent.call("wait_for", text=program.shows(0))
    baseline = stack.enter_context(quiet_window(program.command, program.shows(0)))
    return Subject(program, limit, agent, baseline)


async def back_to_back(run: Run, subject: Subject, release: Subject | None = None) -> None:
    progress(f"{subject.program.name}, back to back")
    keys = run.count(200, quick=40)
    calls = [subject.press, subject.ping, release.press] if release else [subject.press]
    for call in calls * (keys // ROUND):
        for _ in range(ROUND):
            await call()
    for _ in range(keys // 10):
        subject.press_baseline()


def against_release(subject: Subject, release: Subject, *, is_quick: bool) -> Row:
    """In pings, which are the least that any call can take."""
    ping, ours, before = map(median, (subject.pings, subject.keys, release.keys))
    return Row(
        f"Key to frame in {subject.program.name}, in pings",
        f"{ours / ping:.1f}×",
        f"≤ {MAX_PINGS}×" if is_quick else "≤ the release",
        ours <= (MAX_PINGS * ping if is_quick else before),
        f"ping {ms(ping)}; the release {before / ping:.1f}× ({ms(before)})",
    )


async def after_pauses(run: Run, subjects: list[Subject]) -> None:
    key_rounds, baseline_rounds = run.count((8, 2), quick=(1, 1))
    await anyio.sleep(PAUSE - PAUSE / len(subjects))
    for number in range(key_rounds + baseline_rounds):
        progress(f"after a pause, {number + 1} of {key_rounds + baseline_rounds}")
        for subject in subjects:
            await anyio.sleep(PAUSE / len(subjects))
            if number < key_rounds:
                await subject.press()
            else:
                await subject.ping()
                subject.press_baseline()


async def collect(run: Run) -> list[Row]:
    quick = [(less(run.folder), 0.010), (vim(run.folder), 0.010)]
    limits = [*quick, (textual_counter(), 0.030), (textual_list(), 0.030)]
    rows, variables = [], release_variables(run.folder)
    async with AsyncExitStack() as stack:
        subjects = [await start(stack, run.folder, *pair) for pair in limits]
        for subject, pair in zip(subjects, limits, strict=True):
            async with AsyncExitStack() as briefly:
                release = await start(briefly, run.folder, *pair, env=variables)
                await back_to_back(run, subject, release)
            rows.append(against_release(subject, release, is_quick=pair in quick))
            rows.append(subject.row("back to back"))
        await after_pauses(run, subjects)
        rows += [subject.row(f"after a {PAUSE} s pause") for subject in subjects]
    async with AsyncExitStack() as stack:
        subject = await start(stack, run.folder, *limits[0], mode="auto")
        await back_to_back(run, subject)
        version = subject.agent.client.protocol_version
        return [*rows, subject.row(f"back to back, protocol {version}")]


def measure(run: Run) -> Iterator[Row]:
    yield from anyio.run(collect, run)
