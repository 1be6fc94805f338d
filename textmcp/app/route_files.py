"""This module imports the route files of an app/ directory, and finds those for a URL path."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from textmcp.bridge.log_capture import error_text
from textmcp.core.installation import install_command
from textmcp.core.route_patterns import Location, Params, RoutePattern

from .source_imports import import_file, open_project

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
# Each kind of file must define one of its functions.
EXPORTS = {
    "layout": ("layout",),
    "page": ("page",),
    "loading": ("page",),
    "error": ("page",),
    "not_found": ("page",),
    "route": METHODS,
}


class LoadError(Exception):
    """A `LoadError` says why an app/ directory cannot start, naming any file at fault first."""


@dataclass(frozen=True, eq=False)
class RouteFile:
    """A `RouteFile` is an imported page.py, layout.py or the like, with its folder's route."""

    path: Path  # It is relative to the project.
    pattern: RoutePattern
    module: ModuleType

    @property
    def kind(self) -> str:
        return self.path.stem

    @property
    def exports(self) -> list[str]:
        return [name for name in EXPORTS[self.kind] if callable(getattr(self.module, name, None))]


class AppDirectory:
    """An `AppDirectory` imports and holds every page.py, layout.py and the like under app/."""

    def __init__(self, root: Path) -> None:
        self.root = root
        if not (root / "app").is_dir():
            raise LoadError(f"{root} has no app/ directory. Create app/page.py.")
        open_project(root)
        files = [self._load(path.relative_to(root)) for path in _route_files(root / "app")]
        self._files = sorted(files, key=lambda file: file.pattern.rank)
        routes = [file for file in self._files if file.kind in ("page", "route")]
        if not routes:
            raise LoadError("app/ has no page.py or route.py. Create app/page.py.")
        _check_for_clashes(routes)

    def files(self, kind: str) -> list[RouteFile]:
        return [file for file in self._files if file.kind == kind]

    def match(self, kind: str, location: Location) -> tuple[RouteFile, Params] | None:
        """Return the file that serves `location` and the values of its path parameters, or None.

        `kind` is the file's name without .py, such as "page". A not_found.py also serves every path
        below its folder's route.
        """
        files = self.files(kind)
        prefix = kind == "not_found"
        if prefix:
            files.sort(key=lambda file: (-len(file.pattern.segments), len(file.path.parts)))
        for file in files:
            params = file.pattern.match(location.parts, prefix=prefix)
            if params is not None:
                return file, params
        return None

    def above(self, kind: str, folder: Path) -> list[RouteFile]:
        """Return each file named `kind`.py in `folder` and its parents, outermost first."""
        found = [file for file in self.files(kind) if folder.is_relative_to(file.path.parent)]
        return sorted(found, key=lambda file: len(file.path.parts))

    def explain(self, error: BaseException, file: Path | None = None) -> str:
        """Return a short description of an error, as in "app/page.py:7: KeyError: 'id'".

        The place is the traceback's last line in the user's project, or `file` if there is none.
        """
        places = [
            (each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)
        ]
        reason = error_text(error)
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno))
            reason = error.msg
        elif isinstance(error, ModuleNotFoundError) and error.name == "starlette":
            reason += f". Install it: {install_command('starlette')}"
        ours = [f"{name}:{line}" for path, line in places if (name := self._own_name(Path(path)))]
        place = ours[-1] if ours else file
        return ": ".join(str(part) for part in (place, type(error).__name__, reason) if part)

    def _own_name(self, path: Path) -> Path | None:
        """Return `path` relative to the project's root, or None if it is not the user's code."""
        foreign = "site-packages" in path.parts or path.is_relative_to(Path(__file__).parents[1])
        return (
            path.relative_to(self.root) if path.is_relative_to(self.root) and not foreign else None
        )

    def _load(self, path: Path) -> RouteFile:
        try:
            pattern = RoutePattern(path.parts[1:-1])
        except ValueError as error:
            raise LoadError(f"{path}: {error}.") from None
        try:
            file = RouteFile(path, pattern, import_file(self.root, path))
        except (Exception, SystemExit) as error:
            message = self.explain(error, path)
            context = "" if message.startswith(str(path)) else f" (while loading {path})"
            raise LoadError(message + context) from error
        if not file.exports:
            raise LoadError(
                f"{path}:1: it must define a function {' or '.join(EXPORTS[file.kind])}."
            )
        return file


def _route_files(folder: Path) -> Iterator[Path]:
    """Yield each page.py, layout.py or other route file under `folder`, outer ones first.

    Folders whose names begin with `_` (private, as in Next.js) or `.` are skipped.
    """
    yield from (file for kind in EXPORTS if (file := folder / f"{kind}.py").is_file())
    for child in sorted(folder.iterdir()):
        is_loop = child.is_symlink() and folder.resolve().is_relative_to(child.resolve())
        if child.is_dir() and not child.name.startswith(("_", ".")) and not is_loop:
            yield from _route_files(child)


def _check_for_clashes(routes: list[RouteFile]) -> None:
    seen: dict[object, RouteFile] = {}
    for file in routes:
        first = seen.setdefault((file.kind, file.pattern.rank), file)
        if first is not file:
            raise LoadError(
                f"{file.path}: {first.path} already serves {first.pattern}. Remove one of them."
            )
