"""A journal as the steps of a test: what each call showed, and what the app did between them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from textmcp.compare.cells import compare_cells
from textmcp.compare.masks import Cell, Masks
from textmcp.compare.motion import Sample
from textmcp.compare.variations import LearnedMask, as_masks
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.journal.tables import Tables
from textmcp.testing import rules
from textmcp.testing.journal_steps import JournalSteps
from textmcp.testing.model import TestStep
from textmcp.testing.screen_lines import moving_text
from textmcp.testing.steps.syntax import Mistake, cells_in

# The keys of a journal's meta that only a test has. The last two go by the numbers of steps.
SAVED, MOVING, PAUSES = "saved", "moving", "pauses"


class Recorded(NamedTuple):
    steps: list[TestStep]
    meta: Json  # with all the settings that a run needs
    learned: list[LearnedMask]  # for what was seen to move, beyond the masks that were known
    rows_of_words: set[int]  # in which words were seen to move
    failed_waits: list[Step]  # the `wait_for` calls that failed

    @property
    def masks(self) -> Masks:
        """Those that the journal has, and those that were learned from it."""
        return Masks.stored_in(self.meta) | as_masks(self.learned)

    @property
    def moving(self) -> dict[int, set[Cell]]:
        return moving_by_number(self.steps)


def moving_by_number(steps: Iterable[TestStep]) -> dict[int, set[Cell]]:
    """Return the moving cells of the steps that a journal has, by their numbers."""
    return {step.call.number: step.moving for step in steps if step.is_numbered}


def moving_meta(cells: Mapping[int, set[Cell]]) -> Json:
    """Return the meta that gives a journal's steps these moving cells, by their numbers."""
    return {MOVING: {str(number): moving_text(each) for number, each in cells.items() if each}}


def pauses_meta(pauses: Mapping[int, float]) -> Json:
    return {PAUSES: {str(number): round(each, 1) for number, each in pauses.items() if each}}


def read_journal(
    journal: Tables,
    known: Masks,
    *,
    keeps_failed_waits: bool = True,
    afterwards: Iterable[Sample] = (),
) -> Recorded:
    """A session that was saved as a test has its motion written in, and keeps no failed wait.

    `afterwards` are frames that the app drew once the journal had ended, timed from its end.
    """
    meta = journal.meta | {"launch": journal.launch | {"widths": journal.widths}}
    if meta.get("imported"):
        message = f"{journal.path} was imported, so it has no command or calls to run."
        raise TextmcpError(Code.BAD_FILE, message)
    reader = JournalSteps(journal, keeps_failed_waits and not meta.get(SAVED))
    if not reader.steps:
        raise TextmcpError(Code.BAD_FILE, f"{journal.path} has no steps.")
    end = reader.steps[-1].call.at
    reader.motion.see_afterwards(Sample(end + at, frame) for at, frame in afterwards)
    motion = reader.motion.learn(Masks.stored_in(meta) | known, with_masks=not meta.get(SAVED))
    recorded = Recorded([], meta, motion.masks, motion.rows_of_words, reader.failed_waits)
    masks, previous = recorded.masks | known, None
    for index, step in enumerate(reader.steps):
        if not (meta.get(SAVED) and step.is_numbered):
            step.moving = motion.cells.get(index, set())
        step.moving |= _stored_cells(meta, step) if step.is_numbered else set()
        step.pause = max(step.pause, _stored_pause(meta, step))
        if step.is_numbered or not previous or _is_news(step, previous, masks):
            recorded.steps.append(step)
        else:
            recorded.steps[-1].pause = max(recorded.steps[-1].pause, step.pause)
        previous = recorded.steps[-1] if recorded.steps[-1].call.frame else previous
    return recorded


def shown_text(steps: list[TestStep]) -> str:
    """Return all that a journal's calls say and its screens show, with no breaks between rows."""
    calls = [step.call for step in steps]
    rows = (row.text for call in calls if call.frame for row in call.frame.grid)
    others = (f"{c.arguments} {c.place} {c.lines_above} {c.frame and c.frame.title}" for c in calls)
    return "".join([*rows, *others])


def _is_news(step: TestStep, previous: TestStep, masks: Masks) -> bool:
    """Tell whether a screen between two calls shows more than the motion that is known."""
    old, new = previous.call.frame, step.call.frame
    assert old and new
    has_more = step.call.lines_above or step.errors or (step.state and step.state.ended)
    return bool(has_more or compare_cells(old, new, masks, step.moving).rows)


# A journal may come from a stranger, so anything of another shape is ignored.


def _stored_cells(meta: Json, step: TestStep) -> set[Cell]:
    try:
        return cells_in(meta[MOVING][str(step.call.number)])
    except (KeyError, TypeError, AttributeError, Mistake):
        return set()


def _stored_pause(meta: Json, step: TestStep) -> float:
    try:
        return min(float(meta[PAUSES][str(step.call.number)]), rules.LONGEST_PAUSE)
    except (KeyError, TypeError, ValueError):
        return 0.0
