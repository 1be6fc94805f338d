"""This module finds the screen area of the focused widget's selected row, cell, option or tab.

The area is empty if the focused widget has no such selection, as with a text field.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.geometry import Region


def _on_screen(view: Any, area: Region, fixed_top: int = 0, fixed_left: int = 0) -> Region:
    """Return the visible part of `area`, a region of the scrolling widget `view`, on the screen.

    The first `fixed_top` rows and `fixed_left` columns of the widget do not scroll.
    """
    window: Region = view.scrollable_content_region
    top = fixed_top if area.y >= fixed_top else 0
    left = fixed_left if area.x >= fixed_left else 0
    x = view.scroll_offset.x if area.x >= fixed_left else 0
    y = view.scroll_offset.y if area.y >= fixed_top else 0
    moved = area.translate((window.x - x, window.y - y))
    return moved.intersection(window.shrink((top, 0, 0, left))).intersection(_visible_region(view))


def _table_cursor(table: Any) -> Region | None:
    if not table.show_cursor or table.cursor_type in ("column", "none"):
        return None
    top, _, _, left = table._get_fixed_offset()
    if table.cursor_type == "row":
        return _on_screen(table, table._get_row_region(table.cursor_row), top)
    return _on_screen(table, table._get_cell_region(table.cursor_coordinate), top, left)


def _highlighted_option(options: Any) -> Region:
    index = options.highlighted
    if hasattr(options, "_spans"):  # Textual had this before version 2.
        y, height = options._spans[index]
    else:
        y, height = options._index_to_line[index], options._heights[index]
    return _on_screen(options, Region(0, y, options.size.width, height))


def _completion(field: Any) -> Region:
    """Return the screen area of the highlighted suggestion for a text field, or an empty area.

    The suggestions are an `OptionList` that never takes the focus, as in the command palette.
    """
    for widget in reversed([*field.screen.walk_children()]):
        is_list = any(kind.__name__ == "OptionList" for kind in type(widget).__mro__)
        if is_list and not widget.can_focus and widget.highlighted is not None and widget.region:
            return _highlighted_option(widget)
    return Region()


def _visible_region(widget: Any) -> Region:
    region: Region = widget.screen.find_widget(widget).visible_region
    return region


# The keys are class names, because importing each widget would slow every app's start.
CURSORS: dict[str, Callable[[Any], Region | None]] = {
    "Button": _visible_region,
    "CollapsibleTitle": _visible_region,
    "DataTable": _table_cursor,
    "Input": _completion,
    "Link": _visible_region,
    "ListView": lambda items: _visible_region(items.highlighted_child),
    "OptionList": _highlighted_option,
    "RadioSet": lambda radios: _visible_region(radios.query_one(".-selected")),
    "Select": _visible_region,
    "Switch": lambda _: Region(),
    "Tabs": lambda tabs: _visible_region(tabs.active_tab),
    "TextArea": _completion,
    "ToggleButton": _visible_region,
    "Tree": lambda tree: _on_screen(tree, tree._get_label_region(tree.cursor_node.line)),
}


def describe_selection(app: App[Any]) -> list[int] | None:
    """Return [x, y, width, height] of the focused widget's selected row, cell, option or tab.

    Return None if that is not known.
    """
    widget = app.focused if app.screen_stack else None
    for kind in type(widget).__mro__:
        if cursor_of := CURSORS.get(kind.__name__):
            # It may have no cursor yet, or be of a version with other attributes.
            with suppress(Exception):
                cursor = cursor_of(widget)
                return None if cursor is None else [*cursor]
    return None
