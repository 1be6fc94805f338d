"""This module keeps a throw-away copy of a project, and undoes each test's changes to the copy so
that the next test can use it.

Copying thousands of files would take longer than most tests do. Finding the few that a run has
changed takes one `lstat` of each.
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
from textmcp.project.copy_contents import Contents, Entry

# Python checks these against their sources, and would otherwise compile the app for each run.
BYTECODE = "__pycache__"
# pipx starts a script so, which makes Python ignore the hook that imports from the copy.
ISOLATED_PYTHON = re.compile(r"#!(/\S+/python[\d.]*) -[EI]\n")

Fingerprint = tuple[int, int, int, int]  # Any change to a file changes one of these.


class CopiedFolder(NamedTuple):
    """A `CopiedFolder` pairs the path of one of the user's folders or files with the path of the
    throw-away copy that the app uses instead.
    """

    real: Path
    copy: Path

    def path_in_copy(self, path: Path) -> Path:
        return self.copy / path.relative_to(self.real) if path.is_relative_to(self.real) else path

    def program_for(self, name: str) -> list[str]:
        """Return a command that starts the program `name` in such a way that it can be made to load
        the project's code from the throw-away copy.

        Usually that is just `[name]`.
        """
        is_relative_path = os.sep in name and not os.path.isabs(name)
        if is_relative_path or not (found := shutil.which(name)):
            return [name]
        target = os.path.realpath(found)
        with suppress(OSError), open(target, "rb") as file:
            if python := ISOLATED_PYTHON.fullmatch(os.fsdecode(file.readline(4096))):
                return [python[1], found]
        # A program may link into the project, as it does after `npm link`.
        leads_inside = Path(target).is_relative_to(self.real)
        return [target if leads_inside and not Path(found).is_relative_to(self.real) else name]

    def redirect(self, text: str) -> str:
        """Return `text` with each path into the real folder changed to lead into the copy."""

        def moved(found: re.Match[str]) -> str:
            stays_inside = Path(os.path.normpath(found[0])).is_relative_to(self.real)
            # The real folder may hold the temporary one, whose folders are a run's own already.
            is_real = stays_inside and not re.search(f"/{SIZED_NAME}(/|$)", found[1])
            return f"{self.copy}{found[1]}" if is_real else found[0]

        real = re.escape(str(self.real))
        return re.sub(rf"""(?<![\w./-]){real}((?:/[^\s:'"]*)?)(?![^\s:'";,)])""", moved, text)


class ProjectCopy:
    """A `ProjectCopy` is a copy of a project in a temporary folder.

    Tests can use it one after another, since `restore` undoes their changes.
    """

    def __init__(self, name: str) -> None:
        self._scratch = ScratchFolder(Path(tempfile.gettempdir()))
        self.path = self._scratch.path / name
        self._contents: Contents = {}
        self._fingerprints: dict[str, Fingerprint] = {}

    @property
    def dependencies(self) -> set[Path]:
        """Return the folders outside the project's copy that its links lead into, such as the real
        node_modules.
        """
        links = (entry.source for entry in self._contents.values() if entry.kind == "link")
        folders = {os.path.dirname(link) for link in links if os.path.isabs(link)}
        return set(map(Path, folders))

    def move_to_length(self, length: int) -> None:
        """Move the project's copy to a path with `length` characters, or as near to that as
        possible.

        A screen that shows the path then has the same layout as when the test was recorded.
        """
        old = self._scratch
        wanted = len(old.path.name) + length - len(str(self.path))
        wanted = min(max(wanted, SHORTEST_NAME), LONGEST_NAME)
        if wanted != len(old.path.name):
            self._scratch = ScratchFolder(old.path.parent, name_length=wanted)
            self.path = self.path.rename(self._scratch.path / self.path.name)
            old.remove()

    def restore(self, contents: Contents) -> None:
        """Make the project's copy hold exactly the files in `contents`, undoing the
        app's changes.
        """
        for beside in os.scandir(self.path.parent):
            if beside.name != self.path.name:
                _remove(beside.path)
        self._fingerprints = {
            name: fingerprint
            for name, fingerprint in self._fingerprints.items()
            if self._contents.get(name) == contents.get(name)
        }
        self._contents = contents
        top = str(self.path)
        changed = {
            name for name in contents if not self._keep_or_clear(name, f"{top}/{name}".rstrip("/"))
        }
        changed |= set(map(os.path.dirname, changed))  # Their folders need their dates back.
        self._fingerprints |= write_contents(
            self.path, {k: v for k, v in contents.items() if k in changed}
        )

    def update(self, contents: Contents) -> None:
        """Bring the project's copy up to date with `contents`, a new listing of the real project.

        Only files that have changed in the real project are touched, so what the app wrote stays.
        """
        earlier = self._contents
        changed = {name: entry for name, entry in contents.items() if earlier.get(name) != entry}
        for name in [*changed, *(earlier.keys() - contents.keys())]:
            path = os.path.join(self.path, name)
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            stays = is_folder and name in changed and changed[name].kind == "folder"
            if not self._is_reached_directly(name):
                changed.pop(name, None)
            elif not stays and os.path.lexists(path):
                _remove(path)
        self._fingerprints |= write_contents(self.path, changed)
        self._contents = contents

    def close(self) -> None:
        self._scratch.remove()

    def _is_reached_directly(self, name: str) -> bool:
        """Tell whether none of the folders above the file `name` in the project's copy is a link.

        The app may have replaced a folder by a link, and writing through that could change real
        files.
        """
        folder = os.path.dirname(os.path.join(self.path, name))
        return os.path.realpath(folder) == folder

    def _keep_or_clear(self, name: str, path: str) -> bool:
        """Return True if the file or folder `name` in the project's copy is unchanged since we
        wrote it.

        Otherwise delete it (for a folder, only what was added to it), and return False. Call this
        for a folder before its files, so that no link made by the app is followed.
        """
        try:
            info = os.lstat(path)
        except FileNotFoundError:
            return False
        if _fingerprint(info) == self._fingerprints.get(name):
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


def write_contents(folder: Path, contents: Contents) -> dict[str, Fingerprint]:
    """Create the files, folders and links in `contents` under `folder`.

    Return a fingerprint of each (its inode, size and times), by which to detect later changes.
    """
    fingerprints = {}
    for name, entry in contents.items():
        # A file may have gone since it was listed, or be one that this user can't read.
        with suppress(FileNotFoundError, PermissionError):
            fingerprints[name] = _fingerprint(_make(f"{folder}/{name}", entry))
    # Folders get their dates last, since a new file changes its folder's date.
    for name, entry in contents.items():
        if entry.kind == "folder" and name in fingerprints:
            path = f"{folder}/{name}"
            os.chmod(path, entry.mode | 0o700)
            os.utime(path, ns=(entry.modified, entry.modified))
            fingerprints[name] = _fingerprint(os.lstat(path))
    return fingerprints


def _make(path: str, entry: Entry) -> os.stat_result:
    if entry.kind == "file":
        return _copy_file(entry, path)
    if entry.kind == "folder":
        os.makedirs(path, exist_ok=True)
    elif entry.kind == "link":
        os.symlink(entry.source, path)
    else:
        Path(path).write_text(entry.source, errors="surrogateescape")
    return os.lstat(path)


def _copy_file(entry: Entry, path: str) -> os.stat_result:
    """Copy the file `entry` to `path` with its mode and date, and return the new file's `stat`.

    This is quicker than `shutil.copy2`, whose checks the listing has done already.
    """
    with FileIO(entry.source) as source, BufferedWriter(FileIO(path, "x")) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        descriptor = copy.fileno()
        os.chmod(descriptor, entry.mode)
        os.utime(descriptor, ns=(entry.modified, entry.modified))
        return os.stat(descriptor)


def _remove(path: str) -> None:
    if stat.S_ISDIR(os.lstat(path).st_mode):
        shutil.rmtree(path)
    else:
        os.unlink(path)


def _fingerprint(info: os.stat_result) -> Fingerprint:
    return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns
