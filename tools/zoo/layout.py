"""`python -m tools.zoo.layout [PROGRAM...]` lists what `check_layout` finds in the zoo's programs.

Each is checked at its start, halfway through its inputs and at their end, at three sizes. Every
finding is listed, to be judged by whoever reads it.
"""

import tempfile
from pathlib import Path

import click

from tools.zoo.home import forget_environment, started
from tools.zoo.install import install
from tools.zoo.options import programs_argument, zoo_option
from tools.zoo.programs import ZooProgram

SIZES = ("80x24", "100x32", "132x43")


def findings_by_screen(program: ZooProgram, zoo: Path) -> list[list[str]]:
    """Check a program's layout, and return a list of findings for each screen that was checked."""
    half = len(program.inputs) // 2
    screens = []
    with (
        tempfile.TemporaryDirectory(prefix="zoo-") as home,
        started(program, zoo, Path(home)) as app,
    ):
        for inputs in ([], program.inputs[:half], program.inputs[half:]):
            for one in inputs:
                one.send(app)
            if app.read_frame().status.startswith("exited"):
                break
            lines = app.check_layout(SIZES).text.splitlines()
            screens += [[line for line in lines if line.startswith(size)] for size in SIZES]
    return screens


@click.command()
@programs_argument
@zoo_option
def main(programs: list[ZooProgram], zoo: Path) -> None:
    install(programs, zoo)
    forget_environment()
    for program in programs:
        screens = findings_by_screen(program, zoo)
        print(f"{program.title}: {sum(map(len, screens))} findings in {len(screens)} screens")
        for number, findings in enumerate(screens):
            for finding in findings:
                print(f"  {number // len(SIZES)}: {finding}")


if __name__ == "__main__":
    main()
