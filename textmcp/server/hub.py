"""The sessions of one server. This does not import mcp, so the app can start while that loads."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from textmcp.actions.base import View
from textmcp.errors import Code, TextmcpError
from textmcp.files import check_target
from textmcp.project.launch import Launch
from textmcp.project.recordings import automatic_journal
from textmcp.session.live import LiveSession

MAIN = "main"
MAX_SESSIONS = 32


@dataclass
class Hub:
    launch: Launch
    journal: Path | bool = True  # the main session's file, an automatic one, or none at all
    view: View = "full"
    allow_launch: bool = False
    verbose: bool = False
    sessions: dict[str, LiveSession] = field(default_factory=dict, init=False)
    _launched: int = field(default=0, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)
    _is_open: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        # A place that can't be written costs only the journal, and every reply says so.
        if isinstance(self.journal, Path) and os.path.lexists(self.journal):
            check_target(self.journal, over="nothing")

    def open(self) -> None:
        """Start the configured app. With `allow_launch` there need not be one."""
        self._is_open = True
        if self.launch.has_app or not self.allow_launch:
            self.add(self.launch, MAIN)

    def add(self, launch: Launch, name: str | None = None) -> tuple[str, LiveSession]:
        with self._lock:
            if not self._is_open:
                raise TextmcpError(Code.CANCELLED, "The server is shutting down.")
            if len(self.sessions) >= MAX_SESSIONS:
                message = f"{MAX_SESSIONS} sessions are open, which is the limit. Close one."
                raise TextmcpError(Code.OVER_LIMIT, message)
            if isinstance(self.journal, Path) and not (
                os.path.lexists(self.journal) or self.sessions
            ):
                journal: Path | None = self.journal
            else:
                journal = automatic_journal(self.launch.root, launch.name) if self.journal else None
            if name is None:
                self._launched += 1
                name = f"s{self._launched}"
            session = self.sessions[name] = LiveSession(launch, journal, verbose=self.verbose)
            session.start()
        return name, session

    def name_of(self, name: object = None) -> str:
        """The session that a call means: by default the configured app, or else the newest."""
        names = list(self.sessions)
        if name is None and names:
            return MAIN if MAIN in names else names[-1]
        if name not in names:
            which = "No session is open." if name is None else f"There is no session {name!r}."
            advice = f"The sessions are: {', '.join(names)}." if names else "Call launch."
            raise TextmcpError(Code.UNKNOWN_SESSION, f"{which} {advice}")
        return str(name)

    def remove(self, name: str) -> None:
        if session := self.sessions.get(name):
            session.close()
            self.sessions.pop(name, None)

    def close(self) -> None:
        with self._lock:
            self._is_open = False
        with ThreadPoolExecutor(MAX_SESSIONS) as pool:
            list(pool.map(self.remove, list(self.sessions)))
