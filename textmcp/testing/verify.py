"""This module checks that replaying a journal's stored output gives the screens that it stores.

No program is run.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from textmcp.compare.masks import Masks
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.formatting import one_line
from textmcp.core.step import END, Step
from textmcp.journal.playback import DrawingBudget, Playback, events_and_steps
from textmcp.journal.tables import UNVERIFIABLE, JournalTables
from textmcp.testing.outcome import ComparedStep, Outcome, step_list


def verify(journal: JournalTables, on_step: Callable[[Step], None] = lambda _: None) -> Outcome:
    """Draw the journal's output again, and compare each step's stored frame with the result.

    The outcome names the steps that could not be checked, and has an error if that is all of them.
    """
    began = time.monotonic()
    outcome = Outcome(str(journal.path))
    playback = Playback(DrawingBudget(journal))
    unverifiable = journal.meta.get(UNVERIFIABLE, {})
    excused = set(unverifiable.get("steps", ()))
    unchecked: dict[str, list[int]] = defaultdict(list)  # The numbers of steps, by the reason.
    for item in events_and_steps(journal):
        if not isinstance(item, Step):
            playback.apply(item)
            continue
        pair = ComparedStep(item, item)
        if item.frame and not playback.complete:
            unchecked["output was dropped at the size limit"].append(item.number)
        elif item.frame and (frame := playback.terminal.frame()) != item.frame:
            if item.number in excused:
                unchecked[one_line(unverifiable["reason"])].append(item.number)
            else:
                from textmcp.testing.step_checker import compare_steps  # It is slow to import.

                pair = compare_steps(item, replace(item, frame=frame), Masks())
        outcome.steps.append(pair)
        on_step(item)
    if not outcome.steps:
        raise TextmcpError(Code.BAD_FILE, f"{journal.path} has no steps.")
    for reason, numbers in unchecked.items():
        outcome.notes.append(f"Not checked, as {reason}: {step_list(numbers)}.")
        outcome.unchecked += len(numbers)
    if outcome.unchecked == sum(bool(pair.step.frame) for pair in outcome.steps):
        outcome.error = f"{Code.BAD_FILE} {journal.path} has no frame that can be checked."
    if outcome.steps[-1].step.tool != END:
        outcome.notes.append("The journal has no end: its session is running, or was killed.")
    outcome.seconds = time.monotonic() - began
    return outcome
