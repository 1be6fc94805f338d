"""`python -m tools.figures [SECTION...]` measures the figures in docs/performance.md again.

The page says what to measure. Each of its table rows starts with the name of a measure, and ends
with the section that yields it: one of the benchmark's, or of the zoo's two. A section is stopped
once it has yielded the page's rows. Only those rows and the line about the machine are rewritten.
"""

import re
from contextlib import closing
from pathlib import Path

import click

from tools.bench import sections
from tools.bench.harness import measured, table_line, unwind_on_signals
from tools.bench.machine import describe_machine
from tools.zoo import held_aside, held_aside_virtual

PAGE = Path(__file__).parent.parent / "docs/performance.md"
FIGURE = re.compile(r"^\| (?P<measure>.+?) \|.*\| `(?P<section>\w+)` \|$", re.MULTILINE)
MACHINE = re.compile(r"^Machine: .*$", re.MULTILINE)
ZOO_SECTIONS = {"zoo": held_aside, "zoo_virtual": held_aside_virtual}


def refreshed(page: str, section: str, *, quick: bool = False) -> str:
    """Measure one section, and return the page's text with that section's rows replaced."""
    pending = {m["measure"]: m[0] for m in FIGURE.finditer(page) if m["section"] == section}
    module = ZOO_SECTIONS.get(section) or sections.load(section)
    with closing(measured(section, module.measure, quick)) as rows:
        for row in rows:
            if old := pending.pop(row.measure, None):
                new = table_line(row.measure, row.result, row.baseline, f"`{section}`")
                print(new, flush=True)
                page = page.replace(old, new)
            if not pending:
                return page
    raise click.ClickException(f"The section {section} has no row named: {'; '.join(pending)}")


def sections_of(page: str) -> list[str]:
    return list(dict.fromkeys(match["section"] for match in FIGURE.finditer(page)))


ON_THE_PAGE = sections_of(PAGE.read_text("utf-8"))


@click.command()
@click.argument("names", metavar="[SECTION...]", nargs=-1, type=click.Choice(ON_THE_PAGE))
@click.option("--quick", is_flag=True, help="Small counts: checks the rows, and writes nothing.")
def main(names: tuple[str, ...], quick: bool) -> None:
    """Measure the page's figures from the sections named, or all, and write them into it."""
    unwind_on_signals()
    page = MACHINE.sub(f"Machine: {describe_machine()}", PAGE.read_text("utf-8"))
    for name in names or ON_THE_PAGE:
        page = refreshed(page, name, quick=quick)
        if not quick:  # Writing after each section keeps its figures if a later one fails.
            PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
