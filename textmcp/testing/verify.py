"""Checking a journal against itself: does its output draw its frames? Nothing is run."""

import time
from collections.abc import Callable
from dataclasses import replace
from unicodedata import ucd_3_2_0

from textmcp.compare.masks import Masks
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import Frame
from textmcp.core.step import END, Step
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.provenance import recorded_with
from textmcp.journal.tables import Tables
from textmcp.testing.outcome import Outcome, Pair, step_list

# The first release took widths from whichever wcwidth was installed. The emulator has this one's.
FROZEN_WCWIDTH = "0.9.6"


def verify(journal: Tables, on_step: Callable[[Step], None] = lambda _: None) -> Outcome:
    """An outcome in which no frame could be checked has an error."""
    began, outcome = time.monotonic(), Outcome(str(journal.path))
    playback, wcwidth = Playback(Budget(journal)), recorded_with(journal.meta, "wcwidth")
    dropped, remeasured = list[int](), list[int]()
    for item in timeline(journal):
        if not isinstance(item, Step):
            playback.apply(item)
            continue
        pair = Pair(item, item)
        if item.frame and not playback.complete:
            dropped.append(item.number)
        elif item.frame and (frame := playback.terminal.frame()) != item.frame:
            if wcwidth not in (None, FROZEN_WCWIDTH) and _differs_by_widths(item.frame, frame):
                remeasured.append(item.number)
            else:
                from textmcp.testing.step_checker import compare_steps  # It is slow to import.

                pair = compare_steps(item, replace(item, frame=frame), Masks())
        outcome.pairs.append(pair)
        on_step(item)
    if not outcome.pairs:
        raise TextmcpError(Code.BAD_FILE, f"{journal.path} has no steps.")
    for numbers, reason in (
        (dropped, "output was dropped at the size limit"),
        (remeasured, f"wcwidth {wcwidth} may have given their characters other widths"),
    ):
        if numbers:
            outcome.notes.append(f"Not checked, as {reason}: {step_list(numbers)}.")
            outcome.unchecked += len(numbers)
    if outcome.unchecked == sum(bool(pair.step.frame) for pair in outcome.pairs):
        outcome.error = f"{Code.BAD_FILE} {journal.path} has no frame that can be checked."
    if outcome.pairs[-1].step.tool != END:
        outcome.notes.append("The journal has no end: its session is running, or was killed.")
    outcome.seconds = time.monotonic() - began
    return outcome


def _differs_by_widths(stored: Frame, drawn: Frame) -> bool:
    """Other widths move text about, but they don't change it."""
    texts = ["".join(frame.lines).replace(" ", "") for frame in (stored, drawn)]
    letters, other_letters = ("".join(filter(_has_settled_width, text)) for text in texts)
    if letters == texts[0] and other_letters == texts[1]:
        return False
    # A row that wraps in only one of them may have pushed others off the top.
    has_scrolled = [row.wrapped for row in stored.grid] != [row.wrapped for row in drawn.grid]
    shorter, longer = sorted((letters, other_letters), key=len)
    return longer.endswith(shorter) if has_scrolled else longer == shorter


def _has_settled_width(char: str) -> bool:
    """Old letters, punctuation and lines have. Marks, pictures and new characters have not."""
    return ucd_3_2_0.category(char)[0] in "LNP" or char.isascii() or "─" <= char <= "▟"
