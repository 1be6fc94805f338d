"""A key is a `press` call of `j`, timed in the MCP SDK's client, over stdio, with the journal on.
Each reply must show that key's result. Back to back, 200 keys and 200 pings take turns, 20 at a
time, so that both meet the machine at the same speed. For the 8 keys after a pause, the apps take
turns, so that each server and its app have been left alone for 5 s.

The baselines are a ping on the same connection, which is the least that any call can take, and a
driver that waits for 50 ms of silence on a pty of its own. "Last output" is when the app had
finished drawing under that driver. Only the protocol with a handshake has ping, so every row uses
that protocol, except the last, which uses the SDK's default.

A key's time includes writing the journal, which is done before the reply so that a killed server
loses no answered call. The largest part, about a third in less, is the SDK at both ends. Most of
the code runs once a key, so there is no hot loop to tune.
"""

import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import anyio
from mcp import Client, StdioServerParameters

from tests.support import Agent
from tools.bench.harness import Row, Run, median_and_p95, ms, noted, progress
from tools.bench.programs import TEXTMCP, Program, less, textual_counter, textual_list, vim
from tools.bench.quiet_window import QuietWindow, quiet_window

PAUSE_SECONDS = 5
CALLS_A_TURN = 20
QUICK_TARGET, TEXTUAL_TARGET = 0.010, 0.030  # These are in seconds.
MAX_PINGS = 4  # A key in a quick program may take as long as this many pings.


@dataclass
class Samples:
    """Holds the times, in seconds, that one row reports."""

    keys: list[float] = field(default_factory=list)
    pings: list[float] = field(default_factory=list)
    quiet_window: list[float] = field(default_factory=list)
    last_output: list[float] = field(default_factory=list)
    stale: int = 0

    def row(self, name: str, target: float) -> Row:
        baselines = {
            "quiet window": self.quiet_window,
            "last output": self.last_output,
            "ping": self.pings,
        }
        return Row(
            name,
            noted(median_and_p95(self.keys), {"stale": self.stale}),
            f"median ≤ {target * 1000:.0f} ms",
            median(self.keys) <= target and not self.stale,
            "; ".join(f"{what} {ms(median(times))}" for what, times in baselines.items() if times),
        )

    def row_in_pings(self, name: str) -> Row:
        ping, key = median(self.pings), median(self.keys)
        met = key <= MAX_PINGS * ping
        return Row(name, f"{key / ping:.1f}×", f"≤ {MAX_PINGS}×", met, f"ping {ms(ping)}")


@dataclass
class Drivers:
    """Times keys in two copies of a program: one under textmcp, and one under the quiet window."""

    program: Program
    agent: Agent
    baseline: QuietWindow
    pressed: int = 0
    samples: Samples = field(default_factory=Samples)

    async def press(self) -> None:
        began = time.monotonic()
        reply = await self.agent.call("press", keys=self.program.key)
        self.samples.keys.append(time.monotonic() - began)
        self.pressed += 1
        self.samples.stale += self.program.shows(self.pressed) not in reply

    async def ping(self) -> None:
        began = time.monotonic()
        await self.agent.client.session.send_ping()
        self.samples.pings.append(time.monotonic() - began)

    def press_baseline(self) -> None:
        began = time.monotonic()
        self.baseline.press(self.program.key)
        self.samples.quiet_window.append(time.monotonic() - began)
        if self.baseline.output_at > began:
            self.samples.last_output.append(self.baseline.output_at - began)


@asynccontextmanager
async def driven(folder: Path, program: Program, handshake: bool = True) -> AsyncIterator[Drivers]:
    """Start the program under both drivers, and wait for its first screen in each."""
    arguments = ["serve", "--", *program.command]
    server = StdioServerParameters(command=TEXTMCP, args=arguments, cwd=folder, env={**os.environ})
    async with Client(server, mode="legacy" if handshake else "auto") as client:
        agent = Agent(client)
        await agent.call("wait_for", text=program.shows(0))
        with quiet_window(program.command, program.shows(0)) as baseline:
            yield Drivers(program, agent, baseline)


async def back_to_back(run: Run, program: Program, handshake: bool = True) -> Samples:
    progress(f"{program.name}, back to back")
    keys = run.pick(200, quick=CALLS_A_TURN)
    async with driven(run.folder, program, handshake) as drivers:
        calls = [drivers.press, drivers.ping] if handshake else [drivers.press]
        for call in calls * (keys // CALLS_A_TURN):
            for _ in range(CALLS_A_TURN):
                await call()
        for _ in range(keys // 10):
            drivers.press_baseline()
    return drivers.samples


async def after_pauses(run: Run, programs: list[Program]) -> list[Samples]:
    key_rounds = run.pick(8, quick=1)
    rounds = key_rounds + run.pick(2, quick=1)  # The last rounds time the baselines.
    interval = PAUSE_SECONDS / len(programs)
    async with AsyncExitStack() as stack:
        running = [await stack.enter_async_context(driven(run.folder, p)) for p in programs]
        for drivers in running:
            # A server's first keys would also pay for its lazy imports and empty caches.
            for _ in range(CALLS_A_TURN):
                await drivers.press()
            drivers.samples = Samples()
        await anyio.sleep(PAUSE_SECONDS - interval)
        for number in range(rounds):
            progress(f"after a pause, {number + 1} of {rounds}")
            for drivers in running:
                await anyio.sleep(interval)
                if number < key_rounds:
                    await drivers.press()
                else:
                    await drivers.ping()
                    drivers.press_baseline()
    return [drivers.samples for drivers in running]


def measure(run: Run) -> Iterator[Row]:
    pager = less(run.folder)
    programs = [pager, vim(run.folder), textual_counter(), textual_list()]
    targets = [QUICK_TARGET, QUICK_TARGET, TEXTUAL_TARGET, TEXTUAL_TARGET]
    for program, target in zip(programs, targets, strict=True):
        samples = anyio.run(back_to_back, run, program)
        yield samples.row(f"Key to frame in {program.name}", target)
        if target == QUICK_TARGET:
            yield samples.row_in_pings(f"Key to frame in {program.name}, in pings")
    paused = anyio.run(after_pauses, run, programs)
    for program, target, samples in zip(programs, targets, paused, strict=True):
        yield samples.row(f"Key to frame in {program.name}, after a pause", target)
    samples = anyio.run(back_to_back, run, pager, False)
    yield samples.row("Key to frame in less, on the SDK's default protocol", QUICK_TARGET)
