"""This module finds boxes that text has broken, or that run off the screen."""

import re
from collections.abc import Iterator

from textmcp.analysis.box_drawing import Arm, Drawing, Point, corners_of
from textmcp.analysis.layout.faults import Fault, intersection, with_shadow
from textmcp.core.frame import Frame, Region

TOP_LEFT = re.compile(r"[┌╭╔┏╒╓]|(?<!-)\+(?=-)")
BOTTOM_EDGE = re.compile(r"[└╰╚┗][^└╰╚┗┘╯╝┛]*[┘╯╝┛]")
WORD = re.compile(r"\w")
TEXT = re.compile(r"""(?!v)[^\W_]|[.,:;!?/()'"]""")  # A v may be a scrollbar's arrow.


def border_faults(frame: Frame) -> Iterator[Fault]:
    drawing = Drawing(frame)
    boxes = drawing.boxes()
    for box in (box for box in boxes if _has_own_corners(box, drawing)):
        dialogs = [with_shadow(other) for other in boxes if _may_cover(other, box)]
        for x, y in damage_to(box, drawing):
            if not any(each.contains(x, y) for each in dialogs) and not _is_popup(frame, x, y, box):
                yield Fault("border", f"{box} is broken at {x},{y}")
                break
    closed = {(box.x, box.y) for box in boxes}
    for y in range(frame.rows):
        for corner in TOP_LEFT.finditer(drawing.line(y)):
            if (corner.start(), y) not in closed:
                yield from _running_off(corner.start(), y, frame, drawing)
    yield from _running_off_top(frame, drawing)


def damage_to(box: Region, drawing: Drawing) -> list[Point]:
    """Return the cells at which text or a gap breaks a box's border. A title does not."""
    left, top, width, height = box
    right, bottom = left + width - 1, top + height - 1
    sides = [(x, y) for y in range(top, bottom + 1) for x in (left, right)]
    # Some styles of border that are not made of lines have blank sides.
    is_ruled = 2 * sum(bool(drawing.arms(*cell)) for cell in sides) > len(sides)
    damage = [
        cell
        for cell in sides
        if TEXT.match(drawing.at(*cell)) or (is_ruled and drawing.at(*cell) == " ")
    ]
    return damage + _overflow_into_bottom(box, drawing)


def _has_own_corners(box: Region, drawing: Drawing) -> bool:
    """Tell whether at least three of a box's corners are drawn.

    With fewer, it is only the part of a box that a dialog leaves uncovered.
    """
    arms = (drawing.arms(*corner) for corner in corners_of(box))
    return sum(bool(each & Arm.HORIZONTAL and each & Arm.VERTICAL) for each in arms) >= 3


def _overflow_into_bottom(box: Region, drawing: Drawing) -> list[Point]:
    """Return the cell at which a box's text runs into its bottom edge, if it does.

    Words in that edge are a caption, unless they line up with the lines above.
    """
    bottom = box.y + box.height - 1
    rows = range(max(bottom - 2, box.y + 1), bottom + 1)
    words = [WORD.search(drawing.line(y), box.x + 1, box.x + box.width - 1) for y in rows]
    starts = [word.start() for word in words if word]
    lines_up = len(starts) == len(rows) > 1 and len(set(starts)) == 1
    return [(starts[0], bottom)] if lines_up else []


def _may_cover(other: Region, box: Region) -> bool:
    """Tell whether `other` lies over a part of `box`, and not beside it or around it."""
    shared = intersection(other, box)
    return shared != box and min(shared.width, shared.height) > 1


def _is_popup(frame: Frame, x: int, y: int, box: Region) -> bool:
    """Tell whether the cell at `x`, `y` has a different background from the box's top left corner.

    That suggests that a pop-up without a border, such as a menu, covers the box there.
    """
    here = frame.grid[y].styles(frame.cols)[x]
    corner = frame.grid[box.y].styles(frame.cols)[box.x]
    return (here.bg, here.inverse) != (corner.bg, corner.inverse)


def _running_off(x: int, y: int, frame: Frame, drawing: Drawing) -> Iterator[Fault]:
    """Yield a fault if the box that opens at a corner runs off the screen, or has no bottom."""
    closers = (at for at in range(x + 1, frame.cols) if drawing.arms(at, y) == Arm.LEFT | Arm.DOWN)
    right = next(closers, None)
    _, bottom = drawing.line_end((x, y), Arm.DOWN)
    is_open_below = bottom == frame.rows and bottom > y + 1
    is_closed_below = drawing.arms(x, bottom) == Arm.UP | Arm.RIGHT and bottom > y + 1
    edges = [y, bottom] if is_closed_below else [y]
    if right is None and (is_open_below or is_closed_below):
        if all(drawing.arms(frame.cols - 1, row) == Arm.HORIZONTAL for row in edges):
            yield Fault("border", f"the box at {x},{y} runs off the right of the screen")
    elif right is not None and is_open_below and drawing.arms(right, frame.rows - 1):
        yield Fault("border", f"the box at {x},{y} runs off the bottom of the screen")
    elif right is not None and bottom > y + 1 and drawing.at(x, bottom) == " ":
        is_blank = not drawing.line(bottom)[x : right + 1].strip()
        if is_blank and drawing.line_end((right, y), Arm.DOWN) == (right, bottom):
            yield Fault("border", f"the box at {x},{y} has no bottom edge")


def _running_off_top(frame: Frame, drawing: Drawing) -> Iterator[Fault]:
    """Yield a fault for each box that fills most of the screen's height, and has no top on it.

    A lower box, or one above a cursor that waits, is more likely in text that has scrolled.
    """
    if frame.cursor_visible:
        return
    for y in range(frame.rows // 2, frame.rows):
        for edge in BOTTOM_EDGE.finditer(drawing.line(y)):
            if all(drawing.line_end((x, y), Arm.UP)[1] < 0 for x in (edge.start(), edge.end() - 1)):
                yield Fault("border", f"the box that ends at {edge.start()},{y} runs off the top")
