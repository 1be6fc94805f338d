import pytest

from textmcp.render.compact import compact_lines


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("│ name   │ size │▇▇", "name @11 size"),
        ("╭─ Orders ──╮▊▔▔▎", "Orders"),
        ("|  a | b   |", "a | b"),
        ("ls -l --all | wc == 3", "ls -l --all | wc == 3"),
        ("  梨   🍐  é", "梨 @7 🍐 @11 é"),
    ],
)
def test_only_the_words_are_kept(line, words):
    assert compact_lines([(3, "+----+---+"), (4, ""), (5, line), (6, "└──┘")]) == f"5| {words}"


def test_the_columns_of_a_board_stay_apart():
    rows = [
        "╭────────────╮",
        "│ │ buy milk │  │ write code  │ stay cool",
        "│   eat figs │                  sleep well",
        "│            │    read mail",
    ]
    assert compact_lines(enumerate(rows)).splitlines() == [
        "1| buy milk @18 write code @32 stay cool",
        "2| eat figs @32 sleep well",
        "3| @18 read mail",
    ]


def test_columns_count_from_the_left_of_the_screen():
    assert compact_lines([(0, "fig   pear")], left=20) == "0| fig @26 pear"


def test_rows_keep_their_numbers_in_a_region_and_above_the_screen(launch):
    app = launch(["sh", "-c", "seq 10 15; read x"], rows=4)
    above = app.read_frame(view="compact", scrollback=1).text
    assert above.endswith("\n\n-1| 12\n0| 13\n1| 14\n2| 15")
    assert app.read_frame(view="compact", region=(1, 1, 5, 1)).text.endswith("\n\n1| 4")


def test_a_regions_columns_are_those_of_the_screen(launch):
    app = launch(["sh", "-c", "echo 'plum  fig   pear'; read x"])
    reply = app.read_frame(view="compact", region={"x": 6, "y": 0, "width": 20, "height": 1})
    assert reply.text.endswith("0| fig @12 pear")


def test_a_region_does_not_shift_the_scrollback(launch):
    app = launch(["sh", "-c", "for n in 1 2 3 4; do echo $n'   fig'; done; read x"], rows=4)
    reply = app.read_frame(view="compact", region=(2, 0, 9, 1), scrollback=1)
    assert reply.text.endswith("-1| 1 @4 fig\n0| fig")
