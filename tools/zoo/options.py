"""Declares the command-line parameters that the zoo's commands share."""

from pathlib import Path

import click

from tools.zoo.install import zoo_folder
from tools.zoo.programs import load_programs

PROGRAMS = load_programs()
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)

programs_argument = click.argument(
    "programs",
    metavar="[PROGRAM...]",
    nargs=-1,
    type=click.Choice(list(PROGRAMS)),
    callback=lambda _context, _parameter, names: [PROGRAMS[name] for name in names or PROGRAMS],
)
zoo_option = click.option(
    "--zoo", default=zoo_folder(), type=FOLDER, help="Install here, or in $ZOO."
)
tuning_option = click.option(
    "--tuning", is_flag=True, help="Leave out the programs that are held aside."
)
loaded_option = click.option(
    "--loaded", is_flag=True, help="Run a spinning process on each core meanwhile."
)
