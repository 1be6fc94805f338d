from pathlib import Path

import pytest

from textmcp import Session
from textmcp.core.errors import TextmcpError

PATIENCE = 20_000


@pytest.fixture(scope="module")
def site():
    with Session.launch(root=Path(__file__).with_name("site")) as app:
        yield app


def go(app, *path, **options):
    return app.navigate(*path, settle_ms=PATIENCE, **options).text


def press(app, keys):
    return app.press(keys, settle_ms=PATIENCE).text


def test_routes_are_listed_with_their_files(site):
    routes = site.list_routes().text
    for expected in ("/shelf/[kind]/[id]", "/docs/[[...slug]]", "/api/orders/[item]", "DELETE"):
        assert expected in routes


def test_a_link_leads_into_nested_layouts(site):
    home = go(site, "/")
    assert "[b]Tea[/b]" in home
    assert 'title: "The site"' in home
    assert "focus: tea Link" in home

    item = press(site, "enter")
    assert 'route: /shelf/tea/7?size=big  (route /shelf/[kind]/[id])  title: "Item 7"' in item
    assert "top of the site\nshelf of tea\nitem {'kind': 'tea', 'id': '7'} {'size': 'big'}" in item
    assert "shelf of jam" in go(site, "/shelf/jam/7")


def test_a_shared_layout_keeps_its_state(site):
    go(site, "/docs")
    site.type("remember me")
    page = go(site, "/docs/a/b%20c")
    assert "manual ['a', 'b c']" in page
    assert "remember me" in page


def test_history(site):
    go(site, "/docs/1")
    go(site, "/docs/2")
    go(site, "/docs/3", replace=True)
    assert "route: /docs/1 " in go(site, history="back")
    assert "route: /docs/3 " in go(site, history="forward")
    with pytest.raises(TextmcpError, match="Cannot go forward"):
        site.navigate(history="forward")


def test_a_redirect_leaves_no_entry_and_a_loop_ends(site):
    go(site, "/docs/before")
    assert "manual ['after']" in go(site, "/moved?to=/docs/after")
    assert "manual ['before']" in go(site, history="back")
    assert "sorry: Pages keep redirecting" in go(site, "/moved")


def test_an_async_page_is_resolved_before_the_frame_is_read(site):
    assert "201 {'item': 'tea', 'hot': 'yes', 'cups': 2}" in go(site, "/slow?seconds=0.1")


def test_a_page_that_is_loading_is_busy_and_can_be_left(site):
    site.navigate("/slow?seconds=3600", settle_ms=0)
    assert site.wait_for(text="one moment", timeout_ms=PATIENCE).status.startswith("busy")
    assert "  idle" in go(site, "/docs")


def test_not_found(site):
    with pytest.raises(TextmcpError, match=r"/nowhere.*/shelf/\[kind\]/\[id\]"):
        site.navigate("/nowhere")
    site.wait_for(text="nothing at /nowhere", timeout_ms=PATIENCE)
    assert "nothing at /shelf/tea/0" in go(site, "/shelf/tea/0")
    with pytest.raises(TextmcpError, match="is a route handler"):
        site.navigate("/api/stream")


@pytest.mark.parametrize(
    ("how", "key"),
    {"page": "", "compose": "", "render": "", "action": "a", "handler": "h", "worker": "w"}.items(),
)
def test_an_error_shows_the_error_page_and_the_app_goes_on(site, how, key):
    screen = go(site, f"/broken/{how}")
    if key:
        screen = press(site, key)
    assert f"top of the site\nsorry: [/snapped] in {how}" in screen
    assert 'File "app/broken/[how]/page.py"' in site.logs(clear=True).text
    go(site, "/")
    assert "route: /shelf" in press(site, "enter")


def test_a_page_must_return_a_widget(site):
    assert "app/broken/[how]/page.py returned NoneType" in go(site, "/broken/result")


def test_a_mistake_in_css_is_explained_and_leaves_the_app_idle(site):
    assert "  idle" in go(site, "/broken/css")
    assert "Invalid CSS property 'colr'" in site.logs().text


def test_logs_stay_off_the_screen(site):
    go(site, "/broken/not")
    screen, logs = press(site, "l"), site.logs().text
    for entry in ("a print", "a record", "a warning"):
        assert logs.count(entry) == 1
        assert entry not in screen


def test_fetch_runs_the_handlers(site):
    assert "201" in site.fetch("/api/orders/jam", method="POST", body='{"jars": 1}').text
    assert "reader" in site.fetch("/api/orders/jam", headers={"X-Name": "reader"}).text
    assert "405" in site.fetch("/api/orders/jam", method="PUT").text
    assert "/api/stream" in site.fetch("/api/nothing").text
    failure = site.fetch("/api/orders/jam", method="DELETE").text
    assert "500" in failure
    assert "route.py:18: PermissionError: orders are for ever" in failure


def test_fetch_bounds_endless_handlers(site):
    assert site.fetch("/api/stream", max_bytes=15).text.count("tick") == 3
    assert site.fetch("/api/stream?slow", stream_ms=100).text.count("tick") == 1
    with pytest.raises(TextmcpError, match="did not answer"):
        site.fetch("/api/stream", method="POST", timeout_ms=100)
    assert "  idle" in site.read_frame(settle_ms=PATIENCE).text
