import pytest

from textmcp import Terminal
from textmcp.compare.masks import Masks
from textmcp.core.step import Place, Step
from textmcp.testing.step_checker import compare_steps


def step(output, **fields):
    terminal = Terminal(30, 4)
    terminal.feed(output.encode())
    return Step(1, "press", {}, 0, 0, frame=terminal.frame(), **fields)


def differences(old, new, *patterns):
    return compare_steps(step(old), step(new), Masks(patterns)).messages


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pid 7 running", "pid 12345 running"),
        ("│ pid 7 running     │", "│ pid 12345 running │"),
        ("┌ pid 7 ────────┐", "┌ pid 12345 ────┐"),
        ("pid 7 \x1b[1mrunning", "pid 12345 \x1b[1mrunning"),
        ("a line that wraps at pid 7 and goes on", "a line that wraps at pid 12345 and goes on"),
    ],
)
def test_a_masked_value_may_change_its_length(old, new):
    assert differences(old, new, r"(?<=pid )\d+") == ()


@pytest.mark.parametrize(
    "new",
    [
        "pid 8 stopped",
        "pid 12345 stopped",
        "pid ? running",
        "pid 12 \x1b[1mrunning",
        "pod 7 running",
    ],
)
def test_a_change_next_to_a_mask_still_fails(new):
    assert differences("pid 7 running", new, r"(?<=pid )\d+")


def test_redacted_cells_are_not_compared():
    assert differences("key ✱✱✱✱ ok", "key abcd ok") == ()
    assert differences("key ✱✱✱✱ ok", "key ✱✱✱✱✱✱ ok") == ()
    assert differences("key ✱✱✱✱ ok", "key abcd no") == ("text: row 0",)


def test_a_style_that_cannot_be_seen_is_no_difference():
    assert differences("a b", "a\x1b[1;31m \x1b[mb") == ()
    assert differences("a b", "a\x1b[41m \x1b[mb") == ("1 cell of row 0: plain → on red at 1,0",)


def test_routes_and_fetch_results():
    def fetched(body, date, route="/"):
        result = f"200 OK\ndate: {date}\ncontent-type: text/plain\n\n{body}"
        return Step(1, "fetch", {}, 0, 0, result=result, frame=step("").frame, place=Place(route))

    assert compare_steps(fetched("a", 1), fetched("a", 2), Masks()).messages == ()
    assert compare_steps(fetched("a", 1), fetched("b", 1, "/x"), Masks()).messages == (
        'fetch body: "a" → "b"',
        'route: "/" → "/x"',
    )


def test_changes_of_style_are_grouped():
    old, new = (f"\x1b[{n}mShop \x1b[1mtoday\x1b[m\r\n\x1b[{n + 10}mab\r\ncd" for n in (34, 31))
    assert differences(old, new) == (
        "9 cells of Shop today: blue → red at 0,0",
        "4 cells of rows 1-2: on blue → on red at 0,1",
    )


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["pid 12345 up", "key abcd"], []),
        (
            ["pid 8     down", "key abcd"],
            ['scrolled off, line 1: "pid 7     up" → "pid 8     down"'],
        ),
        (
            ["pid 7 up"],
            ['scrolled off, line 2: "key ✱✱✱✱" → none', "scrolled off: 2 new lines → 1"],
        ),
    ],
)
def test_masks_and_secrets_hold_for_lines_that_scrolled_off(lines, words):
    old, new = (step("", lines_above=each) for each in (["pid 7     up", "key ✱✱✱✱"], lines))
    assert list(compare_steps(old, new, Masks((r"(?<=pid )\d+",))).messages) == words
