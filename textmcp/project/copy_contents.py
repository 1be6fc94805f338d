"""This module lists the files that go into a throw-away copy of a project.

Files that git ignores go in too, since the app may keep its data there. Two large things that an
app only reads are not copied: a folder such as node_modules holds links to the real packages, and
the copy's git reads the real repository's objects. No other link in the copy leads to a file of the
user's.
"""

import os
import re
import stat
from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.scratch_folders import SIZED_NAME
from textmcp.project.recordings import AUTOMATIC_FOLDERS, FOLDER

MAX_FILES = 50_000
MAX_BYTES = 2**30

DEPENDENCY_NAMES = {"node_modules", ".tox", ".nox", "__pypackages__"}
# A folder that holds one of these is a virtual environment, or has Go's or Composer's packages.
DEPENDENCY_MARKS = {"pyvenv.cfg", "conda-meta"}
VENDOR_MARKS = {"modules.txt", "autoload.php"}
TOOL_CACHES = {".mypy_cache", ".ruff_cache", ".pytest_cache"}
# In Cargo's target folder, only the finished programs are needed.
CARGO_INTERMEDIATES = re.compile(r"deps|build|incremental|\.fingerprint|doc|.*\.(rlib|rmeta|d)")
SYSTEM_FOLDERS = re.compile(r"/(usr|s?bin|lib\w*|etc|opt|nix|dev|proc|sys|System|Library)(/|$)")


class Entry(NamedTuple):
    """An `Entry` describes one folder, file or link to create in a throw-away copy of a project."""

    kind: Literal["folder", "file", "link", "text"]
    source: str  # This is the path of the file to copy, a link's target, or a new file's text.
    mode: int = 0o700
    modified: int = 0  # nanoseconds
    size: int = 0


Contents = dict[str, Entry]  # The keys are paths in the copy. A folder comes before what it holds.


def contents_of(top: Path) -> Contents:
    """Return the files, folders and links to put in a copy of the folder `top`, by relative path.

    Raise error TX117 as soon as they exceed `MAX_FILES` or `MAX_BYTES`.
    """
    listing = _Listing(str(top))
    listing.add_folder("", str(top), top.stat())
    if (top / ".git").is_file():
        listing.add_own_repository(top / ".git")
    return listing.contents


class _Listing:
    def __init__(self, top: str) -> None:
        self.contents: Contents = {}
        self._top = top
        self._bytes = 0
        self._followed: list[str] = []  # These are the targets of the links that we are inside of.

    def add_folder(
        self, name: str, path: str, info: os.stat_result, in_cargo_target: bool = False
    ) -> None:
        try:
            with os.scandir(path) as found:
                children = {child.name: child for child in found}
        except OSError:  # The app could not read it either, or it has just gone.
            return
        own_name = os.path.basename(name)
        if name and _holds_dependencies(own_name, children):
            self._add_dependencies(name, path, info)
            return
        self.contents[name] = Entry("folder", path, info.st_mode & 0o777, info.st_mtime_ns)
        if {"HEAD", "objects", "refs"} <= children.keys():
            self._borrow_objects(name, children.pop("objects").path)
            # The first leads git to the user's other checkouts, and the second is large.
            children.pop("worktrees", None)
            children.pop("lfs", None)
        in_cargo_target = in_cargo_target or ".rustc_info.json" in children
        for child in children.values():
            if not _is_left_out(child.name, own_name, in_cargo_target):
                self._add(os.path.join(name, child.name), child.path, in_cargo_target)

    def add_own_repository(self, pointer: Path) -> None:
        """List the git repository that the `.git` file of a worktree or submodule points to, so
        that the project's copy gets a real `.git` folder in place of that file.
        """
        private = pointer.parent / os.fsdecode(pointer.read_bytes()).partition(":")[2].strip()
        link = private / "commondir"
        common = private / os.fsdecode(link.read_bytes()).strip() if link.exists() else private
        del self.contents[".git"]
        if (private / "HEAD").exists():
            self._add(".git", os.path.realpath(common))
            for name in ("HEAD", "index"):
                self._add(f".git/{name}", str(private / name))
            # These would say that the files are elsewhere, or that there are none.
            config = (common / "config").read_text(errors="surrogateescape")
            own = re.sub(r"(?mi)^\s*(worktree|bare)\s*=.*", "", config)
            self.contents[".git/config"] = Entry("text", own)

    def _add(self, name: str, path: str, in_cargo_target: bool = False) -> None:
        try:
            info = os.lstat(path)
        except OSError:
            return
        if stat.S_ISDIR(info.st_mode):
            self.add_folder(name, path, info, in_cargo_target)
        elif stat.S_ISLNK(info.st_mode):
            self._add_link(name, path)
        elif stat.S_ISREG(info.st_mode):
            mode = info.st_mode & 0o777
            self.contents[name] = Entry("file", path, mode, info.st_mtime_ns, info.st_size)
            self._bytes += info.st_size
        if len(self.contents) > MAX_FILES or self._bytes > MAX_BYTES:
            raise self._too_much()

    def _too_much(self) -> TextmcpError:
        shares = Counter[str]()
        for name, entry in self.contents.items():
            shares[name.partition("/")[0]] += entry.size if self._bytes > MAX_BYTES else 1
        return TextmcpError(
            Code.OVER_LIMIT,
            f"A run has a throw-away copy of {self._top}, which holds over {MAX_FILES:,} files or"
            f" {MAX_BYTES >> 30} GiB beside its dependencies, most of that in"
            f" {shares.most_common(1)[0][0]}. Move that away, or set in_place = true to let the"
            " project's own tests use the real folder.",
        )

    def _add_link(self, name: str, path: str) -> None:
        target = os.path.realpath(path)
        if _is_inside(target, self._top):
            within = os.path.relpath(target, os.path.join(self._top, os.path.dirname(name)))
            self.contents[name] = Entry("link", within)
        elif SYSTEM_FOLDERS.match(target):
            self.contents[name] = Entry("link", target)
        elif not any(_is_inside(each, target) for each in (self._top, *self._followed)):
            # A write would go through the link, so the copy has what it leads to.
            self._followed.append(target)
            self._add(name, target)
            self._followed.pop()

    def _borrow_objects(self, repository: str, objects: str) -> None:
        """List an empty git object store for the project's copy, with the real `objects` folder as
        its alternate.

        Git then reads existing objects there, and writes new ones to the copy.
        """
        own = os.path.join(repository, "objects")
        for folder in (own, f"{own}/info", f"{own}/pack"):
            self.contents[folder] = Entry("folder", "")
        self.contents[f"{own}/info/alternates"] = Entry("text", f"{objects}\n")

    def _add_dependencies(self, name: str, path: str, info: os.stat_result) -> None:
        """List a folder such as node_modules for the project's copy, with links to the real
        packages.

        The folder itself is not a link, since a `.gitignore` or a file list would notice the
        difference. A link in it to one of the project's own packages leads into the copy.
        """
        self.contents[name] = Entry("folder", path, info.st_mode & 0o777, info.st_mtime_ns)
        for child in list(os.scandir(path)):
            inner = os.path.join(name, child.name)
            if "node_modules" in name and child.is_symlink() and self._is_own_package(child.path):
                self._add_link(inner, child.path)
            elif child.name.startswith(("@", ".bin")) and child.is_dir():
                self._add_dependencies(inner, child.path, child.stat())
            elif child.name == ".gitignore":  # Git does not follow a link to one.
                self._add(inner, child.path)
            else:
                self.contents[inner] = Entry("link", child.path)

    def _is_own_package(self, link: str) -> bool:
        target = os.path.realpath(link)
        return _is_inside(target, self._top) and "/node_modules/" not in target[len(self._top) :]


def _holds_dependencies(name: str, children: dict[str, os.DirEntry[str]]) -> bool:
    marks = VENDOR_MARKS if name == "vendor" else DEPENDENCY_MARKS
    return name in DEPENDENCY_NAMES or not marks.isdisjoint(children)


def _is_left_out(name: str, parent: str, in_cargo_target: bool) -> bool:
    return (
        name in TOOL_CACHES
        or (parent == FOLDER and name in AUTOMATIC_FOLDERS)
        or (in_cargo_target and bool(CARGO_INTERMEDIATES.fullmatch(name)))
        or (name.startswith("textmcp-") and bool(re.fullmatch(SIZED_NAME, name)))
    )


def _is_inside(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
