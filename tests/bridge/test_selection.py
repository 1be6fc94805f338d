import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
from textual.app import App
from textual.containers import Vertical
from textual.widgets import (
    Button,
    Collapsible,
    DataTable,
    Input,
    Label,
    ListItem,
    ListView,
    OptionList,
    RadioSet,
    Tabs,
    Tree,
)

from textmcp.bridge.textual_adapter.widget_cursor import describe_selection

NAMES = [f"item{n:02}" for n in range(30)]
FAR = ["down"] * 12  # That is more rows than fit.


def table(**options):
    widget = DataTable(**options)
    widget.add_columns(*"abcdefgh")
    widget.add_rows([f"{name}{column}" for column in "abcdefgh"] for name in NAMES)
    return widget


def tree():
    widget = Tree("root")
    for name in NAMES:
        widget.root.add_leaf(name)
    widget.root.expand()
    return widget


def field_with_completions():
    completions = OptionList(*NAMES)
    completions.can_focus, completions.highlighted = False, 1
    return Vertical(Input(), completions)


# Each case has a widget, some keys, and the text of the selection after them.
CASES = {
    "a cell": (table, FAR + ["right"] * 6, "item12g"),
    "a fixed cell": (lambda: table(fixed_columns=1), FAR, "item12a"),
    "a row": (lambda: table(cursor_type="row"), FAR, "item12a item12b item12c item12d"),
    "no cursor": (lambda: table(show_cursor=False), [], None),
    "an option": (lambda: OptionList(*NAMES), FAR, "item12"),
    "no options": (OptionList, [], None),
    "a list item": (lambda: ListView(*(ListItem(Label(n)) for n in NAMES)), ["down"], "item01"),
    "a node": (tree, FAR, "item11"),
    "a tab": (lambda: Tabs(*NAMES[:3]), ["right"], "item01"),
    "a radio button": (lambda: RadioSet(*NAMES[:3]), ["down"], "item01"),
    "a button": (lambda: Button("Save"), [], "Save"),
    "a section": (lambda: Collapsible(title="Beds"), [], "Beds"),
    "a field": (Input, [], ""),
    "a field above a list": (lambda: Vertical(Input(), OptionList(*NAMES)), [], ""),
    "a completion": (field_with_completions, [], "item01"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_selection_is_where_the_cursor_is_drawn(case):
    make, keys, expected = CASES[case]

    class Orchard(App):
        CSS = "Screen { padding: 1 2 }"

        def compose(self):
            yield make()

    async def selected_text():
        app = Orchard()
        async with app.run_test(size=(42, 10)) as pilot:
            for key in keys:
                await app.run_action(f"focused.{app.active_bindings[key].binding.action}")
            await pilot.pause()
            await pilot.wait_for_scheduled_animations()
            if (bounds := describe_selection(app)) is None:
                return None
            x, y, width, height = bounds
            strips = app.screen._compositor.render_strips()[y : y + height]
            words = " ".join(strip.text[x : x + width] for strip in strips).split()
            return " ".join(word for word in words if word.isalnum())

    assert asyncio.run(selected_text()) == expected


OPTIONS_APP = """
from textual.app import App
from textual.widgets import OptionList
from textmcp.bridge.textual_adapter.widget_cursor import describe_selection

class Orchard(App):
    def compose(self):
        yield OptionList("plum\\nripe", "pear")

async def report(pilot):
    await pilot.pause()
    options = pilot.app.query_one(OptionList)
    options.highlighted = 1
    _, y, _, height = describe_selection(pilot.app) or [0] * 4
    pilot.app.exit((y - options.content_region.y, height))

print(Orchard().run(headless=True, auto_pilot=report))
"""


def test_the_oldest_textual_reports_its_highlighted_option():
    oldest = Path(sys.prefix, "oldest-textual")
    if not oldest.exists():
        pytest.skip("make has not installed it")
    env = os.environ | {"PYTHONPATH": str(oldest)}
    assert subprocess.check_output([sys.executable, "-c", OPTIONS_APP], env=env) == b"(2, 1)\n"
