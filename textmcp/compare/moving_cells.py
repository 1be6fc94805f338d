"""This module learns which parts of a screen change without input, so that tests can ignore them.

A value that never stands still, such as a clock or a spinner, gets a mask. That holds in every
step, and matches only values of the same kind. Any other motion is kept as the cells that were seen
to change: for the steps after which they did, and for any that shows a frame of the same animation.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from textmcp.compare.animation import Animation
from textmcp.compare.cells import changed_cells
from textmcp.compare.masks import Cell, Masks
from textmcp.compare.value_shapes import Shape
from textmcp.compare.varying_values import LearnedMask, variations
from textmcp.core.frame import Frame, Row

MAX_VERSIONS = 64  # So many versions of a row are kept between two inputs.
MAX_CHANGES = 500  # So many changes of rows are searched for values.
MAX_MASKS = 20
REPAINT_MS = 8.0  # A frame that is drawn over within so many milliseconds may be half of a repaint.
DATES_AND_TIMES = (Shape.DATE, Shape.TIME)  # One change shows that these move. Others need two.
# A value has stopped once it stays this many times longer than it did between two changes.
STOPPED_AFTER_PERIODS = 2.5


class Sample(NamedTuple):
    """A `Sample` is a frame with the time, in milliseconds, at which it showed."""

    at: float
    frame: Frame


class LearnedMotion(NamedTuple):
    """A `LearnedMotion` says what changed without input in a session, as masks and as cells."""

    masks: list[LearnedMask]
    cells: dict[int, set[Cell]]  # These move in each step, which is known by its key.
    rows_of_words: set[int]  # Letters changed in these rows while the app was idle.


class _RowVersion(NamedTuple):
    at: float
    row: Row


class _Step(NamedTuple):
    key: int
    at: float
    frame: Frame
    is_busy: bool
    changes_before: int  # Its interval had seen so many changes when it took its frame.


@dataclass
class _Interval:
    """An `_Interval` records how the screen changed between one input and the next.

    It begins at the first frame that a step captured after the input.
    """

    steps: list[_Step] = field(default_factory=list)
    has_been_idle: bool = False  # One of its steps found the app idle.
    until: float = 0.0
    change_count: int = 0  # The frame has changed so many times, which numbers the changes.
    # For each cell that has changed, these are the numbers of its last two changes.
    changes: dict[Cell, list[int]] = field(default_factory=dict)
    # These are the last versions of each row that has changed since the app was idle.
    versions: dict[int, deque[_RowVersion]] = field(default_factory=dict)

    def moving_after(self, step: _Step) -> set[Cell]:
        """Return the cells that went on changing after a step had taken its frame."""
        # After an idle step, one change is just the app's next update, so two are needed. After a
        # busy step, one change shows that the cell was captured half drawn.
        needed = 1 if step.is_busy else 2
        return {
            cell
            for cell, numbers in self.changes.items()
            if len(numbers) >= needed and numbers[-needed] > step.changes_before
        }

    def rows_of_words(self, masks: Masks) -> Iterator[int]:
        """Yield the rows whose letters changed twice or more, apart from masked values."""
        for y, versions in self.versions.items():
            texts = (masks.without_values(version.row.text) for version in versions)
            letters = ["".join(filter(str.isalpha, text)) for text in texts]
            if sum(old != new for old, new in pairwise(letters)) >= 2:
                yield y

    def room_for_words(self, y: int) -> set[Cell]:
        """Return the cells of row `y` that changed, and the blanks after them that longer text
        may fill.
        """
        cols = self.steps[-1].frame.cols
        columns = [x for x in range(cols) if (x, y) in self.changes]
        shown = self.versions[y][-1].row.cells(cols)
        end = next((x for x in range(columns[-1] + 1, cols) if shown[x] != " "), cols)
        return {(x, y) for x in range(columns[0], end)}

    def animations(self) -> Iterator[Animation]:
        """Yield an animation for each row that changed three times or more, and had not stopped."""
        for y, versions in self.versions.items():
            change_times = [version.at for version in versions][1:]
            periods = [later - earlier for earlier, later in pairwise(change_times)]
            if len(periods) >= 2 and self._may_still_move(change_times[-1], max(periods)):
                rows = [version.row for version in versions]
                yield Animation(y, rows, self.steps[-1].frame.cols, max(periods))

    def may_show(self, animation: Animation, step: _Step) -> bool:
        """Tell whether a step's frame shows `animation`, and the animated row was not seen to
        stop.
        """
        versions = self.versions.get(animation.y)
        still_since = max(step.at, versions[-1].at if versions else 0)
        return self._may_still_move(still_since, animation.period) and animation.is_in(step.frame)

    def _may_still_move(self, still_since: float, period: float) -> bool:
        return self.until - still_since < STOPPED_AFTER_PERIODS * period


class Motion:
    """A `Motion` learns which parts of the screen change without input, such as clocks and
    spinners.

    Give it a session's inputs, steps and frames in the order they happened, and then call `learn`.
    """

    def __init__(self) -> None:
        self._intervals = [_Interval()]
        self._timeline: list[Sample] = []
        self._last: Sample | None = None  # It is None from an input until a step takes a frame.

    @property
    def is_following(self) -> bool:
        """Tell whether new frames are being watched for changes, as they are from a step to the
        next input.
        """
        return self._last is not None

    def see_input(self, at: float) -> None:
        if self._last:
            self._intervals[-1].until = at
            self._intervals.append(_Interval())
        self._last = None

    def see_step(self, key: int, sample: Sample, *, is_busy: bool) -> None:
        """Record the frame that a step captured. `learn` lists the step's moving cells under
        `key`.
        """
        self.see(sample)
        self._last = sample
        interval = self._intervals[-1]
        interval.steps.append(_Step(key, *sample, is_busy, interval.change_count))
        interval.has_been_idle |= not is_busy
        interval.until = sample.at
        self._timeline.append(sample)

    def see(self, sample: Sample) -> bool:
        """Record a frame that the app drew after a step, without further input.

        Return True if it differs from the previous frame, and False if it was ignored.
        """
        if not self._last or self._last.frame.grid == sample.frame.grid:
            return False
        last, self._last = self._last, sample
        interval = self._intervals[-1]
        interval.change_count += 1
        cells = list(changed_cells(last.frame, sample.frame))
        for cell in cells:
            interval.changes[cell] = [*interval.changes.get(cell, ())[-1:], interval.change_count]
        if interval.has_been_idle:
            self._timeline.append(sample)
            for y in {y for _, y in cells}:
                first = deque([_RowVersion(last.at, last.frame.grid[y])], MAX_VERSIONS)
                versions = interval.versions.setdefault(y, first)
                versions.append(_RowVersion(sample.at, sample.frame.grid[y]))
        return True

    def see_afterwards(self, samples: Iterable[Sample]) -> None:
        """Record the frames that the app drew while it was watched after the session's last
        step.
        """
        for sample in samples:
            self.see(sample)
            self._timeline.append(sample)
            self._intervals[-1].until = sample.at

    def learn(self, known: Masks, *, with_masks: bool = True) -> LearnedMotion:
        """Return the masks and cells for what changed without input, unless the `known` masks
        cover it.
        """
        learned: list[LearnedMask] = []
        candidates = self._candidates(known) if with_masks else ()
        for mask, period in candidates:
            never_stops = mask.kind in (*DATES_AND_TIMES, Shape.SPINNER)
            if (never_stops or not self._stands_still(mask, period)) and mask.adds_to(known):
                learned.append(mask)
                known |= Masks((mask.pattern,))
        words = [set(interval.rows_of_words(known)) for interval in self._intervals]
        return LearnedMotion(learned, self._moving_cells(known, words), set().union(*words))

    def _moving_cells(self, masks: Masks, rows_of_words: list[set[int]]) -> dict[int, set[Cell]]:
        """Return, by each step's key, the cells that change without input at that step.

        A row is left out if `masks` already cover all its changes.
        """
        cells: dict[int, set[Cell]] = defaultdict(set)
        endless: dict[Hashable, Animation] = {}  # Many intervals may show the same one.
        for interval, words in zip(self._intervals, rows_of_words, strict=True):
            masked = {y for y, rows in interval.versions.items() if _are_masked(rows, masks)}
            for step in interval.steps:
                moving = {(x, y) for x, y in interval.moving_after(step) if y not in masked}
                rooms = map(interval.room_for_words, words & {y for _, y in moving})
                cells[step.key] = moving.union(*rooms)
            is_last = interval is self._intervals[-1]
            for animation in (each for each in interval.animations() if each.y not in masked):
                if is_last:
                    cells[interval.steps[-1].key] |= animation.cells
                # A countdown ends on a result, which must be compared.
                if is_last or animation.repeats:
                    endless[animation.identity] = animation
        for interval in self._intervals:
            for step, animation in product(interval.steps, endless.values()):
                if interval.may_show(animation, step):
                    cells[step.key] |= animation.cells
        return cells

    def _candidates(self, known: Masks) -> Iterator[tuple[LearnedMask, float]]:
        """Yield a mask for each value that kept changing, with the longest time between two
        changes.
        """
        masks: dict[str, LearnedMask] = {}
        periods: dict[str, list[float]] = defaultdict(list)
        budget = MAX_CHANGES
        rows = (versions for each in self._intervals for versions in each.versions.values())
        for versions in rows:
            last_change: dict[str, float] = {}
            for (_, old), (at, new) in pairwise(versions):
                if budget <= 0 or known.without_values(old.text) == known.without_values(new.text):
                    continue
                budget -= 1
                for mask in variations(old.text, new.text):
                    masks.setdefault(mask.pattern, mask)
                    if (before := last_change.get(mask.pattern, at)) < at:
                        periods[mask.pattern].append(at - before)
                    last_change[mask.pattern] = at
        moving = [
            mask
            for mask in masks.values()
            if mask.kind != Shape.WORDS and (mask.kind in DATES_AND_TIMES or periods[mask.pattern])
        ]
        for mask in moving[:MAX_MASKS]:
            yield mask, max(periods[mask.pattern], default=0)

    def _stands_still(self, mask: LearnedMask, period: float) -> bool:
        """Tell whether a value that `mask` matches ever stops changing, as a finished count does.

        It has stopped if it stays for much longer than `period`, its longest time between changes.
        """
        masks = Masks((mask.pattern,))
        values_by_line: dict[str, list[tuple[int, str]]] = {}
        # A value is known by its row, its offset and its text.
        shown_since: dict[tuple[int, int, str], float] = {}
        for at, frame in self._timeline:
            for line in set(frame.lines) - values_by_line.keys():
                found, _ = masks.values_in(line, "")
                values_by_line[line] = [(start, line[start:end]) for start, end, _ in found]
            lines = enumerate(frame.lines)
            shown = ((y, *value) for y, line in lines for value in values_by_line[line])
            shown_since = {value: shown_since.get(value, at) for value in shown}
            if any(at - since > STOPPED_AFTER_PERIODS * period for since in shown_since.values()):
                return True
        return False


def _are_masked(versions: Iterable[_RowVersion], masks: Masks) -> bool:
    """Tell whether every change of a row is in a masked value, and none is only in its style."""
    return all(
        old.text != new.text and masks.without_values(old.text) == masks.without_values(new.text)
        for (_, old), (_, new) in pairwise(versions)
    )
