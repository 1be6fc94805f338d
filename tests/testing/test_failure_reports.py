"""A failure is reported truthfully, and alike in the terminal and on the page."""

from tests.export.journals import Script, compared
from tests.support import textmcp
from tests.testing.support import assert_fails, report_of, until_drawn
from textmcp.reports.comparison_page import comparison_data


def items_of(outcome):
    return comparison_data([outcome], "dark")["runs"][0]["items"]


def test_another_size_hides_no_other_difference(tmp_path):
    for name, cols, colour, line in (("a", 40, 32, "one"), ("b", 50, 31, "two")):
        with Script(tmp_path / f"{name}.db", cols, 3) as script:
            title, cursor = f"\x1b]2;{name}\a", f"\x1b[1;{colour}H"
            script.step("launch", f"{title}{line}\r\n\r\n\r\n\x1b[{colour}mok\x1b[m{cursor}")
    (pair,) = compared(tmp_path / "a.db", tmp_path / "b.db").differing
    assert pair.subjects == {"size", "style", "title", "cursor", "lines above"}


def test_the_expected_side_has_only_what_the_test_says(app_with, written, impatient):
    app_with("show('\\x1b]2;Shop\\a\\x1b[31mshut')", cols=20)
    (pair,) = assert_fails(written(f"| open\n| {'wide ' * 6}"), "does not fit").differing
    frame = pair.expected.frame
    assert "size" not in pair.subjects and (frame.cols, frame.rows) == (20, 10)
    assert not (frame.title or frame.cursor_visible or any(row.runs for row in frame.grid))


def test_only_changed_cells_are_marked_after_a_value_of_another_length(
    app_with, written, impatient
):
    app_with("show('pid 12345 has 7 pears and 9 plums')")
    outcome = assert_fails(
        written('launch masks=["(?<=pid )[0-9]+"]\n| pid 1 has 8 pears and 3 plums'), ""
    )
    expected, actual = items_of(outcome)[0]["sides"]
    assert (expected["cells"], actual["cells"]) == ([(10, 0), (22, 0)], [(14, 0), (26, 0)])
    assert f"{' ' * 16}^{' ' * 11}^" in report_of(outcome)


def test_steps_with_different_wrong_values_are_not_merged(tmp_path):
    for name, totals in (("a", (1, 1, 1)), ("b", (2, 2, 3))):
        with Script(tmp_path / f"{name}.db") as script:
            script.step("launch", "\x1b[?25l")
            for total in totals:
                script.event("input", "j")
                script.step("press", f"\x1b[H{name}\r\nTotal {total}", {"keys": "j"})
    items = items_of(compared(tmp_path / "a.db", tmp_path / "b.db"))
    assert [item.get("repeats", False) for item in items[1:]] == [False, True, False]


# Python folds a frame that repeats, so two functions take turns.
DEEP = """
def even(n): return odd(n - 1) if n else {}['pear']
def odd(n): return even(n - 1)
show('Shop')
"""


def test_a_long_traceback_is_told_whole(app_with, written):
    app_with(DEEP, "x: even(60)")
    outcome = assert_fails(written('press "x"'), "KeyError: 'pear'")
    report = comparison_data([outcome], "dark")["runs"][0]["failureContext"]["report"]
    assert report.startswith("Traceback") and report.count("in odd") == 30
    assert all(line.rstrip() in report_of(outcome) for line in report.split("\n"))


def test_a_diff_tells_of_a_crash_between_two_calls_once(app_with, launch, tmp_path, monkeypatch):
    app_with("show('Shop')", "s: after(1.1, lambda: show('late') or BROKEN and os._exit(3))")
    for name in ("good", "bad"):
        with launch(journal=tmp_path / f"{name}.db") as session:
            session.press("s")
            until_drawn(b"late" if name == "good" else b"exited 3")(session)
            for _ in range(3):
                session.read_frame()
        monkeypatch.setenv("BROKEN", "1")
    outcome = compared(tmp_path / "good.db", tmp_path / "bad.db")
    assert [(pair.step.number, bool(pair.crash)) for pair in outcome.differing] == [(1, True)]
    assert textmcp("diff", "good.db", "bad.db").stdout.count("idle → exited 3") == 1
