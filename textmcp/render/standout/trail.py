"""Following the selection from one step's frame to the next.

The best evidence wins: what the app reports through its bridge, then what moved, then a look that
has moved before, and last a guess from the frame alone. A trail is a value that depends only on
the frames that it was given, so a session that is run again names the same spans.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

from textmcp.journal.model import MAX_HIGHLIGHTS
from textmcp.render.standout.dialogs import boxed_dialog, is_dimmed
from textmcp.render.standout.guess import guess
from textmcp.render.standout.looks import Mark, mark_at, mark_for
from textmcp.render.standout.moves import moved, sharers_of
from textmcp.render.standout.sheet import Evidence, Sheet, overlap
from textmcp.terminal.frame import Frame, Region, Span

MAX_MOVERS = 4
BLANK = Sheet(Frame(1, ()))
TICKING = re.compile(r"[\d\W]+")  # the characters of clocks, counters, spinners and meters


class Standing(IntEnum):
    """What the earlier frames say of an item that looks selected, where nothing has moved."""

    BYSTANDER = 0  # it ticks, or it stayed as it was while the selection moved
    FADED = 1  # it was named, and has changed its look, as a list does that loses the focus
    UNKNOWN = 2
    LEFT = 3  # a look moved here, before the focus went elsewhere
    KEPT = 4  # it was named last time
    ARRIVED = 5  # it has just been drawn, as on a new page or in a menu


class Claim(NamedTuple):
    standing: Standing
    is_mover: bool  # whether its look has moved before
    mark: Mark


@dataclass(frozen=True)
class Trail:
    spans: tuple[Span, ...] = ()  # what is selected on `sheet`, best first
    sheet: Sheet = BLANK
    reported: Region | None = None
    movers: tuple[Mark, ...] = ()  # where each look that has moved was last seen, the latest first
    at_last_move: Sheet = BLANK
    undimmed: Sheet | None = None  # the screen under the dialog that now dims it

    def follow(self, frame: Frame, reported: Region | None = None) -> Self:
        """The trail after `frame`, in which the app may have `reported` its selection."""
        if (frame, reported) == (self.sheet.frame, self.reported):
            return self
        sheet, under = Sheet(frame), self.undimmed or self.sheet
        undimmed = under if is_dimmed(under, sheet) else None
        trail = replace(self, sheet=sheet, reported=reported, undimmed=undimmed)
        if reported and (span := sheet.first_row_of(reported)):
            return replace(trail, spans=(span,))
        if mark := moved(self.sheet, sheet, self.spans):
            return replace(trail._ending_at(mark), at_last_move=sheet)
        claims = [c for c in self._claims(sheet) if not trail._is_under_dimming(c.mark.span)]
        claims.sort(key=lambda claim: (-claim.standing, not claim.is_mover))
        if claims and claims[0].is_mover:
            return trail._ending_at(claims[0].mark)
        best = [claim.mark.span for claim in claims if claim.standing == claims[0].standing]
        return replace(trail, spans=tuple(best[:MAX_HIGHLIGHTS]))

    def _ending_at(self, mark: Mark) -> Self:
        others = (m for m in self.movers if (m.look, m.span.x) != (mark.look, mark.span.x))
        return replace(self, spans=(mark.span,), movers=(mark, *others)[:MAX_MOVERS])

    def _is_under_dimming(self, span: Span) -> bool:
        return self.undimmed is not None and self.undimmed.text(span) == self.sheet.text(span)

    def _claims(self, sheet: Sheet) -> Iterator[Claim]:
        for mark in self._movers_on(sheet):
            if standing := self._standing(sheet, mark, Evidence.IN_LIST):
                yield Claim(standing, True, mark)
        for finding in guess(sheet):
            mark = mark_for(sheet.grid, finding)
            standing = self._standing(sheet, mark, finding.evidence)
            # A list that was left alone is still the best guess once the rest has gone.
            if standing or finding.evidence == Evidence.IN_LIST:
                yield Claim(standing, bool(standing) and self._has_moved(mark), mark)

    def _movers_on(self, sheet: Sheet) -> Iterator[Mark]:
        """The items that have a look which has moved, in the column where it did."""
        dialog = boxed_dialog(sheet) if self.movers else None
        if dialog and dialog == boxed_dialog(self.at_last_move):
            dialog = None  # it did not keep the keys from what moved
        for mover in self.movers:
            x, last_y, width = mover.span
            # The last row is for messages, which often have the selection's colours.
            rows = dict.fromkeys([last_y, *range(sheet.rows - 1)])
            marks = filter(None, (mark_at(sheet.grid, y, mover) for y in rows))
            for mark in sorted(
                marks, key=lambda mark: (mark.span.width != width, -mark.span.width)
            ):
                in_reach = not dialog or dialog.contains(x, mark.span.y)
                if mark.span.x == x and in_reach and sharers_of(sheet.grid, mark) < 2:
                    yield mark

    def _has_moved(self, mark: Mark) -> bool:
        return any(mover.look == mark.look for mover in self.movers)

    def _standing(self, sheet: Sheet, mark: Mark, evidence: Evidence) -> Standing:
        span = mark.span
        was_named = any(overlap(span, named) for named in self.spans)
        was_left = any((m.span[:2], m.look) == (span[:2], mark.look) for m in self.movers)
        if not (was_named or was_left) and self._stood_by(mark):
            return Standing.BYSTANDER
        old, new = self.sheet.text(span), sheet.text(span)
        if TICKING.sub("", old) == TICKING.sub("", new):
            if mark_at(self.sheet.grid, span.y, mark):
                if old != new and evidence < Evidence.IN_ROW:
                    return Standing.BYSTANDER
                return (
                    Standing.KEPT if was_named else Standing.LEFT if was_left else Standing.UNKNOWN
                )
            if was_named and not self._has_moved(mark):
                return Standing.FADED
        is_strong = evidence >= Evidence.IN_ROW or self._has_moved(mark)
        return Standing.ARRIVED if is_strong else Standing.UNKNOWN

    def _stood_by(self, mark: Mark) -> bool:
        then = mark_at(self.at_last_move.grid, mark.span.y, mark)
        return then is not None and then.span.x == mark.span.x
