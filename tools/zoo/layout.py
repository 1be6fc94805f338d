"""`python -m tools.zoo.layout [PROGRAM...]`: what `check_layout` finds in programs that are in use.

Each is checked at its start, halfway through its inputs and at their end, at three sizes. Every
finding is listed, to be judged by whoever reads it.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from tools.zoo.__main__ import FOLDER, PROGRAMS, forget_environment
from tools.zoo.home import started
from tools.zoo.install import install

SIZES = ("80x24", "100x32", "132x43")


def findings_in(name: str, zoo: Path) -> Iterator[list[str]]:
    """Those of each screen."""
    program = PROGRAMS[name]
    inputs, half = program.inputs, len(program.inputs) // 2
    with (
        tempfile.TemporaryDirectory(prefix="zoo-") as home,
        started(program, zoo, Path(home)) as app,
    ):
        for part in ([], inputs[:half], inputs[half:]):
            for one in part:
                one.send(app)
            if app.read_frame().status.startswith("exited"):
                return
            lines = app.check_layout(SIZES).text.splitlines()
            yield from ([line for line in lines if line.startswith(size)] for size in SIZES)


@click.command()
@click.argument("names", metavar="[PROGRAM...]", nargs=-1, type=click.Choice(list(PROGRAMS)))
@click.option("--zoo", envvar="ZOO", default=".zoo", type=FOLDER, help="Install here, or in $ZOO.")
def main(names: tuple[str, ...], zoo: Path) -> None:
    install([PROGRAMS[name] for name in names or PROGRAMS], zoo)
    forget_environment()
    for name in names or PROGRAMS:
        screens = list(findings_in(name, zoo))
        aside = " (held aside)" * PROGRAMS[name].held_aside
        print(f"{name}{aside}: {sum(map(len, screens))} findings in {len(screens)} screens")
        for number, findings in enumerate(screens):
            print("".join(f"  {number // len(SIZES)}: {line}\n" for line in findings), end="")


if __name__ == "__main__":
    main()
