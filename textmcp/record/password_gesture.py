"""Typing at a password prompt: one secret, however slowly it is typed and however corrected."""

from textmcp.core.json_objects import Json
from textmcp.record.gestures import ENTER, Gesture, Typing, key_of, kind_of, text_of
from textmcp.redaction.passwords import PasswordTracker
from textmcp.redaction.typed_line import ERASERS, erased
from textmcp.terminal.input.decoder import Input, PasteInput
from textmcp.terminal.input.modes import InputModes


class Password(Typing):
    def __init__(self, modes: InputModes, tracker: PasswordTracker) -> None:
        super().__init__(modes)
        self._tracker, self._line = tracker, ""

    @property
    def text(self) -> str:
        return self._line

    @property
    def is_complete(self) -> bool:
        return super().is_complete or self._line.endswith("\n")

    @property
    def outlasts_pauses(self) -> bool:
        return True

    def takes(self, event: Input) -> bool:
        # A visit to a password manager moves the pointer and the focus, and changes no text.
        is_aside = kind_of(event) is Gesture or str(key_of(event)) in ("focus", "blur")
        edits = text_of(event) is not None or event.raw in ERASERS
        return edits or is_aside or key_of(event) == ENTER

    def add(self, event: Input) -> None:
        if event.raw in ERASERS:
            self._line = erased(self._line, event.raw)
        else:
            self._line += event.text if isinstance(event, PasteInput) else text_of(event) or ""
        super().add(event)

    def call(self) -> tuple[str, Json]:
        tool, arguments = super().call()
        return tool, arguments | {"secret": self._tracker.name}
