"""Totals the programs that are held aside, as the rows that docs/performance.md shows.

A quick run takes two other programs, so that checking this code reveals nothing of those.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from tools.bench.harness import Row, Run, ms
from tools.bench.quiet_window import WINDOW
from tools.zoo.driving import WATCH_SECONDS, ProgramResult, drive
from tools.zoo.home import clean_workers
from tools.zoo.install import install, zoo_folder
from tools.zoo.layout import findings_by_screen
from tools.zoo.programs import ZooProgram, load_programs
from tools.zoo.report import share

QUICK_PROGRAMS = ("ncdu", "jqp")


def total_rows(results: Sequence[ProgramResult]) -> Iterator[Row]:
    replies = [reply for result in results for reply in result.replies]
    labelled = [reply for reply in replies if reply.input.selected]
    yield Row(
        "Stale replies",
        f"{share([reply.is_stale for reply in replies])}, from {len(results)} programs",
        baseline=f"quiet window: {share([reply.quiet_window_is_stale for reply in replies])}",
    )
    pairs = [pair for result in results for pair in pairwise(result.replies)]
    told = share([after.says_late for before, after in pairs if before.is_stale])
    count = sum(reply.says_late for reply in replies)
    yield Row("`late:` lines", f"{count}, after {told} stale replies" if told else str(count))
    yield Row("Needless `busy`", share([reply.is_needlessly_busy for reply in replies]))
    yield Row(
        "Lag",
        f"median {ms(median(reply.lag for reply in replies))}",
        baseline=f"quiet window: {WINDOW * 1000:.0f} ms",
    )
    naive = [reply.input.is_named_by(reply.reverse_video) for reply in labelled]
    yield Row(
        "Right highlights",
        share([reply.names_selection for reply in labelled]),
        baseline=f"the first text in reverse video: {share(naive)}",
    )
    yield Row("Programs that replay", share([not result.replay_failure for result in results]))


def installed_programs(run: Run, zoo: Path) -> list[ZooProgram]:
    """Install the programs that are held aside, or two others in a quick run, and return them."""
    everything = load_programs()
    programs = run.pick(
        [program for program in everything.values() if program.held_aside],
        quick=[everything[name] for name in QUICK_PROGRAMS],
    )
    install(programs, zoo)
    return programs


def measure(run: Run) -> Iterator[Row]:
    zoo = zoo_folder()
    programs = installed_programs(run, zoo)
    drive_one = partial(drive, zoo=zoo, journals=run.folder, watch=WATCH_SECONDS, replay=True)
    with clean_workers() as pool:
        results = list(pool.map(drive_one, programs))
        for result in results:
            if result.failure:  # A total without that program would flatter the product.
                raise RuntimeError(f"{result.program.name} failed: {result.failure}")
        yield from total_rows(results)
        checked = pool.map(partial(findings_by_screen, zoo=zoo), programs)
        screens = [findings for program in checked for findings in program]
    yield Row("Layout findings", f"{sum(map(len, screens))} in {len(screens)} screens")
