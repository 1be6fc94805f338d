"""This module gathers the facts from which the `check_layout` tool finds clipping and overlaps.

They include a widget's full area and full text, whether or not all of that is visible.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from textual.dom import NoScreen
from textual.errors import NoWidget
from textual.geometry import Region
from textual.widget import Widget

from ..channel import Message

MAX_TEXT = 20_000
UNSEEN_BORDERS = ("", "none", "hidden", "blank")


def describe_geometry(widget: Widget) -> Message:
    try:
        geometry = widget.screen.find_widget(widget)
    except (NoScreen, NoWidget):  # It is invisible, or has not been laid out.
        return {}
    facts = {
        "text": _own_text(widget),
        "bordered": _is_bordered(widget),
        "floats": _floats(widget),
    }
    if geometry.region != geometry.visible_region or not geometry.region.area:
        facts |= {"extent": [*geometry.region], "scrolled": _is_scrolled_away(widget)}
    return {name: value for name, value in facts.items() if value}


def _own_text(widget: Widget) -> Any:
    """Return the plain text that a widget would show if nothing cut it off, up to MAX_TEXT.

    Return None if the widget has children, is hidden, has no plain text or overrides `render_line`.
    """
    is_plain = type(widget).render_line is Widget.render_line and not widget.children
    if is_plain and not widget.loading and widget.opacity and widget.styles.text_opacity:
        with suppress(Exception):  # A Rich table, for one, has no plain text.
            drawn: Any = widget._render()
            return getattr(drawn, "_renderable", drawn).plain[:MAX_TEXT]
    return None


def _is_bordered(widget: Widget) -> bool:
    return all(kind not in UNSEEN_BORDERS for kind, _ in widget.styles.border)


def _is_docked(widget: Widget) -> bool:
    return widget.styles.dock not in ("", "none")


def _floats(widget: Widget) -> bool:
    """Return whether a widget is designed to cover others, as a drop-down, toast or drawer is.

    Being on another CSS layer is not enough for a one-line label, whose overlap may be a mistake.
    """
    styles, parent = widget.styles, widget.parent
    if styles.overlay == "screen" or (styles.layer or "").startswith("_"):
        return True  # It is a drop-down or a tooltip.
    if any(length and length.cells == 0 for length in (styles.width, styles.height)):
        return True  # It is folded away, like a drawer.
    if isinstance(parent, Widget) and not parent.visible:
        return _floats(parent)  # A toast floats because its invisible rack does.
    is_panel = bool(widget.children) or (not widget.can_focus and widget.outer_size.height > 1)
    if _is_docked(widget) and isinstance(parent, Widget):
        is_drawer = is_panel and styles.has_rule("offset")
        if is_drawer or any(_scrolling_axes(parent)):
            return True
    is_popup = is_panel or (widget.is_scrollable and widget.can_focus)
    return is_popup and (styles.layer or "default") != "default"


def _scrolling_axes(container: Widget) -> tuple[bool, bool]:
    """Return a pair: whether a container scrolls horizontally, and whether it does vertically."""
    follows_its_tab = container.id == "tabs-scroll"  # Tabs scrolls it, though the user cannot.
    return (
        container.show_horizontal_scrollbar or follows_its_tab,
        container.show_vertical_scrollbar,
    )


def _is_scrolled_away(widget: Widget) -> bool:
    """Return whether part of a widget is out of view, but can be reached by scrolling."""
    region, is_scrolled = widget.region, False
    while isinstance(container := widget.parent, Widget):
        window = container.scrollable_content_region
        across, down = (False, False) if _is_docked(widget) else _scrolling_axes(container)
        if (across and _sticks_out(region, window, 0)) or (down and _sticks_out(region, window, 1)):
            is_scrolled = True
            x = window.x if across else region.x
            y = window.y if down else region.y
            region = Region(x, y, *region.size)
        region = region.intersection(container.content_region)
        if not region.area:
            return False
        widget = container
    return is_scrolled


def _sticks_out(region: Region, window: Region, axis: int) -> bool:
    start, end = region[axis], region[axis] + region[axis + 2]
    return start < window[axis] or end > window[axis] + window[axis + 2]
