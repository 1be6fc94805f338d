"""`python -m tools.bench [SECTION...]`: Markdown on stdout, progress on stderr."""

import importlib
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import click

from tools.bench.harness import HEADER, Row, Run, progress
from tools.bench.machine import describe_machine
from tools.bench.sections import NAMES


def run_section(name: str, quick: bool, method: bool) -> list[Row]:
    section = importlib.import_module(f"tools.bench.sections.{name}")
    print(f"\n## {name.capitalize()}\n")
    if method:
        print(section.__doc__.strip(), end="\n\n")
    progress(f"{name}...")
    began, rows = time.monotonic(), []
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        try:
            for row in section.measure(Run(Path(folder), quick)):
                rows.append(row)
        except Exception:  # the other sections are still worth having
            traceback.print_exc()
            rows.append(Row("The rest of this section", "failed: see stderr", met=False))
    print(HEADER, *rows, sep="\n", flush=True)
    progress(f"{name} took {time.monotonic() - began:.0f} s")
    return rows


@click.command()
@click.argument("sections", metavar="[SECTION...]", nargs=-1, type=click.Choice(NAMES))
@click.option("--quick", is_flag=True, help="Small counts: checks the benchmark, not the product.")
@click.option("--method", is_flag=True, help="Print each section's method above its table.")
def main(sections: tuple[str, ...], quick: bool, method: bool) -> None:
    """Measure the sections named, or all. The exit status is 1 if a target is missed."""
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that what was started is ended
        signal.signal(number, signal.default_int_handler)
    began = time.monotonic()
    print("## Machine\n\n" + describe_machine() + " A quick run, with small counts." * quick)
    rows = [row for name in sections or NAMES for row in run_section(name, quick, method)]
    verdicts = [row.met for row in rows if row.met is not None]
    seconds = time.monotonic() - began
    progress(f"{sum(verdicts)} of {len(verdicts)} targets met, in {seconds:.0f} s")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
