"""Tests where the viewer takes its reader, and where it leaves them alone, in real browsers."""

import json

import pytest

from tests.export.browsers import DESKTOP, UPRIGHT
from tests.export.journals import Script, shop
from tests.export.pages import expect_step, in_one_browser, marked, screen_text, scroll_of
from textmcp.export.cast_import import import_cast

WATCH_SCREENS = """(window.seen = [], new MutationObserver(() => {
    seen.push($(".frame .text").textContent.trim());
}).observe($(".frame"), {childList: true}))"""


def imported(folder, *outputs):
    """Import a cast of these pairs of a time in seconds and some output."""
    lines = [{"version": 2, "width": 40, "height": 6}, *([at, "o", text] for at, text in outputs)]
    (folder / "a.cast").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    import_cast(folder / "a.cast", folder / "a.db")
    return folder / "a.db"


@in_one_browser
@pytest.mark.parametrize(
    ("ending", "fragment"),
    [([], ""), ([], "#step=1"), ([(0.7, "\r\x1b[K")], "")],
    ids=["one burst", "reloaded", "cleared at the end"],
)
def test_the_first_press_of_play_plays_a_cast_from_its_start(view, tmp_path, ending, fragment):
    page = view(imported(tmp_path, (0.1, "a"), (0.2, "b"), (0.3, "c"), *ending), fragment)
    assert screen_text(page) == "abc"
    page.run(WATCH_SCREENS)
    page.click("#play")
    page.expect("seen[0]", "")
    page.expect("seen.includes('abc')")


@in_one_browser
def test_before_ends_with_any_move_and_is_in_the_link(view, tmp_path):
    page = view(shop(tmp_path / "a.db"), "#step=1&show=before")
    page.expect("$('#before').ariaPressed", "true")
    assert "> apples" in screen_text(page)
    page.press("b")
    for control in ("#next", "#next-failure", ".step.remark", "#scrubber", "#play"):
        page.press("b")
        page.expect("location.hash.endsWith('&show=before')")
        page.click(control)
        page.expect("$('#before').ariaPressed", "false")
    page.press("Home", " ", "b")
    page.expect("[$('#play').ariaPressed, $('#before').ariaPressed]", ["false", "true"])


@pytest.fixture(scope="module")
def wall(tmp_path_factory):
    """Write a session that is larger than any window, and changes in two of its corners."""
    with Script(tmp_path_factory.mktemp("wall") / "a.db", 200, 60) as script:
        rows = (f"row {number} " + "brick " * 30 for number in range(160))
        script.step("launch", "\x1b[?25l" + "\r\n".join(rows))
        script.step("press", "\x1b[Hone")
        script.step("read_frame")
        script.step("press", "\x1b[Htwo\x1b[58;190Htwo")
        script.step("press", "\x1b[Hsix")
    return script.path


@pytest.mark.parametrize("size", [DESKTOP, UPRIGHT])
def test_a_redraw_keeps_the_readers_scroll_position(view, wall, size):
    page = view(wall, "#step=1", size)
    page.press("f")
    page.run("$('.pane').scrollTo(1e4, 1e4)")
    corner = scroll_of(page)
    for keys in ["c", "c", "b", "b", "ff", ["Right"], ["Right"]]:
        page.press(*keys)
        assert scroll_of(page) == corner, keys
    page.click("#logs-tab")
    page.resize((size[0], size[1] - 20))
    assert scroll_of(page) == corner
    page.run("$('#speed').value = 16, document.activeElement.blur()")
    page.press(" ")
    expect_step(page, 4)
    assert scroll_of(page) == corner
    page.press("Left", "Right")  # This step's only change is out of sight.
    page.expect_in_sight(".marks .changed")


def test_the_place_in_the_scrollback_outlasts_a_change_of_scale(view, wall):
    page = view(wall, "#step=1")
    page.press("s")
    height = "$('.frame .row').getBoundingClientRect().height"
    top_row = f"Math.round(($('.pane').scrollTop - $('.content').clientTop) / {height})"
    page.run(f"$('.pane').scrollTop = $('.content').clientTop + 30 * {height}")
    for key in "cff":
        page.press(key)
        page.expect(top_row, 30)


@pytest.mark.parametrize(
    "drawing",
    ["\x1b[?25l", "\x1b[60;200H", "\x1b[?25l\x1b[H┌" + "─" * 198 + "┐"],
    ids=["no cursor", "parked cursor", "border"],
)
@in_one_browser
def test_a_phone_shows_text_at_full_size_and_not_a_blank_corner(view, tmp_path, drawing):
    with Script(tmp_path / "a.db", 200, 60) as script:
        script.step("launch", f"\x1b[45;90H\x1b[1mWelcome aboard\x1b[m{drawing}")
        script.step("press", "\x1b[45H\x1b[2K\x1b[55;150H\x1b[1mGoodbye")
    page = view(script.path, size=UPRIGHT)
    page.tap("#fit")
    page.expect_in_sight(".row .bold")
    page.tap("#next")
    page.expect_texts(".row .bold", "Goodbye")
    page.expect_in_sight(".row .bold")


@in_one_browser
def test_a_line_is_one_hit_while_it_is_typed_or_ticks(view, tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.step("launch", "\r\n" * 5 + "$ ")
        for key in [*"git comn", "\b \b", *"mit"]:
            script.step("press", key)
        script.output("\r\n")
        for percent in (10, 55, 100):
            script.output(f"\rgit: packing {percent}%", after=100)
        script.step("wait_for")
        for text in ("git: no remote", "git: 1 ahead", "git: 2 ahead"):
            script.step("press", f"\x1b[H\x1b[K{text}")
        for preview in ("red", "blue"):
            script.step("press", f"\x1b[2H\x1b[K.gitignore │ {preview}")
    page = view(script.path)
    page.press("/")
    page.insert("git")
    typed = ["$ git commit", "git: packing 100%"]
    replaced = ["git: no remote", "git: 1 ahead", "git: 2 ahead"]
    page.expect_texts(".hit .summary", *typed, *replaced, ".gitignore │ red")
    expect_step(page, 12)


@in_one_browser
def test_enter_begins_at_the_first_hit(view, tmp_path):
    page = view(shop(tmp_path / "a.db"), size=UPRIGHT)
    page.press("/", *"Key")
    entries = page.run("history.length")
    page.insert("Error")
    assert page.run("history.length") == entries, "typing adds no steps for Back"
    page.expect_texts(".hit .badge", "log", "error")
    page.press("Enter")
    page.expect_texts(".hit[aria-selected=true] .badge", "log")
    page.expect_in_sight("#logs mark")
    page.press("/", "Control+a")
    page.insert("KeyErr")
    page.press("Shift+Enter")
    page.expect_texts(".hit[aria-selected=true] .badge", "error")


@pytest.mark.parametrize("size", [DESKTOP, UPRIGHT])
def test_a_link_to_a_hit_in_the_scrollback_shows_it(view, tmp_path, size):
    sought = "<img src=x> & #1"
    with Script(tmp_path / "a.db") as script:
        script.step(
            "launch", f"{sought} a" + "\r\nmore" * 150 + f"\r\n{sought} b" + "\r\nmore" * 150
        )
    page = view(script.path)
    page.press("/")
    page.insert(sought)
    page.press("Enter", "Enter")
    page.expect("location.hash.endsWith('&hit=2')")
    link, chosen = page.run("location.hash"), marked(page, "chosen")
    page.open("about:blank")
    page = view(script.path, link, size)
    page.expect_in_sight(".marks .chosen")
    assert marked(page, "chosen") == chosen
    assert page.run("$('#search').value") == sought
    page.expect_texts("img")
    place = scroll_of(page)
    page.run("$('#search').value = '', $('#search').dispatchEvent(new Event('input'))")
    assert scroll_of(page) == place, "emptying the field stays at the match"
    page.run("location.hash = 'step=0&find=more&hit=length'")
    page.expect_texts("#notices p", "This session has no such match.")
