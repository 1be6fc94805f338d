"""This module makes Python import from a test's copy of a project, and not from the original.

An editable install points at the original, so files that the app writes beside its modules would
change the real project. The variable TEXTMCP_IMPORTS holds pairs of lines: a folder, and the folder
that takes its place.

Every Python that such a test starts runs this module, so it imports only what is already loaded.
"""
# ruff: noqa: PTH100, PTH110  (pathlib takes longer to import than all of this to run)

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LINES = os.environ.get("TEXTMCP_IMPORTS", "").split("\n")
REDIRECTS = [(LINES[at - 1] + os.sep, LINES[at] + os.sep) for at in range(1, len(LINES), 2)]


def redirected(path: str) -> "str | None":
    """Return the counterpart of `path` in the test's copy of the project, or else None."""
    whole = os.path.abspath(path) + os.sep
    for old, new in REDIRECTS:
        if whole.startswith(old):
            place = (new + whole[len(old) :])[:-1]
            return place if os.path.exists(place) else None
    return None


def find_redirected(entry: str) -> "Any":
    """Return an import finder for the folder that replaces the sys.path entry `entry`.

    This is a hook for sys.path_hooks, so it raises ImportError if no folder replaces the entry.
    """
    if place := redirected(entry):
        for hook in sys.path_hooks:
            try:
                if hook is not find_redirected:
                    return hook(place)
            except ImportError:
                continue
    raise ImportError(entry)


class RedirectingFinder:
    """A `RedirectingFinder` makes an editable install load from the test's copy of a project.

    It wraps an import finder that maps modules straight to files and so bypasses sys.path, as the
    one that setuptools installs does.
    """

    def __init__(self, finder: "Any") -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        spec = self._finder.find_spec(name, path, target)
        if not (spec and spec.has_location and (place := redirected(spec.origin))):
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, place)


def install() -> None:
    sys.path_hooks.insert(0, find_redirected)
    for entry in [entry for entry in sys.path_importer_cache if redirected(entry)]:
        del sys.path_importer_cache[entry]
    sys.meta_path[:] = [
        RedirectingFinder(finder) if "editable" in getattr(finder, "__module__", "") else finder
        for finder in sys.meta_path
    ]
