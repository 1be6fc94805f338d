import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import require
from textmcp import Session
from textmcp.core.frame import Frame, Row, Run, Style
from textmcp.render.changed_rows import changes

BOOK = [f"line {n} of a book that is rather longer than the screen" for n in range(600)]


def frame(lines, styled=(), style=Style(inverse=True), cols=80):  # noqa: B008
    runs = (Run(0, 4, style),)
    return Frame(cols, tuple(Row(t, runs if y in styled else ()) for y, t in enumerate(lines)))


def apply(reply, lines):
    """Return the lines after a reply's changes, applied as the manual describes them."""
    lines = list(lines)
    for line in reply.split("\n"):
        if scroll := re.fullmatch(r"scrolled (-?\d+)(?: \(rows (\d+)-(\d+)\))?", line):
            rows = range(int(scroll[2] or 0), int(scroll[3] or len(lines) - 1) + 1)
            sources = [y + int(scroll[1]) for y in rows]
            lines[rows.start : rows.stop] = [lines[y] if y in rows else "" for y in sources]
        elif row := re.fullmatch(r"(\d+)\|(?: (.+))?", line):
            lines[int(row[1])] = row[2] or ""
        else:
            assert line.startswith(("no change", "restyled "))
    return lines


def test_an_equal_frame_is_no_change_even_when_empty():
    assert changes(frame(BOOK[:5]), frame(BOOK[:5])) == "no change"
    assert changes(frame([""] * 5), frame([""] * 5)) == "no change"


def test_changed_and_emptied_rows_are_listed():
    after = [BOOK[0], "  indented", BOOK[2], "", BOOK[4]]
    assert changes(frame(BOOK[:5]), frame(after)) == "1|   indented\n3|"


@pytest.mark.parametrize(
    ("styled", "words"),
    [
        ({3}, "row 3"),
        ({3, 4, 5, 9}, "rows 3-5, 9"),
        (set(range(2, 20, 2)), "9 of rows 2-18"),
    ],
)
def test_rows_that_only_changed_style_are_named(styled, words):
    reply = changes(frame(BOOK[:24]), frame(BOOK[:24], styled))
    assert reply == f"no change in text; restyled {words}"


def test_a_style_that_scrolled_with_its_row_is_no_change():
    reply = changes(frame(BOOK[:9], {4, 8}), frame(BOOK[1:10], {3}))
    assert reply == f"scrolled 1\n8| {BOOK[9]}\nrestyled row 7"


def test_a_scroll_down_is_negative():
    reply = changes(frame(BOOK[2:26]), frame(BOOK[:24]))
    assert reply == f"scrolled -2\n0| {BOOK[0]}\n1| {BOOK[1]}"


def test_a_scroll_between_fixed_rows_names_its_rows():
    title, status = "A title that stays in place", "A status line that stays too"
    reply = changes(frame([title, *BOOK[:30], status]), frame([title, *BOOK[1:31], status]))
    assert reply == f"scrolled 1 (rows 1-30)\n30| {BOOK[30]}"


def test_a_scroll_of_repeated_and_empty_lines_is_found():
    code = [line for n in range(20) for line in (f"def f{n}():", "    return the_same()", "")]
    assert changes(frame(code[:32]), frame(code[1:33])) == "scrolled 1"


@pytest.mark.parametrize(
    ("command", "key"), [(["less"], "j"), (["vim", "-u", "DEFAULTS", "-i", "NONE", "-n"], "ctrl+e")]
)
def test_a_one_line_scroll_of_a_real_program_is_small(command, key, tmp_path):
    require(command[0])
    (tmp_path / "book.txt").write_text("\n".join(BOOK))
    with Session.launch([*command, "book.txt"], root=tmp_path) as app:
        before = app.wait_for(BOOK[20]).frame
        after = app.press(key).frame
    reply = changes(before, after)
    assert reply.startswith("scrolled 1")
    assert len(reply.encode()) < 200
    assert apply(reply, before.lines) == after.lines


def test_the_largest_screen_scrolls():
    reply = changes(frame(BOOK[:500], cols=1000), frame(BOOK[1:501], cols=1000))
    assert reply == f"scrolled 1\n499| {BOOK[500]}"


def test_the_whole_frame_is_better_after_a_resize_or_a_redraw():
    assert changes(frame(BOOK[:5]), frame(BOOK[:6])) is None
    assert changes(frame(BOOK[:5]), frame(BOOK[:5], cols=90)) is None
    assert changes(frame(BOOK[:5]), frame(BOOK[5:10])) is None


def test_hidden_text_stays_hidden():
    after = frame([*BOOK[:4], "1234 is the PIN"], {4}, Style(hidden=True))
    assert changes(frame(BOOK[:5]), after) == "4|      is the PIN"


LINES = st.sampled_from(["", "~", " 3| scrolled 1", "no change", "果樹園 e\u0301", *BOOK[:12]])


@st.composite
def screen_and_successor(draw):
    """Draw a screen, and the same after lines were deleted and inserted here and there."""
    before = draw(st.lists(LINES, min_size=3, max_size=24))
    after = list(before)
    rows = st.integers(0, len(before) - 1)
    for gone, added, line in draw(st.lists(st.tuples(rows, rows, LINES), max_size=4)):
        del after[gone]
        after.insert(added, line)
    return before, after


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(screen_and_successor(), st.sets(st.integers(0, 23), max_size=3))
def test_a_reply_gives_the_new_text_back(screens, styled):
    before, after = screens
    reply = changes(frame(before), frame(after, styled))
    if reply is not None:
        assert apply(reply, before) == after
        assert before == after or len(reply) < len(frame(after).text)
