"""Checking a journal against itself: does its output draw its frames? Nothing is run."""

import time
from collections.abc import Callable
from dataclasses import replace

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import END, Step
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.provenance import is_from_this_emulator
from textmcp.journal.tables import Tables
from textmcp.replay.compare import compare
from textmcp.replay.masks import Masks
from textmcp.replay.outcome import Outcome, Pair, step_list


def verify(journal: Tables, on_step: Callable[[Step], None] = lambda _: None) -> Outcome:
    began, outcome, playback = (
        time.monotonic(),
        Outcome(str(journal.path)),
        Playback(Budget(journal)),
    )
    same_emulator = is_from_this_emulator(journal.meta)
    dropped, redrawn = list[int](), list[int]()
    for item in timeline(journal):
        if not isinstance(item, Step):
            playback.apply(item)
            continue
        pair = Pair(item, item)
        if item.frame and not playback.complete:
            dropped.append(item.number)
        elif item.frame and (frame := playback.terminal.frame()) != item.frame:
            checked = compare(item, replace(item, frame=frame), Masks())
            if same_emulator:
                pair = checked
            elif checked.differences:
                redrawn.append(item.number)
        outcome.pairs.append(pair)
        on_step(item)
    outcome.unchecked = len(dropped) + len(redrawn)
    if dropped:
        outcome.notes.append(
            f"Not checked, as output was dropped at the size limit: {step_list(dropped)}."
        )
    if redrawn:
        outcome.notes.append(
            f"Not checked, as another version of the emulator drew them: {step_list(redrawn)}."
        )
    if not outcome.pairs:
        raise TextmcpError(Code.BAD_FILE, f"{journal.path} has no steps.")
    if outcome.pairs[-1].step.tool != END:
        outcome.notes.append("The journal has no end: its session is running, or was killed.")
    outcome.seconds = time.monotonic() - began
    return outcome
