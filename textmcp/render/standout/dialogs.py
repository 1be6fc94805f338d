"""Dialogs, which put a selection out of reach though it still shows."""

import re

from textmcp.render.standout.moves import words_in_place
from textmcp.render.standout.sheet import Sheet
from textmcp.terminal.frame import Region

MIN_MARGIN = 2  # cells on each side of a dialog
OFF_CENTRE = 3  # cells by which its margins may differ, as a shadow makes them
MIN_DIMMED = 3  # words

TOP_EDGE = re.compile("(?<![┐╮╗┓])(?<![┐╮╗┓] )[┌╭╔┏][^┌╭╔┏┐╮╗┓]{14,}[┐╮╗┓]")  # of no pane in a row
BOTTOM_LEFT = frozenset("└╰╚┗")


def boxed_dialog(sheet: Sheet) -> Region | None:
    """The box in the middle of the screen, with any that are stacked under it."""
    for y in range(sheet.rows):
        for edge in TOP_EDGE.finditer(sheet.line(y)):
            left, right = edge.start(), sheet.cols - edge.end()
            if min(left, right) >= MIN_MARGIN and abs(left - right) <= OFF_CENTRE:
                below = range(y + 2, sheet.rows)
                if ends := [
                    end for end in below if sheet.line(end)[left : left + 1] in BOTTOM_LEFT
                ]:
                    return Region(left, y, len(edge[0]), ends[-1] - y + 1)
    return None


def is_dimmed(before: Sheet, after: Sheet) -> bool:
    """Whether something new is drawn, and every word that stayed has changed its look."""
    dimmed = 0
    for old, new in zip(before.grid, after.grid, strict=False):
        if old.text and old == new:
            return False
        for was, now in words_in_place(old, new) if old.runs != new.runs else ():
            if was.looks == now.looks:
                return False
            dimmed += 1
    return dimmed >= MIN_DIMMED and before.frame.lines != after.frame.lines
