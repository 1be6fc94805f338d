"""Chooses the name under which live replay asks for each secret, such as `PASSWORD_2`."""

import re
from collections.abc import Iterable


class ReplayNames:
    """Remembers the name of each secret value, and numbers the names that would clash."""

    def __init__(self) -> None:
        self._by_value: dict[str, str] = {}
        self._declared: set[str] = set()  # Each of these names belongs to one value alone.
        self._closed_to_prompts: set[str] = set()
        self._expected: dict[tuple[int | None, str], list[str]] = {}  # The key is (step, value).

    def assign(self, value: str, name: str) -> None:
        self._by_value[value] = name

    def name_for(self, value: str, taken: Iterable[str] = ()) -> str:
        """Return the name of `value`, or else the first `REDACTED_n` that is free."""
        if value in self._by_value:
            return self._by_value[value]
        return _first_free("REDACTED", {*self._by_value.values(), *taken})

    def declare(self, value: str, stem: str) -> str:
        """Name `value` `stem`, with a number if another declared value has that, and return it."""
        name = self._by_value.get(value, "")
        if not re.fullmatch(rf"{stem}(_\d+)?", name):
            name = _first_free(stem, self._declared)
        self._declared.add(name)
        self._by_value[value] = name
        return name

    def declared_name(self, value: str) -> str | None:
        """Return the name of `value`, if that name was declared."""
        name = self._by_value.get(value)
        return name if name in self._declared else None

    def reserve(self, value: str, stem: str) -> None:
        """Declare a name for `value`, and keep password prompts from getting the same one."""
        self._closed_to_prompts.add(self.declare(value, stem))

    def new_password(self) -> str:
        """Return a name for the answer to one password prompt, even if an earlier one was equal."""
        name = _first_free("PASSWORD", self._closed_to_prompts)
        self._closed_to_prompts.add(name)
        return name

    def release_password(self, name: str) -> None:
        """Let the next password prompt have this name again."""
        self._closed_to_prompts.discard(name)

    def expect(self, step: int, value: str, name: str) -> None:
        """Keep `name` for the next run of stars that replaces `value` in that step's arguments."""
        self._expected.setdefault((step, value), []).append(name)

    def take_expected(self, step: int | None, value: str) -> str | None:
        """Remove and return the oldest name that `expect` has kept for this step and value."""
        names = self._expected.get((step, value))
        return names.pop(0) if names else None


def _first_free(stem: str, taken: set[str]) -> str:
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)
