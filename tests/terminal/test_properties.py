import random
from itertools import pairwise, product
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from textmcp.core.frame import Row
from textmcp.core.widths import Widths
from textmcp.terminal.emulator import Terminal

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)

TEXT = ["a", "bc ", "0123456789", "世", "世界x", "e\u0301", "\u0301", "─", "🍐", "世\u200d", " "]
TEXT += ["🇩🇪", "🇩", "❤", "❤️", "\ufe0f", "🏽", "👨\u200d", "👩", "क्", "कि"]
SGR = ["\x1b[m", "\x1b[0;7m", "\x1b[31m", "\x1b[42m", "\x1b[49m"]
CONTROLS = [*"\r\n\b\t\x0b\x0e\x0f\a\x18\x00", "\r\n"]
ESCAPES = [*"DEHMNZ6789=c\\[]P_", "(0", ")0", "*0", "(B", "#8", "]2;", "k", "]11;?", "P$qm", ""]
MODES = ["4", "20", *(f"?{mode}" for mode in (6, 7, 45, 47, 69, 69, 1047, 1048, 1049, 2004, 2027))]
FINALS = [*"@ABCDEFGHIJKLMPSTXZ`abdefgmnrrsstu", " @", " A", "!p", '"q', "$v", "$z", "'}", "'~"]


def token(rng):
    parameters = ";".join(rng.choices(["", *"01234589", "42", "99999"], k=rng.choice([0, 1, 2, 7])))
    private = rng.choice(["", "", "", "", "", "", *"?<=>"])
    return rng.choice(
        [
            *rng.choices(TEXT, k=4),
            *rng.choices(CONTROLS, k=2),
            rng.choice(SGR),
            "\x1b" + rng.choice(ESCAPES),
            f"\x1b[{rng.choice(MODES)}{rng.choice('hhl')}",
            *[f"\x1b[{private}{parameters}{rng.choice([*FINALS, '$x'])}"] * 3,
        ]
    )


def noise(rng, count):
    return "".join(token(rng) for _ in range(count)).encode()


def log(rng):
    sequences = [*SGR, "\x1b[K", "\x1b[2K", "\x1b(B", "\x1b]8;;link\x1b\\"]
    pieces = [*TEXT, *sequences, *"\r\t\b\n\x0f", *["\r\n"] * 10]
    return "".join(rng.choices(pieces, k=150)).encode()


def picture(rng):
    colours = ["38;2;{};{};{}", "0m\x1b[1;48:2::{}:{}:{}", "48;5;{}m\x1b[38;5;{}", "18;5;{}"]
    cell = f"\x1b[{rng.choice(colours)}m{rng.choice(['▀', '  ', 'q'])}"
    values = [*range(256), rng.choice([0, 256, "07"])]
    rows = ("".join(cell.format(*rng.choices(values, k=3)) for _ in range(20)) for _ in range(3))
    return b"".join(row.encode() + noise(rng, 1) for row in rows)


def new_terminal(rng):
    size, widths = (rng.randint(2, 12), rng.randint(1, 5)), rng.choice(get_args(Widths))
    return Terminal(*size, scrollback=rng.choice([0, 7, 500]), widths=widths)


def state(terminal):
    above = terminal.scrolled, terminal.scrollback(999)
    return terminal.frame(), terminal.fresh(), above, terminal.modes


def feed_in_pieces(terminal, data, rng):
    cuts = sorted(rng.sample(range(len(data)), len(data) // rng.choice([1, 3, 9])))
    replies = b""
    for start, end in pairwise([0, *cuts, len(data)]):
        replies += terminal.feed(data[start:end])
        terminal.frame()
    return replies


def check_grid(terminal):
    frame = terminal.frame()
    x, y = frame.cursor
    assert 0 <= x < frame.cols and 0 <= y < frame.rows == terminal.rows
    for row in frame.grid + terminal.scrollback(20):
        assert row.column() <= frame.cols
        assert Row.from_cells(row.cells(frame.cols), row.styles(frame.cols), row.wrapped) == row
    # No public call shows the cells as they were drawn, which measuring a row must give back.
    for row, line in zip(frame.grid, terminal._screen.buffer.lines, strict=True):
        assert row.cells(frame.cols) == line.cells + [" "] * (frame.cols - len(line.cells))


def check_any_chunking(rng, outputs):
    whole = new_terminal(rng)
    pieces = whole.copy()
    for data in outputs:
        assert whole.feed(data) == feed_in_pieces(pieces, data, rng)
        assert state(whole) == state(pieces)
        check_grid(whole)
        size = rng.choice([(whole.cols, whole.rows), (rng.randint(2, 12), rng.randint(1, 5))])
        for terminal in (whole, pieces):
            terminal.resize(*size)
            terminal.mark()
        check_grid(whole)


seeds = st.integers().map(random.Random)


@quick
@given(seeds, st.lists(st.binary(), max_size=3))
def test_any_bytes_in_any_chunking(rng, outputs):
    check_any_chunking(rng, outputs)


@quick
@given(seeds)
def test_any_sequences_in_any_chunking(rng):
    check_any_chunking(rng, [noise(rng, 30) for _ in range(3)])


@settings(quick, max_examples=100)
@given(seeds)
def test_a_skipped_flood_leaves_what_drawing_it_would(rng):
    check_any_chunking(rng, [noise(rng, 8), log(rng), noise(rng, 2), log(rng)])


@settings(quick, max_examples=25)
@given(seeds)
def test_a_picture_read_in_bulk_leaves_what_reading_each_cell_would(rng):
    check_any_chunking(rng, [noise(rng, 8), picture(rng)])


def test_no_control_sequence_raises():
    terminal = Terminal(10, 4)
    parameters = ["", "0", "2;3", ";" * 40, "99999;" * 8, "1:2", "38:2", "38;5:1", "4;2;1;1;1;9;9"]
    for parts in product(["", *"?<=>"], parameters, ["", *" !\"$'"], map(chr, range(64, 127))):
        terminal.feed(f"世\x1b[{''.join(parts)}".encode())
    check_grid(terminal)


def paragraphs(terminal):
    rows = terminal.scrollback(9999) + terminal.frame().grid
    text = "".join(row.text + ("" if row.wrapped else "\n") for row in rows)
    return text.rstrip("\n")


@quick
@given(
    st.text("ab世\n", max_size=60),
    st.lists(st.tuples(st.integers(2, 20), st.integers(1, 8)), min_size=2, max_size=5),
)
def test_resizing_keeps_the_text_and_the_place_to_go_on_from(text, sizes):
    terminal = Terminal(*sizes[0])
    terminal.feed(text.replace("\n", "\r\n").encode())
    for size in sizes:
        terminal.resize(*size)
        check_grid(terminal)
        assert paragraphs(terminal) == text.rstrip("\n")
    terminal.feed(b"X")
    assert paragraphs(terminal) == text + "X"
