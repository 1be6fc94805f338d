import subprocess
import sys
import tracemalloc

import pytest

from textmcp.core.errors import TextmcpError
from textmcp.core.frame import Run, Span, Style
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.input.modes import InputModes, MouseEncoding, MouseTracking
from textmcp.terminal.palette import default_colours, rgb
from textmcp.terminal.search import JoinedRows, Pattern


def feed(terminal, text):
    """Feed the text and return the replies. In both, `^` stands for ESC."""
    return terminal.feed(text.replace("^", "\x1b").encode()).decode().replace("\x1b", "^")


def after(text, cols=10, rows=4, **options):
    terminal = Terminal(cols, rows, **options)
    feed(terminal, text)
    return terminal


def shown(terminal):
    return "|".join(terminal.frame().lines).rstrip("|")


def above(terminal, count=100):
    return [row.text for row in terminal.scrollback(count)]


GRID = "abcdef\r\nghijkl\r\nmnopqr\r\nstuvwx"
SIDES = GRID + "^[?69h^[2;4s"

SCREENS = {
    "mode 47 keeps the alternate screen": ("^[?47halt^[?47l^[?47h", "alt"),
    "mode 1047 clears it on leaving": ("^[?1047halt^[?1047l^[?47h", ""),
    "mode 1049 restores the cursor": ("a^[?1049h^[3;3H^7^[?1049lb", "ab"),
    "mode 1048": ("a^[?1048h^[3;3H^[?1048lb", "ab"),
    "restore without save goes home": ("^[3;3H^8a", "a"),
    "a pending wrap is saved": ("0123456789^7^[H^8a", "0123456789|a"),
    "erasing keeps a full row": ("0123456789^[Ka", "0123456789|a"),
    "reverse index scrolls": ("a^[H^Mb", "b|a"),
    "moves stop at margins": ("^[2;3r^[2H^[9Aa^[9Bb", "|a| b"),
    "no scroll below the margins": ("^[1;2ra^[4H\n\nb", "a|||b"),
    "lines outside margins stay": (GRID + "^[2;3r^[L^[M", "abcdef|ghijkl|mnopqr|stuvwx"),
    "side margins scroll": (SIDES + "^[S", "ahijef|gnopkl|mtuvqr|s   wx"),
    "side margins insert lines": (SIDES + "^[3;2H^[L", "abcdef|ghijkl|m   qr|snopwx"),
    "side margins delete cells": (SIDES + "^[1;2H^[P", "acd ef|ghijkl|mnopqr|stuvwx"),
    "side margins wrap": ("^[?69h^[2;4s^[1;2H12345", " 123| 45"),
    "side margins are the origin": ("^[?69h^[3;6s^[2;3r^[?6ha\rb", "|  b"),
    "side margins end with their mode": ("^[?69h^[2;4s^[?69l12345", "12345"),
    "columns": ("abc\r\ndef^[2G^['}^[G^['~", " bc| ef"),
    "scroll sideways": ("abc^[2 @^[ A", " c"),
    "back and forward index": ("abc\r^6^[10G^9^9", "bc"),
    "fill and erase a rectangle": ("^[42;1;2;2;4$x^[2;3;2;3$z", " ***| * *"),
    "copy a rectangle": ("ab\r\ncd^[1;1;2;2;1;2;5$v", "ab|cd  ab|    cd"),
    "selective erase": ('a^[1"qb^["qc^[?2K', " b"),
    "alignment test": ("^#8^[2H^[J", "EEEEEEEEEE"),
    "reverse wrap": ("^[?45h0123456789a\b\bX", "012345678X|a"),
    "a wide character wraps whole": ("012345678世", "012345678|世"),
    "a wide character without wrap": ("^[?7l012345678世a", "012345678a"),
    "insert splits a wide character": ("世界^[2G^[@", "   界"),
    "insert pushes half off the edge": ("01234567世\r^[@", " 01234567"),
    "delete takes half": ("世界\r^[P", " 界"),
    "a mark joins a wide character": ("世\u0301a", "世\u0301a"),
    "a mark with nothing before it": ("\u0301a", "a"),
    "repeat a wide character": ("世^[2b", "世世世"),
    "repeat a line piece": ("^(0q^[2b", "───"),
    "only letters become lines": ("^(0+0q", "+0─"),
    "single shift": ("^*0^Nqq", "─q"),
    "locking shift": ("^+0^oq\x0fq", "─q"),
    "C1 controls": ("a\x9b2Cb\x85c", "a  b|c"),
    "newline mode": ("^[20ha\nb", "a|b"),
    "soft reset": ("abc^[2;3r^[?6h^[4h^(0^[!p^[Hq", "qbc"),
    "full reset": ("abc^[?1049h^[2;3r^cq", "q"),
    "a cancelled string": ("^Pdata\x18a", "a"),
    "a string ended by a sequence": ("^_data^[2Ca", "  a"),
    "a bell does not end a DCS": ("^Pa\ab^\\c", "c"),
    "a control after ESC": ("ab^\r[Cc", "ac"),
    "a malformed sequence": ("a^[1?2Hb^[ 1Hc", "abc"),
    "an overlong sequence": ("a^[" + "1;" * 5000 + "Hb", "ab"),
    "mouse highlighting is no scroll": ("a^[1;1;1;1;1T", "a"),
}


@pytest.mark.parametrize(("output", "screen"), SCREENS.values(), ids=SCREENS)
def test_screen(output, screen):
    assert shown(after(output)) == screen


def test_invalid_utf8_draws_replacement_characters():
    terminal = Terminal()
    terminal.feed(b"a\xffb\xe4\xb8c")
    assert shown(terminal) == "a\ufffdb\ufffdc"


@pytest.mark.parametrize(
    ("parameters", "style"),
    [
        ("38:2:1:2:3", Style(fg="#010203")),
        ("38;2;0;0;0;48;5;0", Style(fg="#000000", bg=0)),
        ("38;5;999;1", Style(bold=True)),
        ("38;2;1;2;256;1", Style(bold=True)),
        ("38;5:1;1", Style(bold=True)),
        ("038;02;001;;3", Style(fg="#010003")),
        ("1;38;2;1", Style(bold=True)),
        ("1;38;2;1m^[3", Style(bold=True, italic=True)),
        ("1m^(0^[4m^(B^[0m^[7", Style(inverse=True)),
        ("58:2::1:2:3;3", Style(italic=True)),
        ("1;4;0;7", Style(inverse=True)),
        ("31;39;104", Style(bg=12)),
    ],
)
def test_style(parameters, style):
    assert after(f"^[{parameters}mx").frame().grid[0].runs == (Run(0, 1, style),)


@pytest.mark.parametrize("erase", ["2J", "K", "99X", "99@", "99P", "L", "9M", "9S", "T", "?1049h"])
def test_erasing_leaves_only_the_background(erase):
    assert after(f"^[1;4;31;42m^[{erase}").frame().grid[0].runs == (Run(0, 10, Style(bg=2)),)


def test_titles():
    assert after("^]2;a\tb\u2028c;d\a").frame().title == "abc;d"
    assert after("^]2;a\a^]2;cancelled\x18^]1;icon\a").frame().title == "a"
    assert after("^]2;" + "x" * 100_000 + "\a").frame().title == "x" * 512


REPLIES = {
    "^[c^Z": "^[?62;22c" * 2,
    "^[>c": "^[>1;277;0c",
    "^[=c": "^P!|00000000^\\",
    "^[>q": "^P>|textmcp^\\",
    "^[5n": "^[0n",
    "0123456789^[6n^[?6n": "^[1;10R^[?1;10R",
    "^[2;3r^[?6h^[2;5H^[6n": "^[2;5R",
    "^[?2026$p^[?2026h^[?2026$p^[?9999$p": "^[?2026;2$y^[?2026;1$y^[?9999;0$y",
    "^[4h^[4$p": "^[4;1$y",
    "^[?u^[>5u^[=2;2u^[?u^[<u^[?u": "^[?0u^[?7u^[?0u",
    "^[>4;2m^[?4m": "^[>4;2m",
    "^[18t^[14t^[16t": "^[8;4;10t^[4;64;80t^[6;16;8t",
    "^[?996n": "^[?997;1n",
    "^]11;?\a": "^]11;rgb:1212/1212/1212\a",
    "^]10;?;?^\\": "^]10;rgb:e5e5/e5e5/e5e5^\\^]11;rgb:1212/1212/1212^\\",
    "^]4;16;rgb:f/80/1234;16;?\a": "^]4;16;rgb:ffff/8080/1212\a",
    "^]4;16;#ffffff\a^]104\a^]4;16;?\a": "^]4;16;rgb:0000/0000/0000\a",
    "^[1;91;48;2;1;2;3m^P$qm^\\": "^P1$r0;1;91;48:2::1:2:3m^\\",
    "^[2;3r^P$qr^\\^[4 q^P$q q^\\": "^P1$r2;3r^\\^P1$r4 q^\\",
    "^P+q436f^\\": "^P1+r436F=323536^\\",
    # Nothing that the output chose comes back as input.
    "^P$qls\n^\\^P+q6c73^\\": "^P0$r^\\^P0+r^\\",
    "^]2;ls\a^[21t^[20t^]52;c;?\a\x05": "",
}


@pytest.mark.parametrize(("query", "reply"), REPLIES.items())
def test_reply(query, reply):
    assert feed(Terminal(10, 4), query) == reply


def test_light_theme():
    assert feed(Terminal(theme="light"), "^]11;?\a^[?996n") == "^]11;rgb:ffff/ffff/ffff\a^[?997;2n"
    assert default_colours("light")[1] == rgb(231) == rgb("#ffffff") == (255, 255, 255)
    assert (rgb(67), rgb(232)) == ((95, 135, 175), (8, 8, 8))


def test_input_modes():
    terminal = after("^[?1;2004;1004;1002;1006;1049h^=^[>4;2m^[>1u")
    assert terminal.modes == InputModes(
        application_cursor=True,
        application_keypad=True,
        bracketed_paste=True,
        focus_events=True,
        mouse_tracking=MouseTracking.DRAGS,
        mouse_encoding=MouseEncoding.SGR,
        alt_screen=True,
        kitty_flags=1,
        modify_other_keys=2,
    )
    feed(terminal, "^[?1049l^[?1015l")
    assert (terminal.modes.kitty_flags, terminal.modes.mouse_encoding) == (0, MouseEncoding.SGR)
    feed(terminal, "^c")
    assert terminal.modes == InputModes()


def test_saved_modes():
    assert after("^[?1000h^[?1000;1003s^[?1000l^[?1000;1003r").modes.mouse


def test_cursor_visibility_and_synchronized_output():
    terminal = after("^[?25l^[?2026h")
    assert terminal.synchronizing and not terminal.frame().cursor_visible
    feed(terminal, "^[?25h^[?2026l")
    assert not terminal.synchronizing and terminal.frame().cursor_visible


def test_soft_wraps_are_marked_until_erased():
    terminal = after("0123456789\r\n0123456789a")
    assert [row.wrapped for row in terminal.frame().grid] == [False, True, False, False]
    feed(terminal, "^[2K")
    assert not any(row.wrapped for row in terminal.frame().grid)


# Each case is a capture of a line editor going on in a second row, and whether that is one line.
EDITS = {
    "readline": ("$ echo abc \rdef", True),
    "zsh": ("$ echo abc \r^[Kd\rdef", True),
    "node": ("$ echo abc ^[1G^[0Jdef", True),
    "fish": ("$ echo abc\r\r\nd^[A^[7Cbcdef", True),
    "prompt_toolkit": ("^[?2004h^[?7l$ echo ab\r^[9Cc\r\r\ndef^[?7h", True),
    "IPython": ("^[?2004h^[?7l$ echo ab\r^[9Cc\r\r\n  ⋮ def^[?7h", True),
    "a full line": ("^[?2004h$ echo abc\r\ndef", False),
    "a cropped line": ("^[?7l$ echo abc\r\ndef", False),
    "a full-screen app": ("^[?1049h^[?2004h^[?7l$ echo abc\r\ndef", False),
}


@pytest.mark.parametrize(("output", "is_one_line"), EDITS.values(), ids=EDITS)
def test_a_command_that_wraps_is_found(output, is_one_line):
    grid = after(output).frame().grid
    expected = [(Span(7, 0, 3), Span(grid[1].text.find("d"), 1, 3))] * is_one_line
    assert [match.spans for match in Pattern("ab.*f", regex=True).search(grid, 10)] == expected


def test_a_prompt_after_an_unfinished_line_starts_its_own():
    for erase in ("^[J", "^[K"):
        assert not after(f"abc%{' ' * 9}\r \r{erase}$ ").frame().grid[0].wrapped


def test_a_line_that_its_app_wrapped_is_left_to_it_on_a_resize():
    terminal = after("^[?2004h^[?7l$ echo ab\r\ncd")
    assert JoinedRows(terminal.frame().grid, 10).text.startswith("$ echo ab cd\n")
    terminal.resize(20, 4)
    assert shown(terminal) == "$ echo ab|cd"


@pytest.mark.parametrize("end", ["^\\", "\a"])
def test_the_title_sequence_of_screen(end):
    frame = after(f"a^kbuild{end}b").frame()
    assert (frame.text, frame.title) == ("ab", "build")


def test_format_1_journals_are_drawn_by_their_own_rules():
    assert not after("^[?2004h^[?7l$ echo abc\r\ndef", widths="legacy").frame().grid[0].wrapped
    frame = after("a^kbuild^\\bcde \r^[Kf", widths="legacy").frame()
    assert (frame.text, frame.title, frame.grid[0].wrapped) == ("abuildbcde\nf", None, False)


def test_scrollback():
    terminal = after("".join(f"{n}\r\n" for n in range(10)), scrollback=5)
    assert above(terminal) == ["2", "3", "4", "5", "6"]
    assert (above(terminal, 2), above(terminal, 0)) == (["5", "6"], [])
    feed(terminal, "^[?1049hx\n\n\n\n\n^[?1049l^[2;4r^[4H\n")
    assert above(terminal, 1) == ["6"]
    feed(terminal, "^[3J")
    assert above(terminal) == []


def test_a_flood_is_all_in_the_scrollback():
    terminal = after("^[31m" + "".join(f"line {n:06}\r\n" for n in range(50_000)), cols=8, rows=3)
    assert shown(terminal) == "line 049|999"
    assert above(terminal, 4000)[:2] == ["line 047", "999"]
    assert len(terminal.scrollback(99_999)) == 10_000
    assert terminal.scrollback(2000)[1].runs == (Run(0, 3, Style(fg=1)),)


@pytest.mark.parametrize("kept", [0, 50, 1000])
@pytest.mark.parametrize(
    ("line", "rows"),
    [("^[1mshort^[m", 1), ("x" * 10, 1), ("x" * 21, 3), ("a\t世界", 2), ("a" + "世" * 10, 3)],
)
def test_rows_that_scroll_off_are_counted(line, rows, kept):
    terminal = after("\n\n\n\n", scrollback=kept)
    assert terminal.scrolled == 1
    for _ in range(10):
        feed(terminal, f"{line}\r\n" * 10)
    assert terminal.scrolled == 1 + 100 * rows
    assert len(terminal.scrolled_since(1)) == min(100 * rows, kept)


def test_the_count_of_scrolled_rows_only_grows():
    terminal = after("a\r\nb\r\nc\r\nd", rows=2)
    terminal.resize(10, 1)
    feed(terminal, "^[?1049h\n\n^[?1049l\r\n")
    assert [row.text for row in terminal.scrolled_since(2)] == ["d"]
    feed(terminal, "^c")
    assert (terminal.scrolled, terminal.scrolled_since(0)) == (3, ())


def test_resize_reflows_the_main_screen():
    terminal = after("0123456789abc\r\n$ ")
    terminal.resize(20, 4)
    assert (shown(terminal), terminal.cursor) == ("0123456789abc|$", (2, 1))
    terminal.resize(4, 4)
    assert (shown(terminal), terminal.cursor) == ("4567|89ab|c|$", (2, 3))
    assert above(terminal) == ["0123"]
    terminal.resize(10, 4)
    assert (shown(terminal), above(terminal)) == ("0123456789|abc|$", [])


def test_reflow_tells_a_space_from_the_gap_before_a_wide_character():
    terminal = after("012345678世\r\n012345678 世")
    terminal.resize(20, 4)
    assert shown(terminal) == "012345678世|012345678 世"


def test_growing_does_not_bring_back_a_cleared_screen():
    terminal = after("a\r\n" * 9 + "0123456789" * 5 + "^[H^[2J$")
    terminal.resize(20, 8)
    assert shown(terminal) == "$"


def test_resize_crops_the_alternate_screen_and_reflows_the_one_behind():
    terminal = after("0123456789^[?1049h^[H012世5678")
    terminal.resize(4, 4)
    assert shown(terminal) == "012"
    feed(terminal, "^[?1049lX")
    assert shown(terminal) == "0123|4567|89X"


def test_fresh_text():
    terminal = after("old\r\nsame\r\nold ^7")
    terminal.mark()
    assert terminal.fresh().text == ""
    feed(terminal, "^[2Hsa^8世\r\n\n")
    assert terminal.fresh().lines == ["sa", "    世", "", ""]
    assert terminal.frame().lines == ["same", "old 世", "", ""]


def test_a_copy_keeps_its_own_screens_titles_and_margins():
    terminal = after("main^]2;first\a^[22t^]2;second\a^[?1049h^[Halt")
    copy = terminal.copy()
    feed(copy, "!^[23t^[2;3r^[?6h")
    assert (shown(copy), copy.frame().title, copy.cursor) == ("alt!", "first", (0, 1))
    feed(terminal, "^[H")
    assert (shown(terminal), terminal.frame().title, terminal.cursor) == ("alt", "second", (0, 0))
    feed(copy, "^[?1049l?")
    feed(terminal, "^[?1049l^[23t")
    assert (shown(copy), shown(terminal), terminal.frame().title) == ("main?", "main", "first")


def test_a_copy_is_independent():
    terminal = after("a\r\n" * 5 + "^[>1u^[3")
    before = terminal.frame(), terminal.modes, above(terminal)
    copy = terminal.copy()
    feed(copy, "1mb^[<u^[?1h^[3g^[3J")
    assert copy.frame().grid[3].runs == (Run(0, 1, Style(fg=1)),)
    assert (terminal.frame(), terminal.modes, above(terminal)) == before
    feed(terminal, "m\tb")
    assert terminal.cursor == (9, 3)


@pytest.mark.parametrize(
    ("start", "endless"),
    [
        *[("^]0;", "x"), ("^P", "x"), ("^[", "1;"), ("^", " ")],
        *[("e", "\u0301"), ("", "y\r\n"), ("^[?7l", "世")],
    ],
)
def test_memory_is_bounded(start, endless):
    terminal = after(start, scrollback=100)
    feed(terminal, endless)
    tracemalloc.start()
    for extra in range(20):
        feed(terminal, endless * (5000 + extra))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 90_000


def test_a_huge_repeat_ends_where_it_should():
    assert after("ab^[65535b").frame() == after("ab" + "b" * 65535).frame()


@pytest.mark.parametrize("arguments", [{"cols": 0}, {"rows": 10**6}, {"theme": "sepia"}])
def test_bad_arguments(arguments):
    with pytest.raises(TextmcpError, match="TX101"):
        Terminal(**arguments)


def test_only_the_emulator_loads_pyte():
    modules = "textmcp.core.frame, textmcp.terminal.input.decoder, textmcp.terminal.palette"
    code = f"import sys, {modules}; assert not {{'pyte', 'wcwidth', 'regex'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
