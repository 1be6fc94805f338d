"""This module keeps the window's title, and the titles that an app has saved."""

import re
from dataclasses import dataclass

MAX_TITLE_LENGTH = 512
MAX_SAVED_TITLES = 16

_NOT_IN_TITLES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


@dataclass(slots=True)
class Titles:
    current: str = ""
    saved: tuple[str, ...] = ()

    def set(self, title: str) -> None:
        self.current = _NOT_IN_TITLES.sub("", title)[:MAX_TITLE_LENGTH]

    def push(self) -> None:
        self.saved = (*self.saved, self.current)[-MAX_SAVED_TITLES:]

    def pop(self) -> None:
        if self.saved:
            self.current = self.saved[-1]
            self.saved = self.saved[:-1]
