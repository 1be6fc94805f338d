"""Checks that the highlight's table is complete, and keeps the order that the manual promises."""

import ast
from pathlib import Path

from textmcp.analysis import selection
from textmcp.analysis.selection.feature_table import TABLE

DETECTOR_NODES = [
    node
    for path in Path(selection.__file__).parent.glob("*.py")
    if path.name != "feature_table.py"
    for node in ast.walk(ast.parse(path.read_text()))
]


def test_every_entry_is_used_and_no_detector_has_a_fraction_of_its_own():
    attributes = (node for node in DETECTOR_NODES if isinstance(node, ast.Attribute))
    used = {node.attr for node in attributes if ast.unparse(node.value) == "TABLE"}
    assert used == set(TABLE._fields)
    constants = (node.value for node in DETECTOR_NODES if isinstance(node, ast.Constant))
    assert [value for value in constants if isinstance(value, float)] == []


def test_the_thresholds_rise_in_the_order_of_their_names():
    assert TABLE.min_candidate < TABLE.weak < TABLE.fair < TABLE.clear < TABLE.strong


def test_a_learned_marker_outranks_a_guess_unless_that_is_new_or_its_pane_gained_the_focus():
    in_list = TABLE.filled + TABLE.filled_contrast + TABLE.filled_in_list
    named = TABLE.learned_marker + TABLE.learned_width + TABLE.still_named
    for guess in (in_list, TABLE.arrow, TABLE.styled_pointer):
        assert TABLE.strong <= guess < TABLE.learned_marker
        assert guess + min(TABLE.newly_drawn, TABLE.pane_gained_focus) > named


def test_a_filled_header_or_clock_above_a_list_is_too_weak_to_be_named():
    most = TABLE.filled + TABLE.filled_contrast + TABLE.filled_width + TABLE.filled_in_list
    assert most + max(TABLE.table_header, TABLE.clock) < TABLE.weak
