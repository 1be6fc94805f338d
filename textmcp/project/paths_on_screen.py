"""This module recognises the paths of the project and the home folder on a test's screens.

A test is recorded in the real folders, but replayed in throw-away ones, perhaps on another machine.
So the test stores the paths that its screens show, and a comparison treats each as equal to the
path of the matching throw-away folder.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, Self

from textmcp.core.json_objects import Json
from textmcp.core.scratch_folders import SCRATCH_FOLDER, SIZED_NAME
from textmcp.project.project_root import workspace_top

META_KEY = "shown_paths"
MAX_SPELLINGS, MAX_LENGTH = 8, 4096
# These keep a path from matching as a part of a longer name.
BEFORE, AFTER = r"(?<![\w.~-])", r"(?![\w-]|\.\w)"
COPY_FOLDER = rf"(?:/[\w.+-]+)*/{SIZED_NAME}(?=/)(?!/home\b)"  # It holds the copy of a project.

Folder = Literal["home", "project"]


class ShownPaths(NamedTuple):
    """`ShownPaths` holds the ways in which the paths of the home folder and the project may appear
    on an app's screen, such as /srv/shop or ~/shop.
    """

    home: tuple[str, ...] = ()
    project: tuple[str, ...] = ()

    @classmethod
    def on_this_machine(cls, root: Path) -> Self:
        home = Path(os.environ.get("HOME") or "/")
        project = [str(root)] if root != root.parent else []
        if home == home.parent:
            return cls((), tuple(project))
        if home.resolve() in root.parents:
            project.append(f"~/{root.relative_to(home.resolve())}")
        return cls((str(home),), tuple(project))

    @classmethod
    def stored_in(cls, meta: Json) -> Self:
        """Return the home and project paths that were saved in a test's metadata, `meta`.

        Anything but a short list of paths is ignored, since the test may be a stranger's.
        """
        with suppress(AttributeError, TypeError):
            lists = [meta.get(META_KEY, {}).get(name, [])[:MAX_SPELLINGS] for name in cls._fields]
            return cls(*(tuple(filter(_is_path, paths)) for paths in lists))
        return cls()

    def to_meta(self) -> Json:
        shown = {name: list(paths) for name, paths in self._asdict().items() if paths}
        return {META_KEY: shown} if shown else {}

    def joined(self, other: "ShownPaths") -> "ShownPaths":
        return ShownPaths(*(tuple(dict.fromkeys(a + b)) for a, b in zip(self, other, strict=True)))

    def found_in(self, text: str) -> "ShownPaths":
        """Return a `ShownPaths` with only those of these paths that occur in `text`.

        The home's path does not count where it is just the start of the project's path.
        """
        project = tuple(path for path in self.project if path in text)
        for path in project:
            text = text.replace(path, "")
        return ShownPaths(tuple(path for path in self.home if path in text), project)

    def patterns(self, root: Path) -> dict[Folder, str]:
        """Return a regex for "home" and one for "project".

        Each matches that folder's recorded paths, and also the path of its throw-away replacement.
        """
        top = workspace_top(root)
        below = "".join(f"/{re.escape(part)}" for part in root.relative_to(top).parts)
        names = "|".join(
            [*map(re.escape, filter(None, (top.name, root.name))), r"[\w+-]+(?:\.[\w+-]+)*"]
        )
        copy = f"{COPY_FOLDER}/(?:{names})(?:{below})?"
        return {
            "home": _any_of(f"{SCRATCH_FOLDER}/home", self.home),
            "project": _any_of(copy, self.project),
        }

    def length_of_root(self, text: str, root: Path) -> int:
        """Return the number of characters in the project's path as it appears in a test's `text`,
        or 0 if it does not appear.
        """
        if copy := re.search(COPY_FOLDER, text):
            return len(copy[0]) + len(f"/{root.relative_to(workspace_top(root).parent)}")
        return max(map(len, self.found_in(text).project), default=0)


def _any_of(throw_away: str, paths: Iterable[str]) -> str:
    spelled = (BEFORE + re.escape(path) for path in sorted(paths, key=len, reverse=True))
    return f"(?:{'|'.join([throw_away, *spelled])}){AFTER}"


def _is_path(value: object) -> bool:
    return isinstance(value, str) and 1 < len(value) < MAX_LENGTH
