"""The facts that a `=` line may state of a frame: how each is written, read and checked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from textmcp.analysis.highlights import highlights
from textmcp.compare.off_screen_text import same_text
from textmcp.core.formatting import one_line, quoted
from textmcp.core.step import Step
from textmcp.testing.assertions import Assertion, Evidence, Lines
from textmcp.testing.outcome import Difference
from textmcp.testing.steps.syntax import NONE, STRING, Mistake, as_json, read_text, write_text

_SELECTION = re.compile(rf"(?=\S)(\[[0-9]+,[0-9]+ [0-9]+[×x]1\])?\s*({STRING})?\s*")
_ROUTE_PATTERN = re.compile(r"\s+\(route \S+\)$")  # the header adds it

Selection = tuple[str | None, str | None]  # a span and its text


class Fact(NamedTuple):
    read: Callable[[str], Any]  # from how it is written to a value
    of: Callable[[Step], str]  # how a step's is written
    holds: Callable[[Any, Evidence], bool]
    put: Callable[[Any, Step], Step] = lambda _, step: step  # into an expected step


@dataclass(frozen=True)
class StatedFact(Assertion):
    name: str
    text: str

    @classmethod
    def of(cls, name: str, step: Step) -> Self:
        return cls(name, FACTS[name].of(step))

    @property
    def value(self) -> Any:
        return FACTS[self.name].read(self.text)

    def laid_over(self, step: Step, before: Step | None, actual: Step) -> Step:
        return FACTS[self.name].put(self.value, step)

    def check(self, evidence: Evidence) -> Iterator[Difference]:
        fact = FACTS[self.name]
        if evidence.actual.frame and not fact.holds(self.value, evidence):
            old, new = (one_line(text, 200) for text in (self.text, fact.of(evidence.actual)))
            if self.name == "route":
                old, new = (quoted(text) if text[0] == "/" else text for text in (old, new))
            yield Difference(self.name, f"{self.name}: {old} → {new}")

    def rewrite(self, new: Step, before: Step | None) -> Lines:
        return {self.name: [f"= {self.name}: {FACTS[self.name].of(new)}"]}


def title_of(step: Step) -> str | None:
    return step.place.title or (step.frame.title if step.frame else None)


def _with_title(title: str | None, step: Step) -> Step:
    frame = step.frame and replace(step.frame, title=title)
    return replace(step, frame=frame, place=step.place._replace(title=None if frame else title))


def _cursor_of(step: Step) -> str:
    frame = step.frame
    return "{},{}".format(*frame.cursor) if frame and frame.cursor_visible else "hidden"


def _with_cursor(place: tuple[int, int] | tuple[()], step: Step) -> Step:
    if not step.frame:
        return step
    frame = replace(step.frame, cursor=place or step.frame.cursor, cursor_visible=bool(place))
    return replace(step, frame=frame)


def _has_cursor(place: tuple[int, int] | tuple[()], evidence: Evidence) -> bool:
    """Whatever draws a cell that is left out leaves the cursor beside it."""
    frame, expected = evidence.actual.frame, evidence.expected
    assert frame
    if not (place and frame.cursor_visible):
        return bool(place) == frame.cursor_visible
    if place == frame.cursor or expected.is_busy:  # A busy app's is wherever it has come to.
        return True
    if {place[1], frame.cursor[1]} <= evidence.cells.shifted_rows:
        return True
    behind = [(max(x - 1, 0), y) for x, y in (place, frame.cursor)]
    is_moving = any(cell in evidence.moving for cell in behind)
    return is_moving or all(map(evidence.masks.in_region, behind))


def _is_text(of: Callable[[Step], str | None]) -> Callable[[str | None, Evidence], bool]:
    return lambda text, evidence: same_text(text or "", of(evidence.actual) or "", evidence.masks)


def _numbers(pattern: str, example: str) -> Callable[[str], tuple[int, ...]]:
    def read(text: str) -> tuple[int, ...]:
        if not (found := re.fullmatch(pattern.replace("N", "([0-9]{1,9})"), text)):
            raise Mistake(f"{text[:40]!r} should be like {example}.")
        return tuple(int(number) for number in found.groups() if number)

    return read


def _route_of(step: Step) -> str:
    href = step.place.href
    return href if href and re.fullmatch(r"/[!#-~]*", href) else write_text(href)


def _has_focus(words: str | None, evidence: Evidence) -> bool:
    """A widget's id or its type is enough."""
    focus = evidence.actual.place.focus
    return set(words.split()) <= set(focus.split()) if words and focus else words == focus


def _read_highlight(text: str) -> list[Selection]:
    selections, position = [], len(text) if text == NONE else 0
    while position < len(text):
        if not (found := _SELECTION.match(text, position)) or not found[0]:
            raise Mistake('a highlight is like [2,3 6×1] "Damson", or just "Damson", or none.')
        selections.append((found[1] and found[1].replace("x", "×"), read_text(found[2] or NONE)))
        position = found.end()
    return selections


def _selections(step: Step) -> list[tuple[str, str]]:
    return [(str(each.span), one_line(each.text, 80)) for each in highlights(step)]


def _is_highlighted(wanted: list[Selection], evidence: Evidence) -> bool:
    shown, masks = _selections(evidence.actual), evidence.masks
    return bool(wanted) == bool(shown) and all(
        any(
            span in (None, at) and (text is None or same_text(text, words, masks))
            for at, words in shown
        )
        for span, text in wanted
    )


def _size_of(step: Step) -> tuple[int, int]:
    return (step.frame.cols, step.frame.rows) if step.frame else (0, 0)


FACTS = {
    "route": Fact(
        lambda text: read_text(_ROUTE_PATTERN.sub("", text)),
        _route_of,
        _is_text(lambda step: step.place.href),
        lambda href, step: replace(step, place=step.place._replace(href=href)),
    ),
    "title": Fact(
        read_text, lambda step: write_text(title_of(step)), _is_text(title_of), _with_title
    ),
    "cursor": Fact(
        _numbers("N, ?N|hidden|none", "4,2 or hidden"), _cursor_of, _has_cursor, _with_cursor
    ),
    "focus": Fact(read_text, lambda step: one_line(step.place.focus or NONE), _has_focus),
    "modal": Fact(
        read_text, lambda step: write_text(step.modal or None), _is_text(lambda step: step.modal)
    ),
    "highlight": Fact(
        _read_highlight,
        lambda step: "  ".join(f"{at} {as_json(text)}" for at, text in _selections(step)) or NONE,
        _is_highlighted,
    ),
    "size": Fact(
        _numbers("N[×x]N", "80×24"),
        lambda step: "{}×{}".format(*_size_of(step)),
        lambda size, evidence: size == _size_of(evidence.actual),
    ),
    "scrolled off": Fact(
        _numbers("N", "12"),
        lambda step: str(step.scrolled),
        lambda count, evidence: count == (evidence.actual.scrolled,),
    ),
}
# These stay as they were unless a step changes them. Each has its value before the first frame.
CARRIED = {"route": NONE, "title": NONE, "cursor": "hidden"}
