"""Waiting for something to happen."""

import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Annotated

from pydantic import Field, ValidationInfo, field_validator

from textmcp.actions.base import Action, Milliseconds, Phrase, Response
from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Status
from textmcp.render.words import quoted
from textmcp.session.live import LiveSession
from textmcp.terminal.frame import Frame
from textmcp.terminal.search import Page, Pattern

Condition = tuple[str, Callable[[], bool]]  # what is awaited, and whether it is so


class WaitFor(Action):
    """Wait until all the conditions given hold (with none, until idle), and return the frame.
    Use it for slow work, not after ordinary keys."""

    tool = "wait_for"
    returns_frame = asserts = True

    text: Phrase | Annotated[list[Phrase], Field(max_length=100)] | None = None
    gone: Phrase | bool = Field(False, description="Text that must disappear")
    regex: Phrase | bool = Field(False, description="A regex that must match")
    href: Phrase | None = Field(None, description="The route to reach")
    exit: bool = Field(False, description="The app must end")
    fresh: bool = Field(False, description="Match only text drawn since the last input")
    idle: bool = Field(False, description="Fail unless it is then idle")
    styles: bool = False
    quiet_ms: Milliseconds = Field(0, description="The screen must stand still this long")
    timeout_ms: Milliseconds = 5000

    @field_validator("gone", "regex")
    @classmethod
    def _flag_beside_text(cls, value: str | bool, info: ValidationInfo) -> str | bool:
        """A client that holds to the advertised type sends the flag as a word."""
        return (
            {"true": True, "false": False}.get(str(value), value)
            if info.data.get("text")
            else value
        )

    def run(self, session: LiveSession, response: Response) -> None:
        app, conditions = session.app, list(self._conditions(session))
        deadline = time.monotonic() + self.timeout_ms / 1000
        response.shows_frame, response.styles = True, self.styles

        def unmet() -> list[str]:
            return [awaited for awaited, holds in conditions if not holds()]

        missing: list[str] = []

        def is_over() -> bool:
            missing[:] = unmet()
            return not missing or (app.ended is not None and missing != [self._quiet])

        app.wait(is_over, deadline - time.monotonic())
        status = self._then_settle(session, missing, bool(conditions), deadline)
        response.call.status = status
        if status.state == "busy" and (self.idle or not conditions) and not missing:
            missing.append("the app to be idle")
        if missing and app.ended:
            message = f"The app has ended ({app.ended}) while waiting for {' and '.join(missing)}."
            raise TextmcpError(Code.EXITED, message)
        if missing:
            message = f"Timed out after {self.timeout_ms} ms waiting for {' and '.join(missing)}."
            raise TextmcpError(Code.TIMEOUT, message)

    @property
    def time_limit(self) -> float:
        return super().time_limit + self.timeout_ms / 1000

    def _then_settle(
        self, session: LiveSession, missing: list[str], had_conditions: bool, deadline: float
    ) -> Status:
        if missing:
            return session.watcher.settle(0)
        if self.idle or not had_conditions:
            return session.watcher.settle(deadline - time.monotonic())
        return session.watcher.settle(self.patience)

    def _conditions(self, session: LiveSession) -> Iterator[Condition]:
        app = session.app

        @lru_cache(maxsize=2)
        def text_of(frame: Frame) -> str:
            return Page(frame.visible().grid, frame.cols).text

        def shown(text: str, regex: bool) -> Condition:
            pattern = Pattern(text, regex=regex)
            screen = app.terminal.fresh if self.fresh else app.terminal.frame
            return quoted(text), lambda: bool(pattern.scan(text_of(screen())))

        def gone(text: str, regex: bool) -> Condition:
            pattern = Pattern(text, regex=regex)
            return f"{quoted(text)} to go", lambda: not pattern.scan(text_of(app.terminal.frame()))

        # `gone` and `regex` are each a text of their own, or true to say how `text` is meant.
        texts = [self.text] if isinstance(self.text, str) else self.text or []
        condition = gone if self.gone is True else shown
        yield from (condition(text, self.regex is True) for text in texts)
        if isinstance(self.gone, str):
            yield gone(self.gone, self.regex is True)
        elif self.gone and not texts:
            raise TextmcpError(Code.BAD_ARGUMENT, "gone is the text that must disappear.")
        if isinstance(self.regex, str):
            yield shown(self.regex, True)
        if self.href:
            yield f"the route {self.href}", lambda: self._is_at_href(session)
        if self.exit:
            yield "the app to end", lambda: app.ended is not None
        if self.quiet_ms:
            yield self._quiet, self._stillness(session)

    @property
    def _quiet(self) -> str:
        return f"{self.quiet_ms} ms without a change"

    def _is_at_href(self, session: LiveSession) -> bool:
        session.app.refresh_bridge_state()
        place = session.place(session.app.terminal.frame())
        href = place.href or "/"
        return self.href in (href, href.partition("?")[0], place.pattern)

    def _stillness(self, session: LiveSession) -> Callable[[], bool]:
        terminal = session.app.terminal
        frame, since = terminal.frame(), time.monotonic()

        def is_still() -> bool:
            nonlocal frame, since
            if terminal.frame() != frame:
                frame, since = terminal.frame(), time.monotonic()
            return time.monotonic() - since >= self.quiet_ms / 1000

        return is_still
