"""This module infers a tree of widgets from what is drawn: boxes, selected text and the cursor."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from textmcp.analysis.box_drawing import Drawing, area
from textmcp.analysis.highlights import Highlight
from textmcp.core.frame import Frame, Region

MAX_BOXES = 200
MAX_DEPTH = 32

Node = dict[str, Any]


def outline(frame: Frame, highlights: Iterable[Highlight] = ()) -> Node:
    """Return the screen as nested nodes, each with a type, an id, bounds, a state and children."""
    frame = frame.visible()
    drawing = Drawing(frame)
    screen = _node("Screen", Region(0, 0, frame.cols, frame.rows), title=frame.title)
    boxes = islice(drawing.titled_boxes(), MAX_BOXES)
    nodes = [_node("Box", box, title=title) for box, title in boxes]
    nodes.sort(key=lambda node: -area(Region(*node["bounds"])))
    for span, text in highlights:
        nodes.append(_node("Highlight", Region(*span, 1), text=text))
    if frame.cursor_visible:
        nodes.append(_node("Cursor", Region(*frame.cursor, 1, 1)))
    for node in nodes:
        siblings = _innermost(screen, Region(*node["bounds"]), drawing)["children"]
        siblings.append(node)
        siblings.sort(key=_reading_order)
    return screen


def _node(kind: str, bounds: Region, **state: str | None) -> Node:
    known = {name: value for name, value in state.items() if value}
    return {"type": kind, "id": None, "bounds": list(bounds), "state": known, "children": []}


def _reading_order(node: Node) -> tuple[int, int]:
    x, y, _, _ = node["bounds"]
    return y, x


def _innermost(node: Node, region: Region, drawing: Drawing) -> Node:
    """Return the deepest box under `node` that encloses a region, or else `node` itself."""
    for _ in range(MAX_DEPTH):
        around = [
            child
            for child in node["children"]
            if child["type"] == "Box" and _encloses(Region(*child["bounds"]), region)
        ]
        if not around:
            break
        node = min(around, key=lambda box: drawing.depth(Region(*box["bounds"])))
    return node


def _encloses(outer: Region, inner: Region) -> bool:
    right, bottom = inner.x + inner.width - 1, inner.y + inner.height - 1
    return outer.contains(inner.x, inner.y) and outer.contains(right, bottom)
