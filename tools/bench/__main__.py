"""`python -m tools.bench [SECTION...]` prints Markdown on stdout, and progress on stderr."""

import sys
import time
import traceback

import click

from tools.bench import sections
from tools.bench.harness import HEADER, Row, measured, progress, unwind_on_signals
from tools.bench.machine import describe_machine


def run_section(name: str, quick: bool, method: bool) -> list[Row]:
    section = sections.load(name)
    print(f"\n## {name.capitalize()}\n")
    if method:
        print(section.__doc__.strip(), end="\n\n")
    rows = []
    try:
        for row in measured(name, section.measure, quick):
            rows.append(row)
    except Exception:  # The other sections are still worth having.
        traceback.print_exc()
        rows.append(Row("The rest of this section", "failed: see stderr", met=False))
    print(HEADER, *rows, sep="\n", flush=True)
    return rows


@click.command()
@click.argument("names", metavar="[SECTION...]", nargs=-1, type=click.Choice(sections.NAMES))
@click.option("--quick", is_flag=True, help="Small counts: checks the benchmark, not the product.")
@click.option("--method", is_flag=True, help="Print each section's method above its table.")
def main(names: tuple[str, ...], quick: bool, method: bool) -> None:
    """Measure the sections named, or all. The exit status is 1 if a target is missed."""
    unwind_on_signals()
    began = time.monotonic()
    print(f"## Machine\n\n{describe_machine()}")
    if quick:
        print("This is a quick run, with small counts.")
    rows = [row for name in names or sections.NAMES for row in run_section(name, quick, method)]
    verdicts = [row.met for row in rows if row.met is not None]
    seconds = time.monotonic() - began
    progress(f"{sum(verdicts)} of {len(verdicts)} targets met, in {seconds:.0f} s")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
