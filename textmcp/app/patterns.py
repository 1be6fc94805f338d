"""Match paths against folder names, as the Next.js App Router does. No I/O."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

# The values are strings, or lists of them for a catch-all segment or a repeated query name.
Params = dict[str, Any]


class Kind(IntEnum):
    """In order of precedence."""

    STATIC = 0
    DYNAMIC = 1
    CATCH_ALL = 2
    OPTIONAL_CATCH_ALL = 3


SYNTAX = {
    Kind.OPTIONAL_CATCH_ALL: re.compile(r"\[\[\.\.\.([\w-]+)\]\]"),
    Kind.CATCH_ALL: re.compile(r"\[\.\.\.([\w-]+)\]"),
    Kind.DYNAMIC: re.compile(r"\[([\w-]+)\]"),
    Kind.STATIC: re.compile(r"([^\[\]]+)"),
}


@dataclass(frozen=True)
class Segment:
    kind: Kind
    name: str
    text: str

    @classmethod
    def parse(cls, folder: str) -> Segment:
        for kind, syntax in SYNTAX.items():
            if found := syntax.fullmatch(folder):
                return cls(kind, found[1], folder)
        raise ValueError(f"{folder} is not a segment; write [name], [...name] or [[...name]]")


class Pattern:
    def __init__(self, folders: Iterable[str]) -> None:
        """Raises ValueError for folders that no path could match."""
        self.segments = [Segment.parse(name) for name in folders if not _is_group(name)]
        if any(segment.kind >= Kind.CATCH_ALL for segment in self.segments[:-1]):
            raise ValueError("a catch-all segment must be the last one")
        self.names = [segment.name for segment in self.segments if segment.kind != Kind.STATIC]
        if len(set(self.names)) < len(self.names):
            raise ValueError("two segments have the same parameter name; rename one")

    def __str__(self) -> str:
        return "/" + "/".join(segment.text for segment in self.segments)

    @property
    def rank(self) -> tuple[tuple[Kind, str], ...]:
        """Of two patterns that match a path, the lower wins. Equal ones match the same paths."""
        return tuple((s.kind, s.name if s.kind == Kind.STATIC else "") for s in self.segments)

    def match(self, parts: Sequence[str], *, prefix: bool = False) -> Params | None:
        """The parameters in `parts`, or None. With `prefix`, more parts may follow."""
        params: Params = {}
        for index, segment in enumerate(self.segments):
            if index >= len(parts) and segment.kind != Kind.OPTIONAL_CATCH_ALL:
                return None
            if segment.kind >= Kind.CATCH_ALL:
                return {**params, segment.name: list(parts[index:])}
            if segment.kind == Kind.DYNAMIC:
                params[segment.name] = parts[index]
            elif parts[index] != segment.name:
                return None
        return params if prefix or len(parts) == len(self.segments) else None


@dataclass(frozen=True)
class Location:
    """A place in the app. Both fields are percent-encoded as they were given."""

    path: str
    search: str

    @classmethod
    def parse(cls, href: str, base: str = "/") -> Location:
        """Resolve `href` as a browser at `base` would. Raises ValueError if it leaves the app."""
        if urlsplit(href).scheme or urlsplit(href).netloc:
            raise ValueError(f"{href} is outside this app. Give a path, such as /settings.")
        url = urlsplit(urljoin(f"http://app{base}", href))
        return cls("/" + "/".join(filter(None, url.path.split("/"))), url.query)

    def __str__(self) -> str:
        return f"{self.path}?{self.search}" if self.search else self.path

    @property
    def parts(self) -> list[str]:
        return [unquote(part) for part in self.path.split("/") if part]

    @property
    def query(self) -> Params:
        pairs = parse_qs(self.search, keep_blank_values=True).items()
        return {name: values[0] if len(values) == 1 else values for name, values in pairs}


def _is_group(folder: str) -> bool:
    return folder.startswith("(") and folder.endswith(")")
