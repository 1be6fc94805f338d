"""The HTML viewer, in a real browser."""

import io
import re
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.export.journals import Script, frame_of, shop
from tests.support import require
from textmcp.export.html import write_comparison, write_viewer
from textmcp.journal.reader import Journal
from textmcp.replay.outcome import Outcome, Pair

HOSTILE = "</script><!--<img src=x onerror=alert(1)>\ud800"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=require("chromium"), args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all tests, with what went wrong in it: errors, and requests for anything else."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 700}), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))
    return page, faults


@pytest.fixture
def view(tab, tmp_path):
    """Opens a journal, or a list of outcomes."""
    page, faults = tab

    def view(subject, fragment="", **options):
        target = tmp_path / "report.html"
        if isinstance(subject, list):
            write_comparison(subject, target)
        else:
            with Journal(subject) as journal:
                write_viewer(journal, target, **options)
        page.goto(target.as_uri() + fragment)
        return page

    faults.clear()
    yield view
    assert not faults


def expect_step(page, number):
    expect(page.locator(".step[aria-selected=true] .number")).to_have_text(str(number))


def marked(page, kind):
    """The (x, y, width) of each mark on the screens."""
    place = "node => ['x', 'y', 'width'].map(name => +node.style.getPropertyValue(`--${name}`))"
    return page.locator(f".marks .{kind}").evaluate_all(f"nodes => nodes.map({place})")


def test_it_opens_at_the_first_error_and_shows_its_logs(view, tmp_path):
    page = view(shop(tmp_path / "a.db"))
    expect_step(page, 4)
    expect(page.locator("#details")).to_contain_text(re.compile("KeyError.*enter.*took 11 ms"))
    expect(page.locator(".row").last).to_have_text("out of stock")
    expect(page.get_by_text("out of stock")).to_have_css("color", "rgb(205, 49, 49)")
    page.get_by_role("tab", name="Logs (2)").click()
    expect(page.locator(".log.current")).to_contain_text(["Traceback", "KeyError: 'pears'"])
    page.get_by_text("moved").click()
    expect_step(page, 1)


def test_keys_clicks_the_scrubber_and_links_move_between_steps(view, tmp_path):
    page = view(shop(tmp_path / "a.db"), "#step=1", opening=3)
    expect_step(page, 1)
    assert marked(page, "changed") == [[0, 1, 1], [0, 2, 1]]
    page.keyboard.press("b")
    expect(page.locator(".row").nth(1)).to_have_text("> apples")
    page.keyboard.press("b")
    for key, step in [("End", 5), ("ArrowLeft", 4), ("Home", 0), ("ArrowUp", 0), ("e", 4)]:
        page.keyboard.press(key)
        expect_step(page, step)
    page.get_by_text("about to order").click()
    expect(page.locator(".note")).to_have_text("as of step 1")
    page.locator("#scrubber").fill("3")
    expect(page).to_have_url(re.compile("#step=3$"))
    page.evaluate("location.hash = 'step=0'")
    expect_step(page, 0)


def test_it_plays_to_the_end_and_stops(view, tmp_path):
    page = view(shop(tmp_path / "a.db"), opening=0)
    expect_step(page, 0)
    page.locator("#speed").select_option("16")
    page.locator("#play").click()
    expect_step(page, 5)
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


def test_search_finds_text_across_frames_and_wraps(view, tmp_path):
    with Script(tmp_path / "a.db", cols=10) as script:
        script.step("launch", "nothing\r\n")
        script.step("press", "日本 the Cafe\u0301 (1)")
        script.step("press", "\x1b[2J")
        script.step("type", arguments={"text": "café (1)"})
    page = view(script.path)
    page.keyboard.press("/")
    page.keyboard.insert_text("café (1")
    expect(page.locator(".step .number")).to_have_text(["1", "3"])
    assert marked(page, "match") == [[9, 1, 1], [0, 2, 6]]
    for step in (3, 1):
        page.keyboard.press("Enter")
        expect_step(page, step)
    page.keyboard.press("Escape")
    expect(page.locator(".step")).to_have_count(4)


def test_a_scroll_marks_only_the_new_row(view, tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.step("launch", "\r\n".join("abcdef"))
        script.step("press", "\r\nnew")
    page = view(script.path, "#step=1")
    expect(page.locator(".note")).to_have_text("scrolled 1, 3 cells changed")
    assert marked(page, "changed") == [[0, 5, 3]]


def test_the_grid_is_exact(view, tmp_path):
    with Script(tmp_path / "a.db", cols=120) as script:
        rows = ["i" * 100, "日本語한" * 12 + "😀é✓", "שלום" * 25, "─" * 100]
        script.step("launch", "\x1b[?25l" + "".join(f"{row}\x1b[1mX\x1b[m\r\n" for row in rows))
    page = view(script.path)
    grid = page.locator("canvas").bounding_box()
    for end in page.get_by_text("X", exact=True).all():
        assert end.bounding_box()["x"] == pytest.approx(
            grid["x"] + grid["width"] * 100 / 120, abs=1
        )
    image = Image.open(io.BytesIO(page.screenshot(clip=grid))).convert("L")
    across = [image.crop((1, y, image.width * 99 // 120, y + 1)) for y in range(image.height)]
    assert any(line.getextrema()[0] > 200 for line in across), "the drawn line has gaps"


def test_light_and_dark(view, tmp_path):
    page = view(shop(tmp_path / "a.db"))
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.locator("#theme").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(27, 29, 34)")


def test_a_journals_text_stays_text(view, tmp_path):
    shown = HOSTILE[:-1]
    with Script(tmp_path / "a.db", 80, command=[HOSTILE], meta={"versions": HOSTILE}) as script:
        output = f"\x1b]0;{shown}\x07{shown}\x1b[8mswordfish"
        arguments = {HOSTILE: HOSTILE, "x": float("nan")}
        script.step(HOSTILE, output, arguments, logs=[(HOSTILE, HOSTILE)], error=HOSTILE)
    page = view(script.path)
    for place in ("h1", ".row >> nth=0", ".title", "#details .error"):
        expect(page.locator(place)).to_contain_text(shown)
    expect(page.locator("img")).to_have_count(0)
    assert "swordfish" not in (tmp_path / "report.html").read_text()


def test_a_journal_without_steps(view, tmp_path):
    with Script(tmp_path / "a.db") as script:
        pass
    page = view(script.path)
    for key in ("ArrowRight", "End", " ", "e"):
        page.keyboard.press(key)
    expect(page.locator(".note")).to_have_text("no steps")


def test_ten_thousand_steps_make_a_small_page(view, tmp_path):
    with Script(tmp_path / "a.db") as script:
        for number in range(10_000):
            script.step("press", f"\r\nline {number};", {"keys": "enter"})
    page = view(script.path)
    assert (tmp_path / "report.html").stat().st_size < 4_000_000
    page.keyboard.press("End")
    expect_step(page, 9999)
    assert page.locator(".step").count() < 60
    page.locator("#search").fill("line 7777;")
    expect(page.locator("#found")).to_have_text("6 steps")
    expect_step(page, 7777)


def test_a_comparison_opens_at_the_first_difference(view, tmp_path):
    with Journal(shop(tmp_path / "a.db")) as journal:
        first, second, third, *_ = journal.steps()
    changed = replace(second, frame=frame_of("Shut", 40, 6))
    pairs = [
        Pair(first, first),
        Pair(second, changed, ("row 0 differs",), frozenset({(2, 0), (3, 0)})),
        Pair(third, None, ("the step is missing",)),
    ]
    page = view(
        [
            Outcome("good.db", pairs[:1]),
            Outcome("bad.db", pairs, notes=["masked cells were not compared"]),
            Outcome("broken.db", error="the app could not be started"),
        ]
    )
    expect_step(page, 1)
    expect(page.locator(".row:first-child")).to_have_text(["Shop", "Shut"])
    assert marked(page, "different") == [[2, 0, 2]] * 2
    expect(page.locator("#details")).to_contain_text("row 0 differs")
    expect(page.locator("#notices")).to_have_text("masked cells were not compared")
    page.keyboard.press("e")
    expect(page.locator("#details")).to_contain_text("Actual: there is no such step")
    page.locator("#runs").select_option(index=2)
    expect(page.locator("#notices")).to_have_text("the app could not be started")
    expect(page).to_have_url(re.compile("#run=2$"))
