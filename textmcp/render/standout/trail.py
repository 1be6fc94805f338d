"""Following the selection from one step's frame to the next.

The best evidence wins: what the app reports through its bridge, then what moved, then what the
frame alone suggests, weighed by the frames before it. A trail is a value that depends only on the
frames that it was given, so a session that is run again names the same spans.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

from textmcp.journal.model import MAX_HIGHLIGHTS
from textmcp.render.standout.dialogs import Dialog, open_dialogs
from textmcp.render.standout.fills import filled_spans
from textmcp.render.standout.inks import inked_spans
from textmcp.render.standout.looks import Mark, Means, mark_at, mark_for
from textmcp.render.standout.moves import moved, sharers_of
from textmcp.render.standout.sheet import Evidence, Finding, Sheet, overlap, pointers_in
from textmcp.terminal.frame import Frame, Region, Span

MAX_MOVERS = 4
BLANK = Sheet(Frame(1, ()))
TICKING = re.compile(r"[\d\W]+")  # the characters of clocks, counters, spinners and meters
TIME_OF_DAY = re.compile(r"\d:\d\d")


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
    evidence: Evidence
    mark: Mark


@dataclass(frozen=True)
class Trail:
    spans: tuple[Span, ...] = ()  # what is selected on `sheet`, best first
    sheet: Sheet = BLANK
    reported: Region | None = None
    movers: tuple[Mark, ...] = ()  # where each look that has moved was last seen, the latest first
    at_last_move: Sheet = BLANK
    dialogs: tuple[Dialog, ...] = ()

    def follow(self, frame: Frame, reported: Region | None = None) -> Self:
        """The trail after `frame`, in which the app may have `reported` its selection."""
        if (frame, reported) == (self.sheet.frame, self.reported):
            return self
        sheet = Sheet(frame)
        dialogs = open_dialogs(self.dialogs, self.sheet, sheet)
        trail = replace(self, sheet=sheet, reported=reported, dialogs=dialogs)
        if reported and (span := sheet.first_row_of(reported)):
            return replace(trail, spans=(span,))
        if mark := moved(self.sheet, sheet, self.spans):
            # A box that lets the keys through is no dialog.
            dialogs = tuple(dialog for dialog in dialogs if not dialog.hides(sheet, mark.span))
            return replace(trail._ending_at(mark), at_last_move=sheet, dialogs=dialogs)
        claims = self._claims(sheet, trail._is_hidden)
        best = _strongest([claim for claim in claims if not trail._is_hidden(claim.mark.span)])
        if best and best[0].evidence == Evidence.HAS_MOVED:
            return trail._ending_at(best[0].mark)
        return replace(trail, spans=tuple(claim.mark.span for claim in best[:MAX_HIGHLIGHTS]))

    def _ending_at(self, mark: Mark) -> Self:
        others = (m for m in self.movers if (m.look, m.span.x) != (mark.look, mark.span.x))
        return replace(self, spans=(mark.span,), movers=(mark, *others)[:MAX_MOVERS])

    def _is_hidden(self, span: Span) -> bool:
        return any(dialog.hides(self.sheet, span) for dialog in self.dialogs)

    def _claims(self, sheet: Sheet, is_hidden: Callable[[Span], bool]) -> Iterator[Claim]:
        for mark in self._movers_on(sheet):
            if standing := self._standing(sheet, mark, Evidence.HAS_MOVED):
                yield Claim(standing, Evidence.HAS_MOVED, mark)
        for finding in _findings(sheet, is_hidden):
            mark, evidence = mark_for(sheet.grid, finding), finding.evidence
            if any(mover.look == mark.look for mover in self.movers) and not self._stood_by(mark):
                evidence = Evidence.HAS_MOVED
            standing = self._standing(sheet, mark, evidence)
            # A list that was left alone is still the best guess once the rest has gone.
            if standing or evidence == Evidence.IN_LIST:
                yield Claim(standing, evidence, mark)

    def _movers_on(self, sheet: Sheet) -> Iterator[Mark]:
        """The items that have a look which has moved, in the column where it did."""
        for mover in self.movers:
            x, last_y, width = mover.span
            # The last row is for messages, which often have the selection's colours.
            rows = dict.fromkeys([last_y, *range(sheet.rows - 1)])
            marks = filter(None, (mark_at(sheet.grid, y, mover) for y in rows))
            # A row of the same width is the likeliest, and a cell of the header the least.
            for mark in sorted(marks, key=lambda m: (m.span.width != width, -m.span.width)):
                if mark.span.x == x and sharers_of(sheet.grid, mark) < 2:
                    yield mark

    def _standing(self, sheet: Sheet, mark: Mark, evidence: Evidence) -> Standing:
        span = mark.span
        was_named = any(overlap(span, named) for named in self.spans)
        was_left = any((m.span[:2], m.look) == (span[:2], mark.look) for m in self.movers)
        if not (was_named or was_left) and self._stood_by(mark):
            return Standing.BYSTANDER
        old, new = self.sheet.text(span), sheet.text(span)
        is_same_item = TICKING.sub("", old) == TICKING.sub("", new)
        if is_same_item and mark_at(self.sheet.grid, span.y, mark):
            if old != new and evidence < Evidence.IN_ROW:
                return Standing.BYSTANDER
            return Standing.KEPT if was_named else Standing.LEFT if was_left else Standing.UNKNOWN
        if is_same_item and was_named and evidence < Evidence.HAS_MOVED:
            return Standing.FADED
        return Standing.ARRIVED if evidence >= Evidence.IN_ROW else Standing.UNKNOWN

    def _stood_by(self, mark: Mark) -> bool:
        then = mark_at(self.at_last_move.grid, mark.span.y, mark)
        return then is not None and then.span.x == mark.span.x


def _findings(sheet: Sheet, is_hidden: Callable[[Span], bool]) -> list[Finding]:
    """What looks selected in this frame alone, best first. A clock counts only in a list."""
    is_styled = any(row.runs for row in sheet.grid)
    if not (is_styled or any(map(pointers_in, sheet.grid))):
        return []
    fills = filled_spans(sheet, is_hidden) if is_styled else []
    filled_rows = {finding.span.y for finding in fills}
    inks = [finding for finding in inked_spans(sheet) if finding.span.y not in filled_rows]
    is_list_filled = any(finding.evidence == Evidence.IN_LIST for finding in fills)
    return [
        finding
        for finding in (fills + inks if is_list_filled else inks + fills)
        if finding.evidence == Evidence.IN_LIST or not TIME_OF_DAY.search(sheet.text(finding.span))
    ]


def _strongest(claims: list[Claim]) -> list[Claim]:
    """Those of the best standing. Weak evidence is worth its bytes only if there is no better."""
    standing = max((claim.standing for claim in claims), default=None)
    rivals = [claim for claim in claims if claim.standing == standing]
    if rivals and (rivals[0].evidence, rivals[0].mark.look.means) == (Evidence.IN_LIST, Means.FILL):
        # Beside a list with a filled row, a pointer is a prompt.
        rivals = [
            c for c in rivals if c.mark.look.means == Means.FILL or c.evidence > Evidence.IN_LIST
        ]
    evidence = max((claim.evidence for claim in rivals), default=Evidence.ALONE)
    enough = Evidence.IN_ROW if evidence == Evidence.IN_LIST else evidence
    return [claim for claim in rivals if claim.evidence >= enough]
