"""This module notes in the journal when the app prints the project's path or the home folder's.

A path is noted only once the output has shown it, so the note reveals nothing new.
"""

from pathlib import Path

from textmcp.project.paths_on_screen import ShownPaths
from textmcp.session.listener import Listener
from textmcp.session.recorder import Recorder


class ShownPathListener(Listener):
    def __init__(self, root: Path, recorder: Recorder) -> None:
        self._recorder = recorder
        self._paths = ShownPaths.on_this_machine(root)
        self._shown = ShownPaths()
        paths = (*self._paths.home, *self._paths.project)
        self._longest_path = max((len(path.encode(errors="replace")) for path in paths), default=1)
        self._tail = b""  # A path may begin in one read, and end in the next.

    def on_output(self, data: bytes, seconds: float) -> None:
        recent = self._tail + data
        self._tail = recent[-self._longest_path :]
        if b"/" not in recent or self._shown == self._paths:
            return
        shown = self._shown.joined(self._paths.found_in(recent.decode(errors="replace")))
        if shown != self._shown:
            self._shown = shown
            self._recorder.update_meta(shown.to_meta())
