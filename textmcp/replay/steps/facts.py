"""The facts that a `=` line may state of a frame: how each is written, read and checked."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from textmcp.journal.model import Status, Step
from textmcp.render.highlight import highlights
from textmcp.render.words import one_line
from textmcp.replay.compare import cursor_of, same_text, title_of
from textmcp.replay.masks import Masks
from textmcp.replay.steps.values import NONE, STRING, Mistake, as_json, read_text, write_text

STATE = re.compile(r"(idle|busy)(?: \(.*\))?|(exited) (0 \(crashed\)|[0-9]{1,3})|(killed) (\w+)")
_SELECTION = re.compile(rf"(?=\S)(\[[0-9]+,[0-9]+ [0-9]+[×x]1\])?\s*({STRING})?\s*")
_ROUTE_PATTERN = re.compile(r"\s+\(route \S+\)$")  # the header adds it

Selection = tuple[str | None, str | None]  # a span and its text


class Fact(NamedTuple):
    read: Callable[[str], Any]
    of: Callable[[Step], str]  # as it is written
    # For a fact that journals are not compared by. The others become part of the expected step.
    holds: Callable[[Any, Step, Masks], bool] | None = None


def _read_state(text: str) -> Status:
    if not (found := STATE.fullmatch(text)):
        raise Mistake("a state is idle, busy, exited CODE or killed SIGNAL.")
    words: list[Any] = list(filter(None, found.groups()))
    return Status(*words)


def _state_of(step: Step) -> str:
    """Why an app is busy is chance."""
    status = step.status or Status()
    return str(status) if status.ended else status.state


def _numbers(pattern: str, example: str) -> Callable[[str], tuple[int, ...]]:
    def read(text: str) -> tuple[int, ...]:
        if not (found := re.fullmatch(pattern.replace("N", "([0-9]{1,9})"), text)):
            raise Mistake(f"{text[:40]!r} should be like {example}.")
        return tuple(int(number) for number in found.groups() if number)

    return read


def _route_of(step: Step) -> str:
    href = step.place.href
    return href if href and re.fullmatch(r"/[!#-~]*", href) else write_text(href)


def _has_focus(words: str | None, step: Step, _: Masks) -> bool:
    """A widget's id or its type is enough."""
    focus = step.place.focus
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


def _is_highlighted(wanted: list[Selection], step: Step, masks: Masks) -> bool:
    shown = _selections(step)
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
    "state": Fact(_read_state, _state_of),
    "route": Fact(lambda text: read_text(_ROUTE_PATTERN.sub("", text)), _route_of),
    "title": Fact(read_text, lambda step: write_text(title_of(step))),
    "cursor": Fact(
        _numbers("N, ?N|hidden|none", "4,2 or hidden"),
        lambda step: cursor_of(step.frame) if step.frame else "hidden",
    ),
    "focus": Fact(read_text, lambda step: one_line(step.place.focus or NONE), _has_focus),
    "modal": Fact(
        read_text,
        lambda step: write_text(step.modal or None),
        lambda name, step, _: name == (step.modal or None),
    ),
    "highlight": Fact(
        _read_highlight,
        lambda step: "  ".join(f"{at} {as_json(text)}" for at, text in _selections(step)) or NONE,
        _is_highlighted,
    ),
    "size": Fact(
        _numbers("N[×x]N", "80×24"),
        lambda step: "{}×{}".format(*_size_of(step)),
        lambda size, step, _: size == _size_of(step),
    ),
    "scrolled off": Fact(
        _numbers("N", "12"),
        lambda step: str(step.scrolled),
        lambda count, step, _: count == (step.scrolled,),
    ),
}
