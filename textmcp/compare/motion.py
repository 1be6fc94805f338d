"""Learning what moves by itself, from the frames that a session showed between its inputs.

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
from textmcp.compare.variations import LearnedMask, variations
from textmcp.core.frame import Frame, Row

MAX_VERSIONS = 64  # of a row, between two inputs
MAX_CHANGES = 500  # of rows, which are searched for values
MAX_MASKS = 20
REPAINT = 8.0  # milliseconds. A frame that is drawn over sooner may be one half of a repaint.
MOMENTS = (Shape.DATE, Shape.TIME)  # One change shows that these move. Other values need two.
# A value has stopped once it stays this many times longer than it did between two changes.
STILL = 2.5


class Sample(NamedTuple):
    at: float  # milliseconds
    frame: Frame


class LearnedMotion(NamedTuple):
    masks: list[LearnedMask]
    cells: dict[int, set[Cell]]  # by the key of a step
    rows_of_words: set[int]  # in which letters changed while the app was idle


class _Step(NamedTuple):
    key: int
    at: float
    frame: Frame
    is_busy: bool
    changes_before: int


@dataclass
class _Stretch:
    """The time from one input to the next, from the first step that took a frame."""

    steps: list[_Step] = field(default_factory=list)
    has_rested: bool = False  # One of its steps found the app idle.
    until: float = 0.0
    count: int = 0  # of the changes so far
    changes: dict[Cell, list[int]] = field(default_factory=dict)  # the counts of the last two
    # The last versions of each row that has changed since the app rested, with their times.
    versions: dict[int, deque[tuple[float, Row]]] = field(default_factory=dict)

    def moving_after(self, step: _Step) -> set[Cell]:
        # One later change is the app's next move. After a busy step it is work half done.
        needed = 1 if step.is_busy else 2
        return {
            cell
            for cell, counts in self.changes.items()
            if len(counts) >= needed and counts[-needed] > step.changes_before
        }

    def rows_of_words(self, masks: Masks) -> Iterator[int]:
        for y, versions in self.versions.items():
            texts = (masks.without_values(row.text) for _, row in versions)
            letters = ["".join(filter(str.isalpha, text)) for text in texts]
            if sum(old != new for old, new in pairwise(letters)) >= 2:
                yield y

    def room_for_words(self, y: int) -> set[Cell]:
        """Return a row's changing part and the blanks after it, since texts vary in length."""
        cols = self.steps[-1].frame.cols
        columns = [x for x in range(cols) if (x, y) in self.changes]
        shown = self.versions[y][-1][1].cells(cols)
        end = next((x for x in range(columns[-1] + 1, cols) if shown[x] != " "), cols)
        return {(x, y) for x in range(columns[0], end)}

    def animations(self) -> Iterator[Animation]:
        """Yield the rows that had changed thrice and were still at it."""
        for y, versions in self.versions.items():
            times = [at for at, _ in versions][1:]
            periods = [later - earlier for earlier, later in pairwise(times)]
            if periods[1:] and self.until - times[-1] < STILL * max(periods):
                rows = [row for _, row in versions]
                yield Animation(y, rows, self.steps[-1].frame.cols, max(periods))

    def may_show(self, animation: Animation, step: _Step) -> bool:
        """Tell whether a step shows the animation, and was not seen to stand still."""
        versions = self.versions.get(animation.y)
        since = max(step.at, versions[-1][0] if versions else 0)
        return self.until - since < STILL * animation.period and animation.is_in(step.frame)


class Motion:
    def __init__(self) -> None:
        self._stretches = [_Stretch()]
        self._timeline: list[Sample] = []
        self._last: Sample | None = None  # None from an input until a step has taken a frame

    @property
    def is_following(self) -> bool:
        return self._last is not None

    def see_input(self, at: float) -> None:
        if self._last:
            self._stretches[-1].until = at
            self._stretches.append(_Stretch())
        self._last = None

    def see_step(self, key: int, sample: Sample, *, is_busy: bool) -> None:
        self.see(sample)
        stretch, self._last = self._stretches[-1], sample
        stretch.steps.append(_Step(key, *sample, is_busy, stretch.count))
        stretch.has_rested |= not is_busy
        stretch.until = sample.at
        self._timeline.append(sample)

    def see(self, sample: Sample) -> bool:
        """Take a frame that was drawn since a step, with no input. Return whether it is new."""
        if not self._last or self._last.frame.grid == sample.frame.grid:
            return False
        stretch, last, self._last = self._stretches[-1], self._last, sample
        stretch.count += 1
        cells = list(changed_cells(last.frame, sample.frame))
        for cell in cells:
            stretch.changes[cell] = [*stretch.changes.get(cell, ())[-1:], stretch.count]
        if stretch.has_rested:
            self._timeline.append(sample)
            for y in {y for _, y in cells}:
                first = deque([(last.at, last.frame.grid[y])], MAX_VERSIONS)
                stretch.versions.setdefault(y, first).append((sample.at, sample.frame.grid[y]))
        return True

    def see_afterwards(self, samples: Iterable[Sample]) -> None:
        """Take the frames of a last look at the app, after its last step."""
        for sample in samples:
            self.see(sample)
            self._timeline.append(sample)
            self._stretches[-1].until = sample.at

    def learn(self, known: Masks, *, with_masks: bool = True) -> LearnedMotion:
        """What the `known` masks cover is not learned again."""
        learned: list[LearnedMask] = []
        for mask, period in self._candidates(known) if with_masks else ():
            is_endless = mask.kind in (*MOMENTS, Shape.SPINNER) or not self._stands_still(
                mask, period
            )
            if is_endless and mask.adds_to(known):
                learned.append(mask)
                known |= Masks((mask.pattern,))
        words = [set(stretch.rows_of_words(known)) for stretch in self._stretches]
        return LearnedMotion(learned, self._moving_cells(known, words), set().union(*words))

    def _moving_cells(self, masks: Masks, rows_of_words: list[set[int]]) -> dict[int, set[Cell]]:
        cells: dict[int, set[Cell]] = defaultdict(set)
        endless: dict[Hashable, Animation] = {}  # Many stretches may show the same one.
        for stretch, words in zip(self._stretches, rows_of_words, strict=True):
            masked = {y for y, versions in stretch.versions.items() if _are_masked(versions, masks)}
            for step in stretch.steps:
                moving = {cell for cell in stretch.moving_after(step) if cell[1] not in masked}
                rooms = map(stretch.room_for_words, words & {y for _, y in moving})
                cells[step.key] = moving.union(*rooms)
            is_last = stretch is self._stretches[-1]
            for animation in (each for each in stretch.animations() if each.y not in masked):
                cells[stretch.steps[-1].key] |= animation.cells if is_last else set()
                # A countdown ends on a result, which must be compared.
                if is_last or animation.repeats:
                    endless[animation.identity] = animation
        for stretch in self._stretches:
            for step, animation in product(stretch.steps, endless.values()):
                cells[step.key] |= animation.cells if stretch.may_show(animation, step) else set()
        return cells

    def _candidates(self, known: Masks) -> Iterator[tuple[LearnedMask, float]]:
        """Yield a mask for each value that has changed enough, and its longest time unchanged."""
        masks: dict[str, LearnedMask] = {}
        periods: dict[str, list[float]] = defaultdict(list)
        budget = MAX_CHANGES
        for versions in (each for stretch in self._stretches for each in stretch.versions.values()):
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
        moving = [m for m in masks.values() if m.kind in MOMENTS or periods[m.pattern]]
        for mask in [mask for mask in moving if mask.kind != Shape.WORDS][:MAX_MASKS]:
            yield mask, max(periods[mask.pattern], default=0)

    def _stands_still(self, mask: LearnedMask, period: float) -> bool:
        """Tell whether anything that it matches ever stops, as a finished count does."""
        masks, since = Masks((mask.pattern,)), dict[tuple[int, int, str], float]()
        values: dict[str, list[tuple[int, str]]] = {}
        for at, frame in self._timeline:
            for text in set(frame.lines) - values.keys():
                found = masks.values_in(text, "")[0]
                values[text] = [(start, text[start:end]) for start, end, _ in found]
            shown = ((y, *value) for y, text in enumerate(frame.lines) for value in values[text])
            since = {key: since.get(key, at) for key in shown}
            if any(at - first > STILL * period for first in since.values()):
                return True
        return False


def _are_masked(versions: Iterable[tuple[float, Row]], masks: Masks) -> bool:
    """Tell whether each change of a row is one of a masked value, and none only of a style."""
    return all(
        old.text != new.text and masks.without_values(old.text) == masks.without_values(new.text)
        for (_, old), (_, new) in pairwise(versions)
    )
