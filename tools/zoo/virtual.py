"""`python -m tools.zoo.virtual [PROGRAM...]` measures virtual time, and prints Markdown."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median

import click

from tools.bench.harness import table_line
from tools.bench.machine import describe_machine
from tools.bench.processes import CORES, all_cores_loaded
from tools.zoo.home import clean_workers
from tools.zoo.install import install
from tools.zoo.options import loaded_option, programs_argument, tuning_option, zoo_option
from tools.zoo.programs import ZooProgram
from tools.zoo.repeating import RepeatedProgram, repeat
from tools.zoo.report import share

IDENTICAL, MEDIAN_SPEED, BUBBLE_TEA_SPEED = 0.95, 30, 10
HEADER = (
    "| Program | Toolkit | Stale | `busy` | Identical | Highlight | Speed |\n"
    "|---|---|---|---|---|---|---|"
)


def median_speed(results: Sequence[RepeatedProgram]) -> float | None:
    speeds = [result.speed for result in results if result.speed is not None]
    return median(speeds) if speeds else None


def bubble_tea(results: Sequence[RepeatedProgram]) -> list[RepeatedProgram]:
    return [result for result in results if result.program.toolkit.startswith("Bubble Tea")]


def stale_share(results: Sequence[RepeatedProgram]) -> str:
    return share([bool(change) for result in results for change in result.changes])


def row(name: str, toolkit: str, results: Sequence[RepeatedProgram]) -> str:
    busy = Counter(status for result in results for status in result.busy)
    reasons = ", ".join(f"{count} {status.removeprefix('busy ')}" for status, count in busy.items())
    speed = median_speed(results)
    return table_line(
        name,
        toolkit,
        stale_share(results),
        reasons if toolkit and reasons else str(busy.total()),
        share([result.is_identical for result in results]),
        share([is_right for result in results for is_right in result.right_highlights]),
        "" if speed is None else f"{speed:.1f}x",
    )


def total_rows(results: Sequence[RepeatedProgram]) -> Iterator[str]:
    groups = {
        "Bubble Tea": bubble_tea(results),
        "Tuned on": [result for result in results if not result.program.held_aside],
        "Held aside": [result for result in results if result.program.held_aside],
        "All": results,
    }
    return (row(f"**{name}**", "", group) for name, group in groups.items() if group)


def faults_of(result: RepeatedProgram) -> Iterator[str]:
    for number, change in enumerate(result.changes, 1):
        if change:
            yield f"is stale after input {number}: {change}"
    if result.difference:
        yield f"differs in {result.difference}"


def missed_targets(results: Sequence[RepeatedProgram], *, loaded: bool) -> Iterator[str]:
    """Yield each target that the results miss. Those for speed hold on an idle machine only."""
    for result in results:
        if result.failure:
            yield f"{result.program.name} takes its inputs: {result.failure.splitlines()[0]}"
    if any(change for result in results for change in result.changes):
        yield "no stale reply"
    if sum(result.is_identical for result in results) < IDENTICAL * len(results):
        yield f"identical frames from {IDENTICAL:.0%} of the programs"
    speeds = ("the", results, MEDIAN_SPEED), ("Bubble Tea's", bubble_tea(results), BUBBLE_TEA_SPEED)
    for whose, group, target in speeds:
        if not loaded and (speed := median_speed(group)) is not None and speed < target:
            yield f"{whose} median speed at least {target} times that of real time"


@click.command(context_settings={"show_default": True})
@programs_argument
@zoo_option
@tuning_option
@loaded_option
@click.option("--faults", is_flag=True, help="Show the rows that were stale or that differed.")
@click.option("--runs", default=10, type=click.IntRange(1), help="Runs of each program to compare.")
@click.option("--jobs", default=CORES, help="Programs to run at once. Give 1 to measure speed.")
def main(
    programs: list[ZooProgram],
    zoo: Path,
    tuning: bool,
    loaded: bool,
    faults: bool,
    runs: int,
    jobs: int,
) -> None:
    """Run the programs named, or all, in virtual time. The exit status is 1 on a missed target."""
    programs = [program for program in programs if not (tuning and program.held_aside)]
    install(programs, zoo)
    print(f"## The zoo in virtual time{', with all cores loaded' if loaded else ''}", end="\n\n")
    print(f"{describe_machine()} Runs of each program: {runs}.", HEADER, sep="\n\n", flush=True)
    results = []
    with all_cores_loaded() if loaded else nullcontext(), clean_workers(jobs) as pool:
        for result in pool.map(partial(repeat, zoo=zoo, runs=runs), programs):
            results.append(result)
            print(row(result.program.title, result.program.toolkit, [result]), flush=True)
    print(*total_rows(results), "", sep="\n")
    if faults:
        for result in results:
            for fault in faults_of(result):
                print(f"- {result.program.name} {fault}")
    missed = [f"- Missed: {target}" for target in missed_targets(results, loaded=loaded)]
    print(*missed or ["Every target is met."], sep="\n")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
