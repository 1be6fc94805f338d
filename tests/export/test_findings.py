"""Tests what a comparison finds, and the one line that says it."""

import pytest

from tests.export.journals import SCROLLED_TRACEBACK, Script, compared, crashing
from textmcp.journal.events import Kind
from textmcp.reports.comparison_page import comparison_data
from textmcp.reports.findings import headline


def screens(folder, old, new, size=(40, 6)):
    for name, output, (cols, rows) in [("a", old, (40, 6)), ("b", new, size)]:
        with Script(folder / f"{name}.db", cols, rows) as script:
            script.step("launch", f"\x1b[?25l{output}")
    return compared(folder / "a.db", folder / "b.db")


@pytest.mark.parametrize(
    ("old", "new", "size", "words"),
    [
        ("│ Pear     1.80 │", "│ Pear     2.10 │", (40, 6), 'row 0: "Pear 1.80" → "Pear 2.10"'),
        ("a\r\nb\r\nc", "a\r\n b\r\nd", (40, 6), 'row 1: "b " → " b" (and 1 more row)'),
        ("x" * 30 + "1", "x" * 30 + "2", (40, 6), 'row 0: "…{0}1" → "…{0}2"'.format("x" * 24)),
        ("\x1b[32mok", "\x1b[31mok", (40, 6), "2 cells of ok: green → red at 0,0"),
        ("a", "\x1b[8msecret", (40, 6), 'row 0: "a" → ""'),
        ("same", "same", (50, 4), "size: 40×6 → 50×4"),
        ("a\x1b[6Hfoot", "a", (50, 4), 'size: 40×6 → 50×4; row 5: "foot" → ""'),
    ],
)
def test_a_changed_screen(tmp_path, old, new, size, words):
    assert headline(screens(tmp_path, old, new, size)) == f"step 0, launch: {words}"


@pytest.mark.parametrize(
    ("output", "cause"),
    [(SCROLLED_TRACEBACK, ": KeyError: 'pears'"), ("no stock\r\n", ": no stock"), ("", "")],
)
def test_a_crash_leads_with_its_own_cause(tmp_path, output, cause):
    assert headline(crashing(tmp_path, output)) == f'step 1, press "s": crashed, exited 1{cause}'


def test_the_page_names_colours_that_changed_with_the_text(tmp_path):
    outcome = screens(tmp_path, "\x1b[32mpass", "\x1b[31mfail")
    (item,) = comparison_data([outcome], "dark")["runs"][0]["items"]
    assert item["differences"] == ["text: row 0", "4 cells of pass: green → red at 0,0"]


def test_diff_takes_masks_from_the_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (config := tmp_path / "textmcp.toml").write_text("masks = ['#\\d+']")
    assert screens(tmp_path, "Order #17", "Order #42").same
    config.write_text("masks = [")
    outcome = compared(tmp_path / "a.db", tmp_path / "b.db")
    assert not outcome.same and outcome.notes[0].startswith("The config's masks were not used")


@pytest.mark.parametrize(
    ("pause", "price", "differing"), [(100, 1, []), (100, 2, [1, 2]), (5000, 1, [1, 2])]
)
def test_diff_ignores_a_clock_until_it_stands_still(tmp_path, pause, price, differing):
    for name, start, shown in [("a", 10, 1), ("b", 97, price)]:
        with Script(tmp_path / f"{name}.db") as script:
            script.step("launch", f"\x1b[?25lUp {start} s")
            for tick in (1, 2, 3):
                script.output(f"\rUp {start + tick} s", after=1000)
            script.event(Kind.INPUT, "j")
            script.step("press", f"\r\nPrice {shown}", {"keys": "j"}, after=0)
            script.step("end", after=pause)
    outcome = compared(tmp_path / "a.db", tmp_path / "b.db")
    assert [pair.step.number for pair in outcome.differing] == differing
    assert "by itself" in outcome.notes[0] or "by themselves" in outcome.notes[0]


@pytest.mark.parametrize(("text", "is_clock"), [("at 10:17:{}", True), ("{} left", False)])
def test_diff_takes_one_tick_as_proof_only_of_a_time(tmp_path, text, is_clock):
    for name, start in [("a", 10), ("b", 42)]:
        with Script(tmp_path / f"{name}.db") as script:
            script.step("launch", text.format(start))
            script.output(f"\r{text.format(start + 1)}", after=1000)
            script.event(Kind.INPUT, "j")
            script.step("press", "\r\nPear", {"keys": "j"}, after=0)
    assert compared(tmp_path / "a.db", tmp_path / "b.db").same == is_clock
