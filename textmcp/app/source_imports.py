"""Imports a project's modules from their source, whatever their folders are called."""

from __future__ import annotations

import sys
import sysconfig
from importlib import import_module, machinery, util
from pathlib import Path
from types import CodeType, ModuleType


class FreshLoader(machinery.SourceFileLoader):
    """Loads a module from its source. A .pyc file misses an edit of equal size within a second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def open_project(root: Path) -> None:
    """Put `root` on the path, and read all but installed code from its source from now on."""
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
    """Import `root / file` as part of its package, so that relative imports work in it."""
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
