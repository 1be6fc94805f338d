"""`make figures` can refresh docs/performance.md, the benchmark imports, and the zoo compares."""

import re

import click
import pytest

from tools import figures
from tools.bench import sections
from tools.zoo.programs import ZooProgram
from tools.zoo.repeating import repeat

MEASURE = 'A one-line scroll with `view: "changes"`'


@pytest.mark.parametrize("name", sections.NAMES)
def test_each_section_imports_and_states_its_method(name):
    section = sections.load(name)
    assert section.__doc__ and section.measure


def test_the_page_names_its_machine_and_only_sections_that_exist():
    assert len(figures.MACHINE.findall(figures.PAGE.read_text("utf-8"))) == 1
    assert (
        {*figures.ZOO_SECTIONS} < {*figures.ON_THE_PAGE} <= {*figures.ZOO_SECTIONS, *sections.NAMES}
    )


def test_a_section_replaces_its_own_rows_and_nothing_else():
    others = "Prose.\n\n| Lag | old | old | `zoo` |\n"
    page = figures.refreshed(f"{others}| {MEASURE} | old |  | `sizes` |\n", "sizes", quick=True)
    assert page.startswith(others)
    assert re.search(rf"^\| {MEASURE} \| \d+ B .* \| the full reply .* \| `sizes` \|$", page, re.M)


def test_a_row_that_its_section_does_not_yield_is_an_error():
    with pytest.raises(click.ClickException, match="no row named: Renamed"):
        figures.refreshed("| Renamed | old | old | `sizes` |\n", "sizes", quick=True)


def repeated(script, zoo):
    program = ZooProgram("script", "sh", "debian", [], f"sh -c '{script}'", "ready", "enter")
    return repeat(program, zoo=zoo, runs=2)


def test_the_zoo_finds_equal_runs_identical(tmp_path):
    result = repeated("echo ready; read line; pwd; read line", tmp_path)
    assert result.is_identical and result.changes == [""]


def test_the_zoo_names_the_first_input_and_row_that_differ(tmp_path):
    result = repeated("echo ready; read line; echo $$; read line", tmp_path)
    assert not result.is_identical
    assert result.difference.startswith("run 2, input 1 (enter): row 2 went from ")


def test_a_zoo_program_that_does_not_start_is_a_failure_and_not_an_error(tmp_path):
    result = repeated("exit 3", tmp_path)
    assert result.failure and not result.is_identical
