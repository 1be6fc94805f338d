"""Any change to a settled screen outside the written masks fails a test of whole screens."""

from dataclasses import replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from textmcp import Frame, Row, Status, Step, Style
from textmcp.compare.masks import Masks
from textmcp.core.frame import PLAIN, Region
from textmcp.project.paths_on_screen import ShownPaths
from textmcp.testing import builtin_masks
from textmcp.testing.step_checker import check_step, compare_steps
from textmcp.testing.steps.call_checks import steps_of
from textmcp.testing.steps.parser import parse_steps
from textmcp.testing.steps.writer import expectation_lines

COLS, ROWS = 48, 4
BOX = Region(44, 0, 4, 2)
# These look like what a run may leave out: a clock, a count, a spinner, a port, dots and a path.
WORDS = ["10:17:39", "100", "⠋", "28100", "*****", "•••", "/srv/a", "ERROR", "│", "──", "ok", " "]
GLYPHS = "0179⠙*✱x─ "
STYLES = [PLAIN, Style(inverse=True), Style(bg=1), Style(underline=True, fg=2)]
MASKS = (
    Masks((r"(?<=^pid=)\d+",), (BOX,))
    | builtin_masks.for_ports([28555])
    | builtin_masks.for_passwords(["a-secret-of-18-keys"])
    | builtin_masks.for_folders(ShownPaths(("/home/ada",), ("/home/ada/shop",)), Path("/"))
)
FIRST_FREE = len("pid=12; ")

ROW = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(STYLES)), max_size=4)
CELL = st.tuples(st.integers(FIRST_FREE, COLS - 1), st.integers(0, ROWS - 1))


def cells_of(words, pid):
    cells = [(char, PLAIN) for char in f"pid={pid}; "]
    cells += [(char, style) for word, style in words for char in f"{word} "]
    return (cells + [(" ", PLAIN)] * COLS)[:COLS]


def step_of(grid):
    rows = (Row.from_cells(*zip(*cells, strict=True), False) for cells in grid)
    return Step(1, "press", {}, 0, 0, frame=Frame(COLS, tuple(rows)), status=Status())


def differences(recorded, actual):
    """Return what differs by a journal of `recorded`, and what differs by its `.steps` lines."""
    text = "\n".join(['press "x"', *expectation_lines(recorded, None)])
    written = steps_of(parse_steps(text, Path("a.steps")))[1]
    pairs = compare_steps(recorded, actual, MASKS), check_step(written, actual, MASKS)
    return [pair.messages for pair in pairs]


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(
    st.lists(ROW, min_size=ROWS, max_size=ROWS),
    CELL.filter(lambda cell: not BOX.contains(*cell)),
    st.sampled_from(GLYPHS) | st.sampled_from(STYLES),
)
def test_a_changed_cell_fails_and_a_changed_masked_value_does_not(rows, cell, change):
    recorded = step_of([cells_of(words, 12) for words in rows])
    grid = [cells_of(words, 97) for words in rows]
    assert differences(recorded, step_of(grid)) == [(), ()]
    x, y = cell
    text, style = grid[y][x]
    grid[y][x] = (text, change) if isinstance(change, Style) else (change, style)
    if grid[y][x] != (text, style):
        assert all(differences(recorded, step_of(grid)))


@given(st.lists(ROW, min_size=ROWS, max_size=ROWS), st.sampled_from(["cursor", "title"]))
@settings(derandomize=True, deadline=None, database=None, max_examples=20)
def test_a_changed_cursor_or_title_fails(rows, name):
    recorded, actual = (step_of([cells_of(words, pid) for words in rows]) for pid in (12, 97))
    frame = replace(actual.frame, **{name: {"cursor": (1, 0), "title": "Shop"}[name]})
    assert all(differences(recorded, replace(actual, frame=frame)))
