"""Totals the programs that are held aside in virtual time, as rows of docs/performance.md."""

from collections.abc import Iterator, Sequence
from functools import partial

from tools.bench.harness import Row, Run
from tools.bench.processes import CORES, all_cores_loaded
from tools.zoo.held_aside import installed_programs
from tools.zoo.home import clean_workers
from tools.zoo.install import zoo_folder
from tools.zoo.repeating import RepeatedProgram, repeat
from tools.zoo.report import share
from tools.zoo.virtual import bubble_tea, median_speed, stale_share

# Running more programs than there are cores adds to the load, and shortens the measurement.
LOADED_JOBS = 3 * CORES


def speed_row(measure: str, results: Sequence[RepeatedProgram]) -> Row:
    speed = median_speed(results)
    count = sum(result.speed is not None for result in results)
    result = "not measured" if speed is None else f"{speed:,.1f}×, the median of {count}"
    return Row(measure, result, baseline="real time: 1×")


def identical(results: Sequence[RepeatedProgram]) -> str:
    """Count the programs with identical frames. One that failed counts against, and is noted."""
    failed = sum(bool(result.failure) for result in results)
    counted = share([result.is_identical for result in results])
    return f"{counted} ({failed} failed to run)" if failed else counted


def measure(run: Run) -> Iterator[Row]:
    zoo = zoo_folder()
    programs = installed_programs(run, zoo)

    def repeat_all(jobs: int, runs: int, *, virtual: bool = True) -> list[RepeatedProgram]:
        with clean_workers(jobs) as pool:
            return list(pool.map(partial(repeat, zoo=zoo, runs=runs, virtual=virtual), programs))

    alone = repeat_all(jobs=1, runs=1)
    yield speed_row("Speed of a program's time", alone)
    yield speed_row("Speed of a Bubble Tea program's time", bubble_tea(alone))
    runs = run.pick(10, quick=2)
    with all_cores_loaded():
        virtual = repeat_all(LOADED_JOBS, runs)
        real = repeat_all(LOADED_JOBS, runs, virtual=False)
    yield Row("Stale replies, all cores loaded", stale_share(virtual))
    yield Row(
        "Programs with identical frames, all cores loaded",
        identical(virtual),
        baseline=f"real time: {identical(real)}",
    )
