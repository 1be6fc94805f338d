"""This module hooks textmcp's code into a Python program as it starts.

The bridge is loaded only once the program imports Textual, asyncio, uvloop or urwid.

Every Python that the session starts runs this file, so it imports next to nothing.
"""
# ruff: noqa: PTH100, PTH118, PTH120  (pathlib takes longer to import than all of this to run)

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
PACKAGE = "_textmcp_bridge"
# Each key is a module to watch for, and its value is the bridge's module that hooks it.
BRIDGES = {
    "textual.app": "textual_adapter.app_hook",
    "asyncio": "loop.asyncio_service",
    "uvloop": "loop.asyncio_service",
    "urwid.event_loop.select_loop": "loop.urwid_service",
}


class ImportWatcher:
    """An `ImportWatcher` is an import hook that waits for the modules in BRIDGES, such as asyncio.

    It gives each an `AttachingLoader`, which adds textmcp's hooks once the module has loaded.
    """

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        # The app/ router has imported the bridge already, and runs it itself.
        if name not in BRIDGES or "textmcp.bridge" in sys.modules:
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, ImportWatcher))
        specs = (
            each.find_spec(name, path, target) for each in others if hasattr(each, "find_spec")
        )
        spec: Any = next(filter(None, specs), None)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = AttachingLoader(spec.loader)
        return spec


class AttachingLoader:
    """An `AttachingLoader` runs a module's real loader, and then adds textmcp's hooks to it."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)

        from contextlib import suppress

        with suppress(Exception):  # The app runs, whatever becomes of the bridge.
            load_bridge(BRIDGES[module.__name__]).attach(module)


def load_bridge(name: str) -> "Any":
    """Import and return the module `name` of textmcp/bridge, such as "loop.asyncio_service".

    The package is loaded by its path, since the app's Python need not have textmcp installed.
    """
    from importlib import import_module, util

    spec: Any = util.spec_from_file_location(PACKAGE, os.path.join(HERE, "__init__.py"))
    sys.modules.setdefault(PACKAGE, util.module_from_spec(spec))
    return import_module(f"{PACKAGE}.{name}")


def redirect_imports() -> None:
    """Make imports come from a test's copy of the project, by running import_redirects.py.

    That file is loaded without importlib or runpy, which would slow the start of every Python.
    """
    from _frozen_importlib_external import SourceFileLoader

    hook: Any = type(sys)(f"{PACKAGE}_imports")
    path = os.path.join(HERE, "import_redirects.py")
    SourceFileLoader(hook.__name__, path).exec_module(hook)
    hook.install()


def install() -> None:
    """Add the hooks that the environment asks for."""
    folder = os.environ.get("TEXTMCP_PINS")
    if folder and sys.version_info >= (3, 8):
        load_bridge("pins.hook").install(folder)
    if os.environ.get("TEXTMCP_IMPORTS"):
        redirect_imports()
    if os.environ.get("TEXTMCP_BRIDGE") and os.environ.get("TEXTMCP_NO_BRIDGE", "") in ("", "0"):
        sys.meta_path.insert(0, ImportWatcher())
