"""This module describes the widgets and key bindings of a Textual app's active screen as JSON."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.dom import NoScreen
from textual.errors import NoWidget
from textual.widget import Widget

from ..channel import Message
from .widget_geometry import describe_geometry

MAX_TEXT = 200
WRAPPER_MODULES = ("textual.containers", "textual.widget", "textual.widgets._static")


def _input_state(field: Any) -> Message:
    shown = {"password": True} if field.password else {"value": field.value}
    return {**shown, "placeholder": field.placeholder or None}


def _static_state(static: Any) -> Message:
    content = static.content if hasattr(static, "content") else static.renderable
    if isinstance(content, str):  # It may be markup; report what it is drawn as.
        content = static.visual if hasattr(static, "visual") else static.render()
    return {"text": getattr(content, "plain", None) or None}


# The keys are class names, because importing each widget would slow every app's start.
STATE_READERS: dict[str, Callable[[Any], Message]] = {
    "Button": lambda button: {"label": button.label},
    "Collapsible": lambda box: {"label": box.title, "collapsed": box.collapsed},
    "ContentSwitcher": lambda switcher: {"current": switcher.current},
    "DataTable": lambda table: {"rows": table.row_count, "cursor": [*table.cursor_coordinate]},
    "Digits": lambda digits: {"value": digits.value},
    "FooterKey": lambda key: {"label": f"{key.key_display} {key.description}"},
    "Input": _input_state,
    "Link": lambda link: {"href": link.href if hasattr(link, "href") else link.url},
    "ListView": lambda items: {"highlighted": items.index},
    "OptionList": lambda items: {"options": items.option_count, "highlighted": items.highlighted},
    "ProgressBar": lambda bar: {"value": bar.progress, "total": bar.total},
    "RadioSet": lambda radios: {"value": radios.pressed_button and radios.pressed_button.label},
    "Select": lambda select: {"value": None if select.is_blank() else select.value},
    "SelectionList": lambda items: {"value": items.selected},
    "Static": _static_state,
    "Switch": lambda switch: {"value": switch.value},
    "TabbedContent": lambda tabs: {"active": tabs.active},
    "Tabs": lambda tabs: {"active": tabs.active},
    "TextArea": lambda area: {"value": area.text, "cursor": [*area.cursor_location]},
    "ToggleButton": lambda toggle: {"label": toggle.label, "value": toggle.value},
    "Tree": lambda tree: {"highlighted": tree.cursor_node and tree.cursor_node.label},
}


def describe_tree(app: App[Any], *, layout: bool) -> Message:
    def node(widget: Widget) -> Message:
        state = _state(widget)
        is_wrapper = type(widget).__module__ in WRAPPER_MODULES and not state
        return {
            **_identity(widget),
            "focusable": widget.focusable,
            "focused": widget is app.focused,
            "state": state,
            **({"builtin": True} if is_wrapper else {}),
            **(describe_geometry(widget) if layout else {}),
            "children": [node(child) for child in widget.children if child.display],
        }

    return {"root": node(app.screen), "bindings": _bindings(app)}


def describe_modal(app: App[Any]) -> str | None:
    return type(app.screen).__name__ if app.screen_stack and app.screen.is_modal else None


def describe_focus(app: App[Any]) -> Message | None:
    widget = app.focused if app.screen_stack else None
    if widget is None:
        return None
    return {**_identity(widget), **({"secret": True} if _state(widget).get("password") else {})}


def _identity(widget: Widget) -> Message:
    return {"type": type(widget).__name__, "id": widget.id, "bounds": _visible_bounds(widget)}


def _visible_bounds(widget: Widget) -> list[int]:
    try:
        region = widget.screen.find_widget(widget).visible_region
    except (NoScreen, NoWidget):  # It is being removed, or has not been laid out.
        return [0, 0, 0, 0]
    return [*region] if region.area else [0, 0, 0, 0]


def _state(widget: Widget) -> Message:
    state: Message = {}
    for kind in reversed(type(widget).__mro__):
        if reader := STATE_READERS.get(kind.__name__):
            # The app's own `Button`, or another version's, may have different attributes.
            with suppress(Exception):
                state.update(reader(widget))
    if widget.border_title:
        state["title"] = widget.border_title
    if widget.disabled:
        state["disabled"] = True
    if widget.loading:
        state["loading"] = True
    return {name: _as_json(value) for name, value in state.items() if value is not None}


def _as_json(value: object) -> object:
    if isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    text = str(value)
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"


def _bindings(app: App[Any]) -> list[Message]:
    older: Any = app  # Before 0.61 they are pairs, on the app.
    active = getattr(app.screen, "active_bindings", None)
    if active is None:
        active = older.namespace_bindings
    return [
        {"key": key, "action": entry[1].action, "description": entry[1].description}
        | ({"builtin": True} if _is_builtin(entry[0], entry[1].action) else {})
        for key, entry in active.items()
        if getattr(entry, "enabled", True)
    ]


def _is_builtin(owner: object, action: str) -> bool:
    """Return whether the key binding for `action` on `owner` comes from Textual, not the app."""
    modules = [
        kind.__module__
        for kind in type(owner).__mro__
        for binding in vars(kind).get("BINDINGS", ())
        if action == (binding[1] if isinstance(binding, tuple) else binding.action)
    ]
    if not modules:  # It was bound while the app ran.
        return action.endswith("command_palette")
    return modules[0].startswith("textual.")
