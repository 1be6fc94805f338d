import json
import os
import sys
from pathlib import Path

import pytest

from textmcp import Session
from textmcp.core.errors import TextmcpError

SHOP = [sys.executable, str(Path(__file__).with_name("shop.py"))]
PATIENCE = 20_000


@pytest.fixture(scope="module", params=["newest", "oldest"])
def shop(request):
    oldest = Path(sys.prefix, "oldest-textual")
    if request.param == "oldest" and not oldest.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("make has not installed it")
    env = {"PYTHONPATH": str(oldest)} if request.param == "oldest" else None
    with Session.launch(SHOP, env=env) as app:
        yield app


@pytest.fixture
def own_shop():
    with Session.launch(SHOP) as app:
        yield app


def press(app, keys):
    text = app.press(keys, settle_ms=PATIENCE).text
    assert "  idle" in text
    return text


def navigate(app, *path, **options):
    return app.navigate(*path, settle_ms=PATIENCE, **options).text


def nodes(value):
    """Yield every widget in a JSON tree."""
    if isinstance(value, dict):
        if "bounds" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from nodes(each)


@pytest.mark.parametrize(
    ("key", "how"),
    {
        "h": "handler",
        "w": "worker",
        "r": "thread",
        "k": "task",
        "t": "timer",
        "c": "call_later",
        "n": "animation",
        "d": "chain",
    }.items(),
)
def test_the_reply_waits_for_work_that_the_key_began(shop, key, how):
    assert f"answer by {how}" in press(shop, key)


def test_a_worker_is_idle_while_it_waits_on_a_dialog_and_busy_after(shop):
    assert "Are you sure?" in press(shop, "m")
    assert "answer by dialog" in press(shop, "y")


def test_a_worker_counts_only_until_the_next_input(shop):
    assert shop.press("f").status.startswith("busy")
    press(shop, "f5")


def test_the_tree_has_the_displayed_widgets_and_the_bindings(shop):
    text = shop.inspect_tree(format="json").text
    widgets = {node["id"]: node for node in nodes(json.loads(text))}

    assert widgets["buy"]["focused"]
    assert widgets["buy"]["bounds"] == [0, 1, 16, 3]
    assert widgets["refund"]["state"] == {"label": "Refund", "disabled": True}
    assert not widgets["refund"]["focusable"]
    assert widgets["item"]["state"]["value"] == "lamp"
    _, top, _, height = widgets["tall"]["bounds"]
    assert top + height == 32
    assert "hidden" not in widgets
    assert "hunter2" not in text
    assert "push_screen('about')" in text
    assert "Button" in shop.find("Refund").text


def test_wait_for_knows_the_focus_by_id_or_type(shop):
    shop.wait_for(focus="buy")
    shop.wait_for(focus="Button")
    with pytest.raises(TextmcpError, match=r'the focus on "item" \(it is on buy Button \['):
        shop.wait_for(focus="item", timeout_ms=0)


def test_screens_and_modes_are_routes_with_a_history(shop):
    routes = shop.list_routes().text
    assert all(route in routes for route in ("/about", "/till", "/stock"))

    assert "Three lamps left" in navigate(shop, "/stock")
    about = navigate(shop, "/about")
    assert "route: /about" in about
    assert 'title: "About [us]"' in about
    assert "route: /stock" in navigate(shop, history="back")
    assert "All about the shop" in navigate(shop, history="forward")
    with pytest.raises(TextmcpError, match="Cannot go forward"):
        shop.navigate(history="forward")
    assert "route: /till" in navigate(shop, "/")


def test_the_route_follows_the_apps_own_keys(shop):
    assert "route: /about" in press(shop, "a")
    assert "route: /till" in press(shop, "escape")


def test_stock_bindings_and_empty_wrappers_are_left_out_unless_asked(shop):
    assert "modal:" not in navigate(shop, "/till")
    brief, whole = shop.inspect_tree().text, shop.inspect_tree(all=True).text
    assert "a About; p PIN" in brief
    assert "tab " in whole and "tab " not in brief

    assert "\nmodal: Confirm\n" in press(shop, "m")
    brief, whole = shop.inspect_tree().text, shop.inspect_tree(all=True).text
    assert "\n  Label " in brief and "Center" not in brief
    assert "\n    Label " in whole
    assert "modal:" not in press(shop, "y")


def test_the_compact_view_keeps_each_word_and_its_row(shop):
    navigate(shop, "/till")
    full, compact = shop.read_frame(), shop.read_frame(view="compact").text
    assert "view: compact\n\n0| " in compact
    assert "\n2| Buy\n5| Refund\n8| lamp\n" in compact
    assert len(compact.encode()) <= 0.4 * len(full.text.encode())


def test_a_route_that_cannot_be_shown_is_an_error_and_the_app_lives(shop):
    with pytest.raises(TextmcpError, match=r"/nowhere.*/about"):
        shop.navigate("/nowhere")
    with pytest.raises(TextmcpError, match="cannot be opened by name"):
        shop.navigate("/order")
    assert "route: /till" in press(shop, "f5")


def test_each_kind_of_log_arrives_once_and_stays_off_the_screen(shop):
    screen = press(shop, "l")
    logs = shop.logs().text

    for entry in (
        "info [print]: printed [b]plainly[/b]",
        "warning [logging]: shop: only 3 left",
        "UserWarning: old till",
        "info [textual]: noted till=1",
        "error [exception]: A thread failed: KeyError: 'in a thread'",
        "error [exception]: Worker restock failed: OSError: no van",
    ):
        assert logs.count(entry) == 1
    assert "[stderr]" not in logs
    assert "plainly" not in screen


def test_the_bridge_steps_aside_while_the_app_is_suspended(shop):
    shop.press("z")
    assert "  idle" in shop.wait_for(text="Suspended until Enter", timeout_ms=PATIENCE).text
    shop.press("enter")
    shop.wait_for(text="answer by resuming", timeout_ms=PATIENCE)
    assert "route: /till" in press(shop, "f5")


def test_background_work_is_not_busy_and_a_crash_is_logged(own_shop):
    press(own_shop, "i")
    press(own_shop, "s")

    own_shop.press("x")
    assert own_shop.wait_for(exit=True, timeout_ms=PATIENCE).status == "exited 0 (crashed)"
    logs = own_shop.logs().text
    assert "error [exception]: ValueError: the till is jammed" in logs
    assert "in key_x" in logs
