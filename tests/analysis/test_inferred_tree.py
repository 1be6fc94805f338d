from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textmcp.analysis.highlights import highlights
from textmcp.analysis.inferred_tree import MAX_BOXES, outline
from textmcp.core.frame import Frame, Region, Row
from textmcp.core.step import Step
from textmcp.terminal.emulator import Terminal

CORPUS = Path(__file__).parents[1] / "terminal" / "corpus"


def frame(lines, cols=40, cursor=None):
    return Frame(cols, tuple(map(Row, lines)), cursor or (0, 0), cursor is not None)


def tree_lines(node, depth=0):
    """Return an indented line for each descendant of a node."""
    lines = []
    for child in node["children"]:
        words = [child["type"], str(Region(*child["bounds"])), *child["state"].values()]
        lines += ["  " * depth + " ".join(words), *tree_lines(child, depth + 1)]
    return lines


def tree(drawing, cursor=None):
    return tree_lines(outline(frame(dedent(drawing).strip("\n").split("\n"), cursor=cursor)))


def descendants(node):
    return [each for child in node["children"] for each in (child, *descendants(child))]


def test_a_screen_with_only_a_cursor():
    cursor = {"type": "Cursor", "id": None, "bounds": [2, 0, 1, 1], "state": {}, "children": []}
    assert outline(frame(["$", "", ""], cursor=(2, 0))) == {
        "type": "Screen",
        "id": None,
        "bounds": [0, 0, 40, 3],
        "state": {},
        "children": [cursor],
    }


@pytest.mark.parametrize("strokes", ["┌┐└┘─│", "┏┓┗┛━┃", "╔╗╚╝═║", "╭╮╰╯─│", "╒╕╘╛═│", "++++-|"])
def test_every_kind_of_line_makes_a_box(strokes):
    drawing = """
        ┌─ Read-only 梨 ─┐
        │                │
        └────────────────┘
    """
    boxes = tree(drawing.translate(str.maketrans("┌┐└┘─│", strokes)))
    assert boxes == ["Box [0,0 18×3] Read-only 梨"]


def test_boxes_nest_and_hold_the_cursor():
    drawing = """
        ┌┤ Outer ├────────┐
        │╭Left─╮ ╭Right──╮│
        ││     │ │       ││
        │╰─────╯ ╰───────╯│
        └─────────────────┘
    """
    assert tree(drawing, cursor=(11, 2)) == [
        "Box [0,0 19×5] Outer",
        "  Box [1,1 7×3] Left",
        "  Box [9,1 9×3] Right",
        "    Cursor [11,2 1×1]",
    ]


@pytest.mark.parametrize("strokes", ["┌┐└┘┬┴├┤─│", "++++++++-|"])
def test_panes_that_share_edges(strokes):
    drawing = """
        ┌─Files─┬─Diff─┐
        │       │      │
        │       ├─Log──┤
        │       │      │
        └───────┴──────┘
    """
    assert tree(drawing.translate(str.maketrans("┌┐└┘┬┴├┤─│", strokes))) == [
        "Box [0,0 16×5]",
        "  Box [0,0 9×5] Files",
        "  Box [8,0 8×3] Diff",
        "  Box [8,2 8×3] Log",
    ]


def test_boxes_of_different_heights_that_share_an_edge():
    drawing = """
        ┌─Tall──┬─Low──┐
        │       │      │
        │       ├──────┘
        │       │
        └───────┘
    """
    assert tree(drawing) == ["Box [0,0 9×5] Tall", "Box [8,0 8×3] Low"]


def test_a_dialog_over_the_corners_of_two_boxes():
    drawing = """
        ┌─One───────┐┌─Two───────┐
        │           ││           │
        │           ││           │
        │       ╔═Sure?══╗       │
        └───────║        ║───────┘
                ╚════════╝
    """
    assert tree(drawing, cursor=(10, 4)) == [
        "Box [0,0 13×5] One",
        "Box [13,0 13×5] Two",
        "Box [8,3 10×3] Sure?",
        "  Cursor [10,4 1×1]",
    ]


def test_a_table_is_one_box():
    lines = ["+--+--+--+", "|  |  |  |"] * 4 + ["+--+--+--+"]
    assert tree_lines(outline(frame(lines))) == ["Box [0,0 10×9]"]


def test_trees_rules_and_arithmetic_are_not_boxes():
    drawing = """
        ┌ beds ──────────
        ├── north
        │   └── drip line
        └── south
        x += a +-b | c-+1
    """
    assert tree(drawing) == []


def test_a_real_dialog():
    terminal = Terminal(100, 32)
    terminal.feed((CORPUS / "app-dialog-acs-yesno.bin").read_bytes())
    step = Step(0, "launch", {}, 0, 0, frame=terminal.frame())
    assert tree_lines(outline(step.frame, highlights(step))) == [
        "Box [29,11 40×8] Gate",
        "  Box [29,11 40×6]",
        "  Box [29,16 40×3]",
        "    Highlight [39,17 7×1] < Yes >",
        "    Cursor [41,17 1×1]",
    ]


@pytest.mark.parametrize("tile", [["┌─┐", "│ │", "└─┘"], ["+-", "| "], ["┼"], ["┌┐", "└┘"]])
def test_the_largest_screen_full_of_lines_gives_a_bounded_tree(tile):
    lines = [(tile[y % len(tile)] * 1000)[:1000].rstrip() for y in range(500)]
    assert len(descendants(outline(frame(lines, cols=1000)))) <= MAX_BOXES


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.text("┌┐└┘─│├┤┬┴┼+-| a", max_size=10), min_size=3, max_size=8))
def test_any_scribble_gives_boxes_that_are_on_the_screen(lines):
    for node in descendants(outline(frame([line.rstrip() for line in lines], cols=10))):
        x, y, width, height = node["bounds"]
        assert 0 <= x < x + width <= 10
        assert 0 <= y < y + height <= len(lines)
