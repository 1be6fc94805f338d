"""Holds the helpers that the tests of both HTML pages share."""

import pytest

BROWSERS = [
    pytest.param("chromium", marks=pytest.mark.browser),
    pytest.param("firefox", marks=[pytest.mark.browser, pytest.mark.firefox]),
]
# This marks a test of the page's own logic, which a second browser would only repeat.
in_one_browser = pytest.mark.parametrize("tab", BROWSERS[:1], indirect=True)


def expect_step(page, number):
    page.expect_texts(".step[aria-selected=true] .number", str(number))


def marked(page, kind):
    """Return the [x, y, width] of each mark on the screens."""
    place = "node => ['x', 'y', 'width'].map(name => +node.style.getPropertyValue(`--${name}`))"
    return page.run(f"$$('.marks .{kind}').map({place})")


def screen_text(page):
    return page.run("$('.frame .text').textContent").rstrip()


def scroll_of(page):
    """Return how far the first screen is scrolled, once the page has answered any resize."""
    page.run("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.run("[$('.pane').scrollLeft, $('.pane').scrollTop]")
