"""This module imports a project's modules from their source files, never from cached bytecode.

It also imports from folders whose names are not Python identifiers, such as `[...slug]`.
"""

from __future__ import annotations

import sys
import sysconfig
from importlib import import_module, machinery, util
from pathlib import Path
from types import CodeType, ModuleType


class FreshLoader(machinery.SourceFileLoader):
    """A `FreshLoader` compiles a module from its source each time, and ignores its .pyc file.

    Python would use a stale .pyc after an edit that kept the file's size and came within a second.
    """

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def open_project(root: Path) -> None:
    """Put `root` first on sys.path, and make later imports ignore cached .pyc files.

    The standard library and installed packages are still imported in the usual way.
    """
    standard_library = sysconfig.get_path("stdlib")

    def make_finder(entry: str) -> machinery.FileFinder:
        folder = Path(entry).absolute()
        installed = {"site-packages", "dist-packages"}.intersection(folder.parts)
        if installed or folder.is_relative_to(standard_library) or not folder.is_dir():
            raise ImportError("left to the usual finders")
        return machinery.FileFinder(
            entry,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (FreshLoader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )

    sys.path.insert(0, str(root))
    sys.path_hooks.insert(0, make_finder)
    sys.path_importer_cache.clear()


def import_file(root: Path, file: Path) -> ModuleType:
    """Import and return the module `root / file`, within its package so relative imports work."""
    package = ""
    for folder in reversed(list(file.parents)[:-1]):
        # A dot, as in [...slug], would read as one more level of packages.
        package = f"{package}.{folder.name.replace('.', '·')}".lstrip(".")
        if package not in sys.modules:
            _import_package(package, root / folder)
    return import_module(f"{package}.{file.stem}")


def _import_package(name: str, folder: Path) -> None:
    init = folder / "__init__.py"
    loader = FreshLoader(name, str(init)) if init.is_file() else None
    spec = machinery.ModuleSpec(
        name, loader, origin=loader.path if loader else None, is_package=True
    )
    spec.submodule_search_locations = [str(folder)]
    spec.has_location = loader is not None
    module = sys.modules[name] = util.module_from_spec(spec)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    if loader is not None:
        loader.exec_module(module)
