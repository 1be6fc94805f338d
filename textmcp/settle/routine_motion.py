"""This module learns which parts of the screen move by themselves, as a spinner or a clock does.

A late answer also comes with no input, but it comes once, and soon after a key. Routine motion
repeats, and goes on long after the last key. It is forgotten once it stops.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from textmcp.core.frame import Row
from textmcp.settle.thresholds import LONG_WATCH, QUIET, SLOWEST_MOTION, WATCH

# A word is in motion once it has changed this often between two inputs. The whole screen must
# change this often, and still do so long after an input.
WORD_CHANGES, SCREEN_CHANGES = 2, 3
MISSED_BEATS, SLACK = 2.5, 0.1  # Motion has stopped after this many of its pauses, and seconds.

LONGEST_TICK = 5  # A clock moves on by at most this many seconds or minutes at once.

_CLOCK = re.compile(r"\d+(:\d\d){1,3}|\b\d+(\.\d+)?s\b")
_CURSOR_MARKS = set(" _|█▉▊▋▌▍▎▏")
_SPINNER_MARKS = re.compile(r"[|/\\\-⠁-⣿◐-◓◴-◷▖-▟✢-❋·]+")


class Word(NamedTuple):
    """A `Word` is a run of cells between blanks, in which something has changed."""

    y: int
    start: int
    end: int
    looks_routine: bool = False  # It changed as only a clock, a spinner or a blinking cursor does.
    is_time: bool = False  # It changed as a clock does.

    def continues(self, other: "Word") -> bool:
        """Return whether this is the same kind of change as `other`, in the same place.

        So typing at a blinking cursor is not taken for its blink.
        """
        overlaps = self.start < other.end and other.start < self.end
        return overlaps and self.looks_routine == other.looks_routine


@dataclass
class Beat:
    """A `Beat` records how regularly one part of the screen changes."""

    last_at: float
    count: int = 1  # It has changed this often by itself.
    count_at_input: int = 0
    pause: float = 0.0  # This is the longest recent time between two changes.
    is_proven: bool = False  # It has moved when no answer to an input was to be expected.
    looks_routine: bool = False

    def note(self, at: float) -> None:
        pause, self.last_at = at - self.last_at, at
        if pause > SLOWEST_MOTION:
            self.count, self.count_at_input, self.pause, self.is_proven = 1, 0, 0.0, False
        else:
            self.count, self.pause = self.count + 1, max(pause, 0.9 * self.pause)

    def has_stopped(self, now: float, *, has_rhythm: bool = True) -> bool:
        """Return whether the next change is overdue. Without a rhythm, any pause may be normal."""
        usual = MISSED_BEATS * self.pause + SLACK if has_rhythm else SLOWEST_MOTION
        return now - self.last_at > min(usual, SLOWEST_MOTION)

    def goes_on(self, now: float) -> bool:
        return (self.is_proven or self.looks_routine) and not self.has_stopped(now)


class RoutineMotion:
    """`RoutineMotion` knows which words change by themselves, and whether the whole screen does.

    The whole screen moves if ever other words change, as in a game or a list of processes.
    """

    def __init__(self, started_at: float) -> None:
        self._rows: dict[int, dict[Word, Beat]] = {}
        self._screen: Beat | None = None
        self._delays: list[float] = []  # The screen has lately changed this long after an input.
        self._input_at = started_at
        self._has_had_input = self._has_drawn = False

    def note_input(self, at: float) -> None:
        """Forget the words that have not proved to be routine, since an input begins anew."""
        self._judge_screen()  # What the last input set moving is routine for this one.
        self._delays = [delay for delay in self._delays if delay > LONG_WATCH]
        rows = (
            (y, {word: beat for word, beat in beats.items() if beat.goes_on(at)})
            for y, beats in self._rows.items()
        )
        self._rows = {y: beats for y, beats in rows if beats}
        for beats in self._rows.values():
            for beat in beats.values():
                beat.count_at_input = beat.count
        self._input_at, self._has_had_input = at, True

    def has_motion_in(self, y: int) -> bool:
        return y in self._rows

    def is_routine(self, word: Word, now: float) -> bool:
        return any(beat.goes_on(now) for beat in self._beats_of(word))

    def is_proven(self, word: Word, now: float) -> bool:
        """Return whether a word is known to be routine by its timing, and not by its looks."""
        return any(beat.is_proven and beat.goes_on(now) for beat in self._beats_of(word))

    def delay_of(self, word: Word) -> float | None:
        """Return how long after the last input a word changed by itself, if it did so just once."""
        once = (beat for beat in self._beats_of(word) if beat.count == beat.count_at_input + 1)
        return next((beat.last_at - self._input_at for beat in once), None)

    def moves_everywhere(self, now: float) -> bool:
        return self._screen is not None and self._screen.goes_on(now)

    def note_word(self, word: Word, at: float, *, unprompted: bool) -> bool:
        """Record that `word` changed at the time `at`, and return whether that is routine.

        `unprompted` says that the app was idle, or had not had any input.
        """
        is_routine = self.is_routine(word, at)
        if not (unprompted or is_routine):
            return False
        beats = self._rows.setdefault(word.y, {})
        earlier = [beats.pop(known) for known in list(beats) if word.continues(known)]
        if earlier:
            beat = max(earlier, key=lambda beat: (beat.is_proven, beat.last_at))
            if unprompted:
                beat.note(at)
            elif at - self._input_at > QUIET:  # A change that comes at once may be the answer.
                beat.last_at = at
        else:
            beat = Beat(at, pause=1.0, looks_routine=True) if word.looks_routine else Beat(at)
        is_no_answer = not self._has_had_input or at - self._input_at > LONG_WATCH
        beat.is_proven |= beat.count >= WORD_CHANGES and is_no_answer
        beats[word] = beat
        return beat.is_proven or beat.looks_routine

    def note_other_change(self, at: float, *, unprompted: bool) -> None:
        """Record that the screen changed outside the words that are known to move."""
        if not self._has_had_input and not (unprompted and self._has_drawn):
            # However long a start takes, what it draws is no motion. So delays count from here.
            self._input_at, self._has_drawn = at, True
        delay = at - self._input_at
        if delay <= QUIET:
            return  # This is the input's own answer.
        beat, delays = self._screen, self._delays
        if beat is None or beat.has_stopped(at, has_rhythm=beat.is_proven or len(delays) > 1):
            beat, delays = Beat(at), []
        beat.note(at)
        # A slow answer comes equally long after each key, and so counts only once.
        if delay > WATCH and all(abs(delay - other) > QUIET for other in delays):
            delays = [*delays, delay][-SCREEN_CHANGES:]
        self._screen, self._delays = beat, delays
        if unprompted:
            self._judge_screen()

    def _beats_of(self, word: Word) -> Iterator[Beat]:
        return (beat for known, beat in self._rows.get(word.y, {}).items() if word.continues(known))

    def _judge_screen(self) -> None:
        if self._screen and len(self._delays) == SCREEN_CHANGES and self._delays[-1] > LONG_WATCH:
            self._screen.is_proven = True


def changed_words(y: int, old: Row, new: Row, cols: int) -> Iterator[Word]:
    """Yield each word of row `y` whose text or style differs between `old` and `new`."""
    was, now = old.cells(cols), new.cells(cols)
    styles = zip(old.styles(cols), new.styles(cols), strict=True)
    differs = [was[x] != now[x] or before != after for x, (before, after) in enumerate(styles)]
    for is_word, group in groupby(range(cols), lambda x: differs[x] or was[x] != " "):
        columns = list(group)
        if is_word and (changed := [x for x in columns if differs[x]]):
            start, end = columns[0], columns[-1] + 1
            marks = was[changed[0]], now[changed[0]]
            is_time = _is_clock_tick("".join(was[start:end]), "".join(now[start:end]))
            is_mark = len(changed) == 1 and _is_blink_or_turn(*marks)
            yield Word(y, start, end, is_time or is_mark, is_time)


def _is_blink_or_turn(old: str, new: str) -> bool:
    """Return whether one cell's change is that of a blinking cursor or of a spinner."""
    return old == new or {old, new} <= _CURSOR_MARKS or bool(_SPINNER_MARKS.fullmatch(old + new))


def _is_clock_tick(old: str, new: str) -> bool:
    """Return whether a word's only change is that a time in it has moved by a small step."""
    if old == new or _CLOCK.sub("0", old) != _CLOCK.sub("0", new):
        return False
    times = zip(_CLOCK.finditer(old), _CLOCK.finditer(new), strict=False)
    return all(abs(_units(was[0]) - _units(now[0])) <= LONGEST_TICK for was, now in times)


def _units(time: str) -> float:
    """Return a time such as 1:05 or 2.5s as a count of its smallest unit."""
    parts = reversed(time.removesuffix("s").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))
