"""`make figures` can refresh docs/performance.md, and the benchmark and the zoo still import."""

import re

import click
import pytest

from tools import figures
from tools.bench import sections

MEASURE = 'A one-line scroll with `view: "changes"`'


@pytest.mark.parametrize("name", sections.NAMES)
def test_each_section_imports_and_states_its_method(name):
    section = sections.load(name)
    assert section.__doc__ and section.measure


def test_the_page_names_its_machine_and_only_sections_that_exist():
    assert len(figures.MACHINE.findall(figures.PAGE.read_text("utf-8"))) == 1
    assert {"zoo"} < set(figures.ON_THE_PAGE) <= {"zoo", *sections.NAMES}


def test_a_section_replaces_its_own_rows_and_nothing_else():
    others = "Prose.\n\n| Lag | old | old | `zoo` |\n"
    page = figures.refreshed(f"{others}| {MEASURE} | old |  | `sizes` |\n", "sizes", quick=True)
    assert page.startswith(others)
    assert re.search(rf"^\| {MEASURE} \| \d+ B .* \| the full reply .* \| `sizes` \|$", page, re.M)


def test_a_row_that_its_section_does_not_yield_is_an_error():
    with pytest.raises(click.ClickException, match="no row named: Renamed"):
        figures.refreshed("| Renamed | old | old | `sizes` |\n", "sizes", quick=True)
