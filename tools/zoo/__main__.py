"""`python -m tools.zoo [PROGRAM...]`: Markdown on stdout, progress on stderr."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from tools.bench.machine import describe_machine
from tools.bench.processes import CORES, all_cores_loaded
from tools.zoo import report
from tools.zoo.install import install
from tools.zoo.programs import load_programs
from tools.zoo.visit import visit

PROGRAMS = load_programs()
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


def forget_environment() -> None:
    """Keep the user's settings and credentials from the programs."""
    for name in list(os.environ):
        if name != "PATH" and not name.startswith(("TEXTMCP_NO_", "TEXTMCP_DEBUG")):
            del os.environ[name]


@click.command(context_settings={"show_default": True})
@click.argument("names", metavar="[PROGRAM...]", nargs=-1, type=click.Choice(list(PROGRAMS)))
@click.option("--zoo", envvar="ZOO", default=".zoo", type=FOLDER, help="Install here, or in $ZOO.")
@click.option("--journals", type=FOLDER, help="Keep the journals here, not in the zoo's folder.")
@click.option("--tuning", is_flag=True, help="Leave out the programs that are held aside.")
@click.option("--loaded", is_flag=True, help="Run a spinning process on each core meanwhile.")
@click.option("--faults", is_flag=True, help="List each fault, with its input and reason.")
@click.option("--method", is_flag=True, help="Print the method above the table.")
@click.option("--replay/--no-replay", default=True, help="Replay each session live.")
@click.option("--watch", default=0.7, help="Seconds to watch the screen after each reply.")
@click.option("--jobs", default=CORES, help="Programs to drive at once.")
def main(
    names: tuple[str, ...],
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
    programs = [PROGRAMS[name] for name in names or PROGRAMS]
    programs = [program for program in programs if not (tuning and program.held_aside)]
    install(programs, zoo)
    journals = journals or zoo / "journals"
    journals.mkdir(parents=True, exist_ok=True)
    print("## The zoo" + ", with all cores loaded" * loaded, end="\n\n")
    if method:
        aside = sum(program.held_aside for program in programs)
        print(report.METHOD.format(count=len(programs), aside=aside, watch=watch))
    print(describe_machine(), report.HEADER, sep="\n\n", flush=True)
    drive = partial(visit, zoo=zoo, journals=journals, watch=watch, replay=replay)
    load, visits = all_cores_loaded() if loaded else nullcontext(), []
    with load, ProcessPoolExecutor(jobs, initializer=forget_environment) as pool:
        for done in pool.map(drive, programs):
            visits.append(done)
            print(report.program_row(done), flush=True)
    print(*report.total_rows(visits), "", sep="\n")
    for done in visits if faults else ():
        print(*(f"- {fault}\n" for fault in report.faults(done)), sep="", end="")
    missed = [f"- Missed: {target}" for target in report.missed_targets(visits)]
    print(*missed or ["Every target is met."], sep="\n")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
