"""Tests the page of one session, in real browsers."""

import pytest

from tests.export.browsers import SIDEWAYS, UPRIGHT
from tests.export.journals import Script, shop
from tests.export.pages import expect_step, in_one_browser, marked, screen_text
from textmcp.core.step import Status

HOSTILE = "</script><!--<img src=x onerror=alert(1)>\ud800"
URL = "https://example.com/" + "abcdefghi " * 9 + "end"
LONG_ENTRY = "\n".join(f"detail {number}" for number in range(44))
TRACEBACK = [
    "Traceback (most recent call last):",
    *(f'  File "shop.py", line {number}' for number in range(32)),
    "KeyError: 'pears'",
]


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    """Write a session with a missed click, a passing warning, and a crash that scrolls."""
    path = tmp_path_factory.mktemp("viewer") / "crash.db"
    with Script(path, 80, 24, ["{bin}/python", "{root}/shop.py"], clock="now", seed=0) as script:
        script.step("launch", f"Orchard\r\n{URL}\r\n", logs=[("info", LONG_ENTRY)])
        script.step("find", arguments={"text": "READY"})
        script.step("click", error="TX005 nothing to click")
        script.output("WARNING: low on pears", after=100)
        script.output("\r\x1b[K", after=2000)
        logs = [("info", f"tick {number}") for number in range(300)] + [("info", "db ready")]
        script.step("press", "all ready\r\n", {"keys": "a"}, after=60_000, logs=logs)
        entry = "\n".join([f"exited 1: {TRACEBACK[-1]}", *TRACEBACK])
        crashed = {"status": Status("exited", "1"), "new_errors": (entry,)}
        script.step("press", "\r\n".join(TRACEBACK), {"keys": "x"}, **crashed)
        script.step("end", status=Status("exited", "1"))
    return path


def test_it_opens_on_the_crash_and_keys_go_to_what_has_the_focus(view, crash):
    page = view(crash)
    expect_step(page, 4)
    assert page.text("h1") == "python shop.py crashed, exited 1 KeyError: 'pears'"
    assert page.text("#totals").startswith("clock stopped at now · seed 0 · 6 steps")
    assert screen_text(page).split("\n") == TRACEBACK[10:]
    assert marked(page, "changed") == []
    page.press("s", "Home")
    page.expect_in_sight(".above .row")
    assert page.run("$('.above').textContent").split("\n")[3:-1] == TRACEBACK[:10]
    expect_step(page, 4)

    page.run("$('#logs-tab').focus()")
    page.press(" ", *["Tab"] * 4)
    page.expect("document.activeElement.id", "logs")
    page.expect("getComputedStyle(document.activeElement).outlineStyle", "solid")
    page.run("$('#logs').scrollTop = 0")
    page.press("Down", "PageDown")
    page.expect("$('#logs').scrollTop > 100")
    expect_step(page, 4)
    page.expect("$('#play').ariaPressed", "false")


def test_keys_clicks_and_links_move_between_steps(view, tmp_path):
    page = view(shop(tmp_path / "a.db"), "#step=1", opening=3)
    expect_step(page, 1)
    assert marked(page, "changed") == [[0, 1, 1], [0, 2, 1]]
    page.expect("getComputedStyle($('.row .bold')).color", "rgb(13, 188, 121)")
    page.press("b")
    assert "> apples" in screen_text(page)
    page.press("b")
    for key, step in [("End", 5), ("Left", 4), ("Home", 0), ("Up", 0), ("e", 4)]:
        page.press(key)
        expect_step(page, step)
    page.click(".step.remark")
    page.expect("location.hash", "#step=2")
    page.run("history.back()")
    expect_step(page, 4)
    page.run("location.hash = 'step=99'")
    page.expect_texts("#notices p", "This session has no step 99. Its steps are 0 to 5.")
    expect_step(page, 3)
    page.press("t")
    page.expect("getComputedStyle(document.body).backgroundColor", "rgb(27, 29, 34)")


def test_it_plays_what_passed_between_steps(view, crash):
    page = view(crash, "#step=2")
    page.click(".passing button")
    assert page.text(".passing button").endswith("for 2.0 sWARNING: low on pears")
    assert "WARNING" in screen_text(page)
    page.expect("location.hash.startsWith('#step=2&screen=')")
    page.press("Left")
    page.run("""(window.pauser = new MutationObserver(() => {
        if ($(".frame").textContent.includes("WARNING")) $("#play[aria-pressed=true]")?.click();
    })).observe($(".frame"), {childList: true})""")
    page.press(" ")
    page.expect("$('#play').ariaPressed", "false")
    assert "WARNING" in screen_text(page)
    page.run("pauser.disconnect()")
    paced = page.run("+$('#scrubber').max")
    page.press("p")
    assert page.run("+$('#scrubber').max") - paced == pytest.approx(58_000, abs=500)
    page.click("#scrubber", across=0.5)
    assert page.text("#time").startswith("0:3") and page.text(".label").startswith("after step 2")
    page.press("p")
    page.run("$('#speed').value = 16")
    page.click("#play")
    expect_step(page, 5)
    page.expect("$('#play').ariaPressed", "false")


@in_one_browser
def test_search_tells_apart_where_a_text_is(view, crash):
    page = view(crash, "#step=0")
    page.press("/")
    page.insert("Ready")
    page.expect_texts(".hit .badge", "screen", "scrollback", "log", "call")
    assert marked(page, "match") == [[4, 3, 5]]
    page.press("Enter", "Enter")
    assert marked(page, "match") == marked(page, "chosen") == [[4, -11, 5]]
    page.expect_in_sight(".marks .match")
    page.press("Enter")
    page.expect_in_sight("#logs mark")
    page.run("history.back()")
    page.expect("location.hash", "#step=4&show=scrollback&find=Ready&hit=2")
    page.expect_in_sight(".marks .chosen")
    page.press("Escape")
    expect_step(page, 0)
    page.press("/")
    page.insert("low on")
    page.expect_texts(".hit .badge", "between steps")
    page.press("Control+a")
    page.insert("i abcdefghi end")
    assert marked(page, "match") == [[18, 2, 15]]


def test_copying_is_whole(view, crash):
    page = view(crash, "#step=0")
    row = ".frame .row:nth-child({})".format
    page.drag(page.point(row(2), across=0.002), page.point(row(3), across=0.9))
    page.press("Control+c")
    assert page.pasted().rstrip("\n") == URL
    page.click("#logs-tab")
    x, y = page.point(".log .message", across=0.001, down=0.01)
    page.drag((x, y), (x + 30, y))
    page.run("$('.log:nth-child(2)').scrollIntoView({block: 'end'})")
    page.drag(page.point(".log .message", across=0.9, down=0.99), holding="Shift")
    page.run("$('#logs').scrollTo(0, 1e6)")
    page.expect("$$('#logs .chunk').at(-1).matches('.drawn')")
    page.press("Control+c")
    assert page.pasted().strip() == LONG_ENTRY


def test_a_phone_gives_the_screen_its_room_and_all_of_it_can_be_reached(view, tmp_path):
    with Script(tmp_path / "a.db", 200, 60) as script:
        script.step("launch", "\x1b[?25ltop")
        script.step("press", "\x1b[60;195Hcorner")
    page = view(script.path, size=UPRIGHT)
    for width, height in (SIDEWAYS, UPRIGHT):
        page.resize((width, height))
        page.expect("(pane => pane.scrollWidth <= pane.clientWidth)($('.pane'))")
        page.expect("(pane => pane.scrollHeight <= pane.clientHeight)($('.pane'))")
        pane = page.box(".pane")
        assert pane["width"] * pane["height"] > 0.6 * width * height
        assert page.run("document.body.scrollWidth") == width
    page.tap("#fit")
    page.tap("#sidebar-tab")
    page.tap(".step:nth-child(2)")
    expect_step(page, 1)
    page.expect_in_sight(".marks .changed")
    page.tap("#sidebar-tab")
    page.expect("$('#steps').checkVisibility()", False)
    page.tap("#scrubber", across=0.3)
    expect_step(page, 0)


def test_the_grid_is_exact_and_emoji_stay_in_their_cells(view, tmp_path):
    emoji = ["⚠️", "👍🏽", "🇩🇪"]
    with Script(tmp_path / "a.db", 60, 8) as script:
        rows = ["i" * 50, "日本語한" * 5 + "😀é✓", "שלום" * 12, *emoji, "─" * 50]
        ends = "".join(f"{row}\x1b[51G\x1b[1mX\x1b[m\r\n" for row in rows)
        script.step("launch", f"\x1b[?25l{ends}")
    page = view(script.path)
    grid, picture = page.box("canvas"), page.picture()
    cell = grid["width"] / 60
    lefts = page.run("$$('.row .bold').map(node => node.getBoundingClientRect().x)")
    assert lefts == pytest.approx([grid["x"] + 50 * cell] * len(rows), abs=1)

    def cells(left, right, y):
        box = (left * cell, 2 * y * cell, right * cell, 2 * (y + 1) * cell)
        return picture.crop([round(at + grid["xy"[axis % 2]]) for axis, at in enumerate(box)])

    for y, text in enumerate(emoji, 3):
        glyph = f".row:nth-child({y + 1}) .glyph"
        page.expect_texts(glyph, text)
        width = page.box(glyph)["width"] / cell
        assert cells(0, width, y).convert("HSV").getextrema()[1][1] > 80, "it has no colour"
        assert len(cells(width + 0.1, width + 2, y).getcolors()) == 1, "it spills"
    line = cells(0.1, 49, 6).convert("L")
    across = [line.crop((0, y, line.width, y + 1)) for y in range(line.height)]
    assert any(pixels.getextrema()[0] > 200 for pixels in across), "the drawn line has gaps"


@in_one_browser
def test_a_journals_text_stays_text(view, tmp_path):
    shown = HOSTILE[:-1]
    with Script(tmp_path / "a.db", 80, command=[HOSTILE], meta={"versions": HOSTILE}) as script:
        script.output("\x1b[8mswordfish\x1b[m" + "\r\n" * 6 + "\x1b[H")
        output = f"\x1b]0;{shown}\x07{shown}\x1b[8mswordfish\x1b[m\r\nError: {shown}"
        arguments = {HOSTILE: HOSTILE, "x": float("nan")}
        fields = {"error": HOSTILE, "status": Status("killed", HOSTILE)}
        script.step(HOSTILE, output, arguments, logs=[(HOSTILE, HOSTILE)], **fields)
    page = view(script.path)
    page.press("/", "<", "i")
    for place in (".command", "#crash", ".row", ".title", "#details .error", ".hit"):
        assert shown[-25:] in page.text(place)
    page.expect_texts("img")
    assert "swordfish" not in (tmp_path / "report.html").read_text()


@in_one_browser
def test_a_step_without_a_call_is_listed_by_what_it_shows(view, tmp_path):
    with Script(tmp_path / "a.db", command=["{bin}/make", "all of it"]) as script:
        script.step("launch", "building")
        script.step("output", "\r\n  3 warnings")
    view(script.path).expect_texts(".step .summary", "make 'all of it'", "3 warnings")


@in_one_browser
def test_a_journal_without_steps(view, tmp_path):
    with Script(tmp_path / "a.db") as script:
        pass
    page = view(script.path)
    page.press("Right", "End", " ", "e", ".", "b", "s", "/", "a")
    page.expect_texts(".note", "no steps")


def test_a_long_session_is_drawn_only_near_the_view(view, tmp_path):
    with Script(tmp_path / "a.db") as script:
        for number in range(1000):
            script.step("press", f"\r\nline {number};", {"keys": "enter"})
    page = view(script.path, "#step=777")
    page.expect_in_sight(".step[aria-selected=true]")
    page.expect_texts(".note", "scrolled 1, 8 cells changed")
    assert marked(page, "changed") == [[0, 5, 9]]
    page.press("s")
    assert page.run("$$('.step').length") <= 300 and page.run("$$('.row').length") <= 300
    page.run("getSelection().selectAllChildren($('.content'))")
    page.press("Control+c")
    assert page.pasted().split("\n")[1:-1] == [f"line {number};" for number in range(778)]
