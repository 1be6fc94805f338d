"""A test: its settings, and steps that each have a call and what must hold after it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textmcp.compare.masks import Cell, Masks
from textmcp.core.json_objects import Json
from textmcp.core.step import END, Status, Step
from textmcp.testing.assertions import Assertion, Errors, NothingElse, State, traits_of

if TYPE_CHECKING:
    from textmcp.project.launch import Launch
    from textmcp.testing.steps.parser import StepsFile


class SourceLine(NamedTuple):
    """One thing that a line of a `.steps` file says."""

    number: int
    subject: str  # as a `Difference` names it
    text: str  # a line that says just this
    position: int | None = None  # of the row, the scrolled-off line or the error that it gives


@dataclass
class TestStep:
    # Its number, tool, arguments, secrets and error. From a journal, it has all that was recorded.
    call: Step
    assertions: list[Assertion] = field(default_factory=list)
    moving: set[Cell] = field(default_factory=set)  # the cells that are not compared
    after: float = 0.0  # seconds from the last input until the app has drawn what is expected
    pause: float = 0.0  # seconds that then passed, in the recording, before the next input
    is_call: bool = True  # If not, it only awaits what the app does by itself.
    line: int | None = None  # of the call, in a `.steps` file
    source: list[SourceLine] = field(default_factory=list)  # the lines under it

    @property
    def is_end(self) -> bool:
        return self.call.tool == END

    @property
    def is_numbered(self) -> bool:
        """Whether its number is its own. What the app did between two calls has the first's."""
        return self.is_call or self.is_end

    @property
    def is_input(self) -> bool:
        """Whether it gives the app something to answer."""
        return self.is_call and traits_of(self.call.tool).effect == "acts"

    @property
    def restarts(self) -> bool:
        return self.is_call and traits_of(self.call.tool).restarts

    @property
    def needs_frame(self) -> bool:
        return any(assertion.needs_frame for assertion in self.assertions)

    @property
    def state(self) -> Status | None:
        """The one that it states, if it does."""
        stated = (each.status for each in self.assertions if isinstance(each, State))
        return next(stated, Status() if self.is_complete else None)

    @property
    def is_busy(self) -> bool:
        return self.state is not None and self.state.state == "busy"

    @property
    def errors(self) -> Sequence[str]:
        return next((each.entries for each in self.assertions if isinstance(each, Errors)), ())

    @property
    def is_complete(self) -> bool:
        """Whether it says that nothing else happened."""
        return any(isinstance(assertion, NothingElse) for assertion in self.assertions)

    @property
    def asks_for_a_frame(self) -> bool:
        """Whether it has a lone `|`, which an update fills in."""
        return [line.text for line in self.source] == ["|"]


@dataclass(frozen=True)
class Test:
    path: Path
    meta: Json
    launch: "Launch"  # how it starts on this machine
    launch_without_flags: "Launch"
    masks: Masks
    steps: list[TestStep]  # The first is the launch.
    file: "StepsFile | None" = None  # None for a journal
