"""On a board, each column has a cursor, and only a border tells which column has the focus."""

import sys
from itertools import zip_longest

import pytest

from tests.analysis.test_highlight import screen, sgr, texts

WIDTH = 17
TITLES = ["To do", "Doing", "Done"]
CARDS = [["sow beans", "weed beds", "net figs"], ["prune pear"], ["pick plums", "mend gate"]]

# Each style of board has the focused column's border and colour, and those of the others.
BORDERS = {
    "hidden": (("╭─╮│╰╯", "38;5;62"), (" " * 6, 0)),
    "plain and hidden": (("┌─┐│└┘", 0), (" " * 6, 0)),
    "ASCII and hidden": (("+-+|++", 0), (" " * 6, 0)),
    "coloured": (("┌─┐│└┘", 33), ("┌─┐│└┘", 0)),
    "another colour": (("╭─╮│╰╯", 35), ("╭─╮│╰╯", 34)),
    "heavy": (("┏━┓┃┗┛", 0), ("┌─┐│└┘", 0)),
    "double": (("╔═╗║╚╝", 0), ("┌─┐│└┘", 90)),
}
# Each cursor is a way to draw a card, which is otherwise indented by two.
CURSORS = {
    "side bar": lambda card: sgr(35, "│") + " " + sgr(95, card.ljust(WIDTH - 2)),
    "pointer": lambda card: f"> {card}".ljust(WIDTH),
    "inverse": lambda card: sgr(7, f"  {card}".ljust(WIDTH)),
    "colour": lambda card: sgr(36, f"  {card}".ljust(WIDTH)),
}
HEADINGS = {
    "badge": lambda title: ["  " + sgr(44, f" {title:5} ") + " " * (WIDTH - 9), " " * WIDTH],
    "bold": lambda title: [sgr(1, title.ljust(WIDTH))],
}


def board(
    focus,
    cursors,
    border="hidden",
    cursor="side bar",
    heading="badge",
    cards=CARDS,
    top=0,
    foot="? help  q quit",
):
    def column(n):
        (nw, rule, ne, side, sw, se), colour = BORDERS[border][n != focus]
        rows = HEADINGS[heading](TITLES[n])
        for at, card in zip_longest(range(4), cards[n], fillvalue=""):
            rows.append(
                CURSORS[cursor](card) if card and at == cursors[n] else f"  {card:{WIDTH - 2}}"
            )
        inside = [sgr(colour, side) + row + sgr(colour, side) for row in rows]
        return [sgr(colour, nw + rule * WIDTH + ne), *inside, sgr(colour, sw + rule * WIDTH + se)]

    lines = ["".join(parts) for parts in zip(*map(column, range(3)), strict=True)]
    return screen([*lines[top:], "", foot])


def cards_named(frames):
    """Return the highlights of each frame, without their pointers."""
    found = (texts(*frames[:count]) for count in range(1, len(frames) + 1))
    return [[text.lstrip(">│ ") for text in each] for each in found]


# Each stop is the focused column, and the card that each column's cursor is on.
TOUR = [
    (0, "000"),
    (1, "000"),
    (0, "000"),
    (0, "100"),
    (1, "100"),
    (2, "100"),
    (2, "101"),
    (0, "101"),
]


def tour(**style):
    frames = [board(focus, [*map(int, at)], **style) for focus, at in TOUR]
    return cards_named(frames), [[CARDS[focus][int(at[focus])]] for focus, at in TOUR]


@pytest.mark.parametrize("heading", HEADINGS)
@pytest.mark.parametrize("cursor", CURSORS)
@pytest.mark.parametrize("border", BORDERS)
def test_the_cursor_of_the_focused_column_is_named(border, cursor, heading):
    found, expected = tour(border=border, cursor=cursor, heading=heading)
    assert found == expected


@pytest.mark.parametrize("cursor", CURSORS)
@pytest.mark.parametrize("border", ["hidden", "coloured"])
def test_a_board_that_opens_on_its_middle_column(border, cursor):
    cards = [CARDS[1], CARDS[0], CARDS[2]]
    frames = [board(focus, [0, 1, 0], border, cursor, cards=cards) for focus in (1, 0, 1)]
    assert cards_named(frames) == [["weed beds"], ["prune pear"], ["weed beds"]]


def test_a_key_for_help_is_no_question_that_ends_the_list_above_it():
    assert texts(screen(["> sow beans", "  net figs", "", "? toggle help"])) == ["> sow beans"]


def test_buttons_below_a_board_are_named_until_they_have_gone():
    yes, no = f"{sgr(42, '[ Yes ]')}  [ No ]", f"[ Yes ]  {sgr(42, '[ No ]')}"
    frames = [board(0, [0, 0, 0], foot=foot) for foot in ("", yes, no, "")]
    assert cards_named(frames) == [["sow beans"], ["[ Yes ]"], ["[ No ]"], ["sow beans"]]


def test_a_board_whose_top_is_off_the_screen():
    found, expected = tour(top=1)
    assert found == expected


@pytest.mark.parametrize("cursor", CURSORS)
def test_a_column_that_has_lost_its_last_card_has_no_highlight(cursor):
    moved = [CARDS[0], [], [*CARDS[1], *CARDS[2]]]
    stops = [(0, CARDS), (1, CARDS), (1, moved), (2, moved)]
    frames = [board(focus, [0, 0, 0], cursor=cursor, cards=cards) for focus, cards in stops]
    assert cards_named(frames) == [["sow beans"], ["prune pear"], [], ["prune pear"]]


def test_a_cursor_that_has_moved_outside_the_border_stays_named():
    frames = [board(0, [0, 0, at], cursor="inverse") for at in (0, 1)]
    frames.append(board(0, [0, 0, 1], cursor="inverse", cards=[CARDS[0], [], CARDS[2]]))
    assert cards_named(frames) == [["sow beans"], ["mend gate"], ["mend gate"]]


CURSES_BOARD = f"""
import curses

def main(screen):
    curses.curs_set(0)
    focus, cursors = 0, [0, 0, 0]
    while True:
        for n, cards in enumerate({CARDS}):
            column = screen.derwin(10, 30, 1, 5 + 30 * n)
            column.erase()
            if n == focus:
                column.box()
            for at, card in enumerate(cards):
                column.addstr(1 + at, 2, card.ljust(26), curses.A_REVERSE * (at == cursors[n]))
        screen.touchwin()
        key = screen.getkey()
        focus += (key == "KEY_RIGHT") - (key == "KEY_LEFT")
        cursors[focus] += key == "KEY_DOWN"

curses.wrapper(main)
"""


def test_a_live_board(launch):
    app = launch([sys.executable, "-c", CURSES_BOARD])
    assert '"sow beans"\n' in app.wait_for("mend gate").text
    moves = {"down": "weed beds", "right": "prune pear", "right down": "mend gate"}
    for keys, card in [*moves.items(), ("left", "prune pear"), ("left", "weed beds")]:
        assert f'×1] "{card}"\n' in app.press(keys).text
