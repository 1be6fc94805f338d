"""The page of a comparison, in real browsers."""

from dataclasses import replace

from tests.export.journals import frame_of, shop
from tests.export.pages import expect_step, marked
from textmcp.journal.reader import Journal
from textmcp.replay.outcome import Outcome, Pair


def test_it_opens_at_the_first_difference(view, tmp_path):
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
    page.expect_texts(".row:first-child", "Shop", "Shut")
    assert marked(page, "different") == [[2, 0, 2]] * 2
    assert "row 0 differs" in page.text("#details")
    page.expect_texts("#notices p", "masked cells were not compared")
    page.tap("#next-failure")
    expect_step(page, 2)
    assert "Actual: there is no such step" in page.text("#details")
    page.run("$('#runs').focus()")
    page.press("Down")
    page.expect_texts("#notices p", "the app could not be started")
    page.expect("location.hash", "#run=2")
