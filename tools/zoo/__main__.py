"""`python -m tools.zoo [PROGRAM...]` prints Markdown on stdout, and progress on stderr."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from tools.bench.machine import describe_machine
from tools.bench.processes import CORES, all_cores_loaded
from tools.zoo import report
from tools.zoo.driving import WATCH_SECONDS, drive
from tools.zoo.home import clean_workers
from tools.zoo.install import install
from tools.zoo.options import FOLDER, loaded_option, programs_argument, tuning_option, zoo_option
from tools.zoo.programs import ZooProgram


@click.command(context_settings={"show_default": True})
@programs_argument
@zoo_option
@click.option("--journals", type=FOLDER, help="Keep the journals here, not in the zoo's folder.")
@tuning_option
@loaded_option
@click.option("--faults", is_flag=True, help="List each fault, with its input and reason.")
@click.option("--method", is_flag=True, help="Print the method above the table.")
@click.option("--replay/--no-replay", default=True, help="Replay each session live.")
@click.option(
    "--watch", default=WATCH_SECONDS, help="Seconds to watch the screen after each reply."
)
@click.option("--jobs", default=CORES, help="Programs to drive at once.")
def main(
    programs: list[ZooProgram],
    zoo: Path,
    journals: Path | None,
    tuning: bool,
    loaded: bool,
    faults: bool,
    method: bool,
    replay: bool,
    watch: float,
    jobs: int,
) -> None:
    """Drive the programs named, or all. The exit status is 1 if a target is missed."""
    programs = [program for program in programs if not (tuning and program.held_aside)]
    install(programs, zoo)
    journals = journals or zoo / "journals"
    journals.mkdir(parents=True, exist_ok=True)
    print("## The zoo, with all cores loaded" if loaded else "## The zoo", end="\n\n")
    if method:
        aside = sum(program.held_aside for program in programs)
        print(report.METHOD.format(count=len(programs), aside=aside, watch=watch))
    print(describe_machine(), report.HEADER, sep="\n\n", flush=True)
    drive_one = partial(drive, zoo=zoo, journals=journals, watch=watch, replay=replay)
    results = []
    with all_cores_loaded() if loaded else nullcontext(), clean_workers(jobs) as pool:
        for result in pool.map(drive_one, programs):
            results.append(result)
            print(report.program_row(result), flush=True)
    print(*report.total_rows(results), "", sep="\n")
    if faults:
        for result in results:
            for fault in report.faults(result):
                print(f"- {fault}")
    missed = [f"- Missed: {target}" for target in report.missed_targets(results)]
    print(*missed or ["Every target is met."], sep="\n")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
