"""A throw-away copy of a project, which is put back as it was between two runs.

To copy thousands of files would take longer than most tests do. To find the few that a run has
changed takes one look at each.
"""

import os
import re
import shutil
import stat
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from textmcp.project.contents import Contents, Member
from textmcp.scratch import SCRATCH_FOLDER, scratch_folder

PADDING = "_"  # A folder of these stands before the copy, to give its path a chosen length.
MAX_PADDING = 255  # the longest name of a folder
# Python checks these against their sources, and would otherwise compile the app for each run.
BYTECODE = "__pycache__"

Stamp = tuple[int, int, int, int]  # Any change to a file changes one of these.


class Move(NamedTuple):
    """A real folder, and the copy that a run has in its place."""

    real: Path
    copy: Path

    def place_of(self, path: Path) -> Path:
        return self.copy / path.relative_to(self.real) if path.is_relative_to(self.real) else path

    def program_for(self, name: str) -> str:
        """Return the real path of a program that links into the project, as after `npm link`."""
        found = shutil.which(name) if os.path.isabs(name) or os.sep not in name else None
        if not found or Path(found).is_relative_to(self.real):
            return name
        target = os.path.realpath(found)
        return target if Path(target).is_relative_to(self.real) else name

    def applied_to(self, text: str) -> str:
        """Return `text` with each path into the real folder changed to lead into the copy."""

        def moved(found: re.Match[str]) -> str:
            stays_inside = Path(os.path.normpath(found[0])).is_relative_to(self.real)
            # The real folder may hold the temporary one, whose folders are a run's own already.
            is_real = stays_inside and not re.search(SCRATCH_FOLDER, found[1])
            return f"{self.copy}{found[1]}" if is_real else found[0]

        if str(self.real) not in text:
            return text
        real = re.escape(str(self.real))
        return re.sub(rf"""(?<![\w./-]){real}((?:/[^\s:'"]*)?)(?![^\s:'";,)])""", moved, text)


class ProjectCopy:
    def __init__(self, name: str) -> None:
        self._cleanup = ExitStack()
        self.path = self._cleanup.enter_context(scratch_folder()) / PADDING / name
        self.path.parent.mkdir()
        self._contents: Contents = {}
        self._stamps: dict[str, Stamp] = {}

    @property
    def dependencies(self) -> list[Path]:
        """The real folders of dependencies that it links to."""
        links = (member.source for member in self._contents.values() if member.kind == "link")
        return [Path(target) for target in links if os.path.isabs(target)]

    def pad_to(self, length: int) -> None:
        """Make its path that long, if it can be that short."""
        padding = self.path.parent
        count = min(max(len(padding.name) + length - len(str(self.path)), 1), MAX_PADDING)
        self.path = padding.rename(padding.with_name(PADDING * count)) / self.path.name

    def restore(self, contents: Contents) -> None:
        """Make it hold just `contents`, whatever a run has done to it."""
        intact: set[str] = set()
        for beside in os.scandir(self.path.parent):
            if beside.name == self.path.name and beside.is_dir(follow_symlinks=False):
                self._keep_intact("", beside.path, contents, intact)
            else:
                _remove(beside.path)
        missing = {name: member for name, member in contents.items() if name not in intact}
        self._stamps |= write(self.path, missing)
        self._contents = contents

    def update(self, contents: Contents) -> None:
        """Take up what has changed in the project, and keep what the app has written."""
        earlier = self._contents
        changed = {name: member for name, member in contents.items() if earlier.get(name) != member}
        for name in [*changed, *(earlier.keys() - contents.keys())]:
            path = os.path.join(self.path, name)
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            stays = is_folder and name in changed and changed[name].kind == "folder"
            if not self._is_reached_directly(name):
                changed.pop(name, None)
            elif not stays and os.path.lexists(path):
                _remove(path)
        self._stamps |= write(self.path, changed)
        self._contents = contents

    def close(self) -> None:
        self._cleanup.close()

    def _is_reached_directly(self, name: str) -> bool:
        """The app may have put a link in a folder's place, and we must not write through that."""
        folder = os.path.dirname(os.path.join(self.path, name))
        return os.path.realpath(folder) == folder

    def _keep_intact(self, folder: str, path: str, contents: Contents, intact: set[str]) -> None:
        """Add to `intact` what is as `contents` has it, and remove the rest."""
        is_intact = self._is_intact(folder, os.lstat(path), contents)
        if not is_intact:
            os.chmod(path, 0o700)
        prefix = folder and f"{folder}/"
        for child in list(os.scandir(path)):
            name, info = prefix + child.name, child.stat(follow_symlinks=False)
            is_folder = stat.S_ISDIR(info.st_mode)
            if is_folder and name in contents and contents[name].kind == "folder":
                self._keep_intact(name, child.path, contents, intact)
            elif self._is_intact(name, info, contents):
                intact.add(name)
            elif not (is_folder and child.name == BYTECODE and name not in contents):
                _remove(child.path)
                is_intact = False
        if is_intact:
            intact.add(folder)

    def _is_intact(self, name: str, info: os.stat_result, contents: Contents) -> bool:
        is_as_written = self._stamps.get(name) == _stamp(info)
        return is_as_written and self._contents.get(name) == contents.get(name)


def write(folder: Path, contents: Contents) -> dict[str, Stamp]:
    """Put `contents` into `folder`. Returns how each member looks once it is written."""
    stamps = {}
    for name, member in contents.items():
        # A file may have gone since it was listed, or be one that this user can't read.
        with suppress(FileNotFoundError, PermissionError):
            stamps[name] = _stamp(_make(f"{folder}/{name}", member))
    for name, member in contents.items():  # only now, since a new file changes its folder's date
        if member.kind == "folder" and name in stamps:
            os.chmod(path := f"{folder}/{name}", member.mode | 0o700)
            os.utime(path, ns=(member.modified, member.modified))
            stamps[name] = _stamp(os.lstat(path))
    return stamps


def _make(path: str, member: Member) -> os.stat_result:
    if member.kind == "folder":
        os.makedirs(path, exist_ok=True)
    elif member.kind == "link":
        os.symlink(member.source, path)
    elif member.kind == "text":
        Path(path).write_text(member.source, errors="surrogateescape")
    else:
        shutil.copyfile(member.source, path)
        os.chmod(path, member.mode)
        os.utime(path, ns=(member.modified, member.modified))
    return os.lstat(path)


def _remove(path: str) -> None:
    if stat.S_ISDIR(os.lstat(path).st_mode):
        shutil.rmtree(path)
    else:
        os.unlink(path)


def _stamp(info: os.stat_result) -> Stamp:
    return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns
