"""A throw-away copy of a project, which is put back as it was between two runs.

To copy thousands of files would take longer than most tests do. To find the few that a run has
changed takes one look at each.
"""

import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from io import BufferedWriter, FileIO
from pathlib import Path
from typing import NamedTuple

from textmcp.core.scratch_folders import LONGEST_NAME, SHORTEST_NAME, SIZED_NAME, ScratchFolder
from textmcp.project.copy_contents import Contents, Member

# Python checks these against their sources, and would otherwise compile the app for each run.
BYTECODE = "__pycache__"
# pipx starts a script so, which makes Python ignore the hook that imports from the copy.
DEAF_PYTHON = re.compile(r"#!(/\S+/python[\d.]*) -[EI]\n")

Stamp = tuple[int, int, int, int]  # Any change to a file changes one of these.


class Move(NamedTuple):
    """A real folder, and the copy that a run has in its place."""

    real: Path
    copy: Path

    def place_of(self, path: Path) -> Path:
        return self.copy / path.relative_to(self.real) if path.is_relative_to(self.real) else path

    def program_for(self, name: str) -> list[str]:
        """Return the words that start a program, such that its code can come from the copy."""
        if not (found := shutil.which(name) if os.path.isabs(name) or os.sep not in name else None):
            return [name]
        target = os.path.realpath(found)
        with suppress(OSError), open(target, "rb") as file:
            if python := DEAF_PYTHON.fullmatch(os.fsdecode(file.readline(4096))):
                return [python[1], found]
        # A program may link into the project, as it does after `npm link`.
        leads_inside = Path(target).is_relative_to(self.real)
        return [target if leads_inside and not Path(found).is_relative_to(self.real) else name]

    def applied_to(self, text: str) -> str:
        """Return `text` with each path into the real folder changed to lead into the copy."""

        def moved(found: re.Match[str]) -> str:
            stays_inside = Path(os.path.normpath(found[0])).is_relative_to(self.real)
            # The real folder may hold the temporary one, whose folders are a run's own already.
            is_real = stays_inside and not re.search(f"/{SIZED_NAME}(/|$)", found[1])
            return f"{self.copy}{found[1]}" if is_real else found[0]

        if str(self.real) not in text:
            return text
        real = re.escape(str(self.real))
        return re.sub(rf"""(?<![\w./-]){real}((?:/[^\s:'"]*)?)(?![^\s:'";,)])""", moved, text)


class ProjectCopy:
    def __init__(self, name: str) -> None:
        self._scratch = ScratchFolder(Path(tempfile.gettempdir()))
        self.path = self._scratch.path / name
        self._contents: Contents = {}
        self._stamps: dict[str, Stamp] = {}

    @property
    def dependencies(self) -> set[Path]:
        """The real folders of dependencies that it links into."""
        links = (member.source for member in self._contents.values() if member.kind == "link")
        return set(map(Path, {os.path.dirname(link) for link in links if os.path.isabs(link)}))

    def move_to_length(self, length: int) -> None:
        """Give it a path of that length, or of the nearest that there can be."""
        old = self._scratch
        wanted = len(old.path.name) + length - len(str(self.path))
        if (wanted := min(max(wanted, SHORTEST_NAME), LONGEST_NAME)) != len(old.path.name):
            self._scratch = ScratchFolder(old.path.parent, name_length=wanted)
            self.path = self.path.rename(self._scratch.path / self.path.name)
            old.remove()

    def restore(self, contents: Contents) -> None:
        """Make it hold just `contents`, whatever a run has done to it."""
        for beside in os.scandir(self.path.parent):
            if beside.name != self.path.name:
                _remove(beside.path)
        if (earlier := self._contents) is not contents:
            stamps = self._stamps.items()
            self._stamps = {k: v for k, v in stamps if earlier.get(k) == contents.get(k)}
        self._contents = contents
        top = str(self.path)
        changed = {name for name in contents if not self._keep(name, f"{top}/{name}".rstrip("/"))}
        changed |= set(map(os.path.dirname, changed))  # Their folders need their dates back.
        self._stamps |= write(self.path, {k: v for k, v in contents.items() if k in changed})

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
        self._scratch.remove()

    def _is_reached_directly(self, name: str) -> bool:
        """The app may have put a link in a folder's place, and we must not write through that."""
        folder = os.path.dirname(os.path.join(self.path, name))
        return os.path.realpath(folder) == folder

    def _keep(self, name: str, path: str) -> bool:
        """Return whether it is as it was written. If not, clear the way to write it again.

        Its folder has been through this already, so no link that the app has made is followed.
        """
        try:
            info = os.lstat(path)
        except FileNotFoundError:
            return False
        if _stamp(info) == self._stamps.get(name):
            return True
        if self._contents[name].kind == "folder" and stat.S_ISDIR(info.st_mode):
            self._remove_additions(name, path)
        else:
            _remove(path)
        return False

    def _remove_additions(self, folder: str, path: str) -> None:
        os.chmod(path, 0o700)
        for child in list(os.scandir(path)):
            is_bytecode = child.name == BYTECODE and child.is_dir(follow_symlinks=False)
            if not is_bytecode and os.path.join(folder, child.name) not in self._contents:
                _remove(child.path)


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
    if member.kind == "file":
        return _copy_file(member, path)
    if member.kind == "folder":
        os.makedirs(path, exist_ok=True)
    elif member.kind == "link":
        os.symlink(member.source, path)
    else:
        Path(path).write_text(member.source, errors="surrogateescape")
    return os.lstat(path)


def _copy_file(member: Member, path: str) -> os.stat_result:
    """This takes half the time of `shutil.copy2`, whose checks the listing has done already."""
    with FileIO(member.source) as source, BufferedWriter(FileIO(path, "x")) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        os.chmod(descriptor := copy.fileno(), member.mode)
        os.utime(descriptor, ns=(member.modified, member.modified))
        return os.stat(descriptor)


def _remove(path: str) -> None:
    if stat.S_ISDIR(os.lstat(path).st_mode):
        shutil.rmtree(path)
    else:
        os.unlink(path)


def _stamp(info: os.stat_result) -> Stamp:
    return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns
