"""This module reads, writes and checks the facts in a `.steps` file, such as `= cursor: 4,2`.

A fact is one named value of the screen, such as its title, cursor, focus or size.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from textmcp.analysis.highlights import highlights
from textmcp.compare.off_screen_text import same_text
from textmcp.core.formatting import one_line, quoted
from textmcp.core.step import Step
from textmcp.testing.assertions import Assertion, Evidence, LinesBySubject
from textmcp.testing.outcome import Difference
from textmcp.testing.steps.syntax import NONE, STRING, Mistake, as_json, read_text, write_text

_SELECTION = re.compile(rf"(?=\S)(\[[0-9]+,[0-9]+ [0-9]+[×x]1\])?\s*({STRING})?\s*")
_ROUTE_PATTERN = re.compile(r"\s+\(route \S+\)$")  # A reply's header adds this to a route.

Selection = tuple[str | None, str | None]  # It has a highlight's span and its text, if given.
CursorPlace = tuple[int, int] | tuple[()]  # It is empty if the cursor is hidden.


class Fact(NamedTuple):
    """A `Fact` holds the functions that read, write and check one kind of `.steps` line.

    `FACTS` has one for `= title: ...`, one for `= cursor: ...`, and so on.
    """

    read: Callable[[str], Any]  # It turns the text on the line into a value.
    write: Callable[[Step], str]  # It returns the text that states the value that a step has.
    holds: Callable[[Any, Evidence], bool]  # It tells whether the actual step has a value.
    put: Callable[[Any, Step], Step] = lambda _, step: step  # It gives an expected step a value.


@dataclass(frozen=True)
class StatedFact(Assertion):
    """This assertion is a line such as `= cursor: 4,2`.

    There, `name` is "cursor" and `text` is "4,2".
    """

    name: str
    text: str

    @classmethod
    def of(cls, name: str, step: Step) -> Self:
        """Return an assertion that expects the value that `step` has for the fact `name`.

        A fact is a named value of the screen, such as "title" or "cursor".
        """
        return cls(name, FACTS[name].write(step))

    @property
    def value(self) -> Any:
        return FACTS[self.name].read(self.text)

    def apply_to(self, step: Step, previous: Step | None, actual: Step) -> Step:
        return FACTS[self.name].put(self.value, step)

    def check(self, evidence: Evidence) -> Iterator[Difference]:
        fact = FACTS[self.name]
        if evidence.actual.frame and not fact.holds(self.value, evidence):
            old, new = (one_line(text, 200) for text in (self.text, fact.write(evidence.actual)))
            if self.name == "route":
                old, new = (quoted(text) if text[0] == "/" else text for text in (old, new))
            yield Difference(self.name, f"{self.name}: {old} → {new}")

    def rewrite(self, new: Step, previous: Step | None) -> LinesBySubject:
        return {self.name: [f"= {self.name}: {FACTS[self.name].write(new)}"]}


def title_of(step: Step) -> str | None:
    """Return the title of a step's page, or else that of its terminal window."""
    return step.place.title or (step.frame.title if step.frame else None)


def _with_title(title: str | None, step: Step) -> Step:
    frame = step.frame and replace(step.frame, title=title)
    return replace(step, frame=frame, place=step.place._replace(title=None if frame else title))


def _cursor_of(step: Step) -> str:
    frame = step.frame
    return "{},{}".format(*frame.cursor) if frame and frame.cursor_visible else "hidden"


def _with_cursor(place: CursorPlace, step: Step) -> Step:
    if not step.frame:
        return step
    frame = replace(step.frame, cursor=place or step.frame.cursor, cursor_visible=bool(place))
    return replace(step, frame=frame)


def _has_cursor(place: CursorPlace, evidence: Evidence) -> bool:
    """Tell whether the actual cursor is at the expected `place`, or is hidden if that is empty.

    Another position passes too if the app is expected to be busy, or if the cursor follows text
    that the comparison ignores, such as a spinner.
    """
    frame, expected = evidence.actual.frame, evidence.expected
    assert frame
    if not (place and frame.cursor_visible):
        return bool(place) == frame.cursor_visible
    if place == frame.cursor or expected.is_busy:  # A busy app's cursor may be anywhere.
        return True
    if {place[1], frame.cursor[1]} <= evidence.cells.shifted_rows:
        return True
    # Whatever draws a cell that is left out leaves the cursor just after that cell.
    behind = [(max(x - 1, 0), y) for x, y in (place, frame.cursor)]
    is_moving = any(cell in evidence.moving for cell in behind)
    return is_moving or all(map(evidence.masks.in_region, behind))


def _text_check(of: Callable[[Step], str | None]) -> Callable[[str | None, Evidence], bool]:
    """Return a function that checks an expected text, such as a title, against the actual one.

    `of` gets the actual text from a step. Masked parts of the text are ignored.
    """
    return lambda text, evidence: same_text(text or "", of(evidence.actual) or "", evidence.masks)


def _number_reader(pattern: str, example: str) -> Callable[[str], tuple[int, ...]]:
    """Return a function that parses a text such as "80x24" into a tuple of numbers.

    `pattern` is a regex with an N for each number. `example` is quoted if a text does not match.
    """

    def read(text: str) -> tuple[int, ...]:
        if not (found := re.fullmatch(pattern.replace("N", "([0-9]{1,9})"), text)):
            raise Mistake(f"{text[:40]!r} should be like {example}.")
        return tuple(int(number) for number in found.groups() if number)

    return read


def _route_of(step: Step) -> str:
    href = step.place.href
    return href if href and re.fullmatch(r"/[!#-~]*", href) else write_text(href)


def _has_focus(words: str | None, evidence: Evidence) -> bool:
    """Tell whether all of `words`, such as an id or a type, describe the focused widget."""
    focus = evidence.actual.place.focus
    return set(words.split()) <= set(focus.split()) if words and focus else words == focus


def _read_highlight(text: str) -> list[Selection]:
    if text == NONE:
        return []
    selections = []
    position = 0
    while position < len(text):
        if not (found := _SELECTION.match(text, position)) or not found[0]:
            raise Mistake('a highlight is like [2,3 6×1] "Damson", or just "Damson", or none.')
        span = found[1] and found[1].replace("x", "×")
        selections.append((span, read_text(found[2] or NONE)))
        position = found.end()
    return selections


def _selections(step: Step) -> list[tuple[str, str]]:
    return [(str(each.span), one_line(each.text, 80)) for each in highlights(step)]


def _write_highlight(step: Step) -> str:
    return "  ".join(f"{span} {as_json(text)}" for span, text in _selections(step)) or NONE


def _is_highlighted(wanted: list[Selection], evidence: Evidence) -> bool:
    """Tell whether the screen highlights all of `wanted`, or nothing if `wanted` is empty."""
    shown, masks = _selections(evidence.actual), evidence.masks

    def is_shown(span: str | None, text: str | None) -> bool:
        texts_there = (words for at, words in shown if span in (None, at))
        return any(text is None or same_text(text, words, masks) for words in texts_there)

    return all(is_shown(*selection) for selection in wanted) if wanted else not shown


def _size_of(step: Step) -> tuple[int, int]:
    return (step.frame.cols, step.frame.rows) if step.frame else (0, 0)


FACTS = {
    "route": Fact(
        read=lambda text: read_text(_ROUTE_PATTERN.sub("", text)),
        write=_route_of,
        holds=_text_check(lambda step: step.place.href),
        put=lambda href, step: replace(step, place=step.place._replace(href=href)),
    ),
    "title": Fact(
        read=read_text,
        write=lambda step: write_text(title_of(step)),
        holds=_text_check(title_of),
        put=_with_title,
    ),
    "cursor": Fact(
        read=_number_reader("N, ?N|hidden|none", "4,2 or hidden"),
        write=_cursor_of,
        holds=_has_cursor,
        put=_with_cursor,
    ),
    "focus": Fact(
        read=read_text, write=lambda step: one_line(step.place.focus or NONE), holds=_has_focus
    ),
    "modal": Fact(
        read=read_text,
        write=lambda step: write_text(step.modal or None),
        holds=_text_check(lambda step: step.modal),
    ),
    "highlight": Fact(read=_read_highlight, write=_write_highlight, holds=_is_highlighted),
    "size": Fact(
        read=_number_reader("N[×x]N", "80×24"),
        write=lambda step: "{}×{}".format(*_size_of(step)),
        holds=lambda size, evidence: size == _size_of(evidence.actual),
    ),
    "scrolled off": Fact(
        read=_number_reader("N", "12"),
        write=lambda step: str(step.scrolled),
        holds=lambda count, evidence: count == (evidence.actual.scrolled,),
    ),
}
# These facts carry over from frame to frame. Each is given with its value before the first frame.
CARRIED = {"route": NONE, "title": NONE, "cursor": "hidden"}
