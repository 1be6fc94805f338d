"""This module matches paths against routes such as /orders/[id], as the Next.js App Router does.

The routes come from the config, or from the names of the folders under an app's app/ folder.

This also runs in the app's own interpreter, so it needs only Python 3.9.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

# The values are strings, or lists of them for a catch-all segment or a repeated query name.
Params = dict[str, Any]


class SegmentKind(IntEnum):
    """A `SegmentKind` is the form of a route's segment: `orders`, `[id]`, `[...all]` or
    `[[...all]]`.

    Where several routes match a path, the kind with the lower value takes precedence.
    """

    STATIC = 0
    DYNAMIC = 1
    CATCH_ALL = 2
    OPTIONAL_CATCH_ALL = 3


SYNTAX = {
    SegmentKind.OPTIONAL_CATCH_ALL: re.compile(r"\[\[\.\.\.([\w-]+)\]\]"),
    SegmentKind.CATCH_ALL: re.compile(r"\[\.\.\.([\w-]+)\]"),
    SegmentKind.DYNAMIC: re.compile(r"\[([\w-]+)\]"),
}


class Segment(NamedTuple):
    kind: SegmentKind
    name: str
    text: str

    @classmethod
    def parse(cls, text: str) -> Segment:
        for kind, syntax in SYNTAX.items():
            if found := syntax.fullmatch(text):
                return cls(kind, found[1], text)
        return cls(SegmentKind.STATIC, unquote(text), text)


class RoutePattern:
    """A `RoutePattern` is a route such as /orders/[id], which matches /orders/7 and gives id
    "7".
    """

    def __init__(self, parts: Iterable[str], *, in_folders: bool = True) -> None:
        """Parse a route from its segments, such as ["orders", "[id]"].

        With `in_folders` the segments are folder names. Grouping folders such as `(admin)` are then
        skipped, and names that no path could match raise ValueError.
        """
        self.segments = [Segment.parse(p) for p in parts if not (in_folders and _is_group(p))]
        self.names = [
            segment.name for segment in self.segments if segment.kind != SegmentKind.STATIC
        ]
        if in_folders:
            self._check()

    def _check(self) -> None:
        for kind, _, text in self.segments:
            if kind == SegmentKind.STATIC and {"[", "]"} & set(text):
                raise ValueError(f"{text} is not a segment; write [name], [...name] or [[...name]]")
        if any(segment.kind >= SegmentKind.CATCH_ALL for segment in self.segments[:-1]):
            raise ValueError("a catch-all segment must be the last one")
        if len(set(self.names)) < len(self.names):
            raise ValueError("two segments have the same parameter name; rename one")

    def __str__(self) -> str:
        return "/" + "/".join(segment.text for segment in self.segments)

    @property
    def rank(self) -> tuple[tuple[SegmentKind, str], ...]:
        """Return a sort key for precedence: if two patterns match a path, the lower key wins.

        Patterns of equal rank match the same paths.
        """
        return tuple(
            (s.kind, s.name if s.kind == SegmentKind.STATIC else "") for s in self.segments
        )

    def match(self, parts: Sequence[str], *, prefix: bool = False) -> Params | None:
        """Return the parameters in a path's `parts`, or None if the pattern does not match them.

        With `prefix`, more parts may follow.
        """
        params: Params = {}
        rest = list(parts)
        for number, (kind, name, _) in enumerate(self.segments, 1):
            following = len(self.segments) - number
            count = max(len(rest) - following, 0) if kind >= SegmentKind.CATCH_ALL else 1
            taken, rest = rest[:count], rest[count:]
            if not (taken or kind == SegmentKind.OPTIONAL_CATCH_ALL):
                return None
            if kind != SegmentKind.STATIC:
                params[name] = taken[0] if kind == SegmentKind.DYNAMIC else taken
            elif taken != [name]:
                return None
        return params if prefix or not rest else None


@dataclass(frozen=True)
class Location:
    """A `Location` is a path and query in the app, both percent-encoded as they were given."""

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
