"""The listener that notes in the journal when the app shows the path of the project or the home.

A journal names no folder of this machine unless its output does.
"""

from pathlib import Path

from textmcp.project.shown_paths import ShownPaths
from textmcp.session.listener import Listener
from textmcp.session.recorder import Recorder


class PathSpotter(Listener):
    def __init__(self, root: Path, recorder: Recorder) -> None:
        self._recorder = recorder
        self._paths, self._shown = ShownPaths.on_this_machine(root), ShownPaths()
        self._reach = max(
            (
                len(path.encode(errors="replace"))
                for path in (*self._paths.home, *self._paths.project)
            ),
            default=1,
        )
        self._tail = b""  # A path may begin in one read, and end in the next.

    def on_output(self, data: bytes, seconds: float) -> None:
        recent = self._tail + data
        self._tail = recent[-self._reach :]
        if b"/" not in recent or self._shown == self._paths:
            return
        shown = self._shown.joined(self._paths.found_in(recent.decode(errors="replace")))
        if shown != self._shown:
            self._shown = shown
            self._recorder.update_meta(shown.to_meta())
