"""Typing at a password prompt: one secret, however slowly it is typed and however corrected."""

import re

from textmcp.journal.model import Json
from textmcp.record.gestures import ENTER, Gesture, Typing, key_of, kind_of, text_of
from textmcp.redaction.secrets import MIN_PASSWORD_LENGTH, Secrets
from textmcp.terminal.decode import Input, PasteInput
from textmcp.terminal.modes import InputModes

# What each key takes off the end of the line.
ERASERS = {"backspace": r".\Z", "ctrl+h": r".\Z", "ctrl+w": r"\w*\W*\Z", "ctrl+u": r".*\Z"}


class Password(Typing):
    def __init__(self, modes: InputModes, name: str, secrets: Secrets) -> None:
        super().__init__(modes)
        self._name, self._secrets = name, secrets
        self._line = ""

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
        edits = text_of(event) is not None or str(key_of(event)) in ERASERS
        return edits or is_aside or key_of(event) == ENTER

    def add(self, event: Input) -> None:
        if erased := ERASERS.get(str(key_of(event))):
            if text_of(self.events[-1]):  # a prompt that echoes has shown this attempt too
                self.keep_out()
            self._line = re.sub(erased, "", self._line, count=1)
        else:
            self._line += event.text if isinstance(event, PasteInput) else text_of(event) or ""
        super().add(event)

    def keep_out(self) -> None:
        """Have the journal mask the line as it stands, wherever it shows."""
        line = self._line.rstrip("\n")
        self._secrets.learn(line, self._name, min_length=MIN_PASSWORD_LENGTH, typed=True)

    def call(self) -> tuple[str, Json]:
        tool, arguments = super().call()
        return tool, arguments | {"secret": self._name}
