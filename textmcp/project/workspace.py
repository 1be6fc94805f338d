"""What a run needs around its app: the fixture's copy, a home, and services.

They outlive a restart of the app, as real ones would.
"""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from textmcp.host.ports import reserved_port
from textmcp.project.config import ServiceConfig
from textmcp.project.fixture import unpack
from textmcp.project.home import furnish
from textmcp.project.launch import Launch
from textmcp.project.services import RunningService


class Workspace:
    def __init__(self) -> None:
        self.services: list[RunningService] = []
        self._configured: list[ServiceConfig] = []  # of which those were started
        self._ports: dict[str, int] = {}
        self._copy: Path | None = None
        self._home: Path | None = None
        self._folders, self._processes = ExitStack(), ExitStack()

    def provide(self, launch: Launch, check: Callable[[], None] = lambda: None) -> Launch:
        """Make what is not there yet, and return `launch` placed in it. `check` may cancel."""
        if launch.files is not None and not self._copy:
            # It is named as the original, since the app may show that.
            copy = self._new_folder(Path(launch.config.fixture or "").name.strip(".") or "fixture")
            unpack(launch.files, copy)
            self._copy = copy
        if launch.config.fresh_home and not self._home:
            self._home = self._new_folder("home")
            furnish(self._home)
        launch = replace(launch, folder=self._copy, home=self._home)
        if launch.services != self._configured or any(each.has_crashed for each in self.services):
            self._start_services(launch, check)
        return replace(launch, ports=self._ports)

    def close(self) -> None:
        """End and remove it all. The next `provide` begins anew."""
        with self._folders:
            self._copy = self._home = None
            self._end_services()

    def _new_folder(self, name: str) -> Path:
        scratch = tempfile.TemporaryDirectory(prefix="textmcp-", ignore_cleanup_errors=True)
        folder = Path(self._folders.enter_context(scratch)).resolve() / name
        folder.mkdir()
        return folder

    def _start_services(self, launch: Launch, check: Callable[[], None]) -> None:
        """In order, so that one may need those before it."""
        self._end_services()
        with ExitStack() as attempt:
            ports = {each.name: attempt.enter_context(reserved_port()) for each in launch.services}
            started = []
            for service in launch.services:
                started.append(running := RunningService(service, replace(launch, ports=ports)))
                attempt.callback(running.end)
                running.await_start(check)
            self._processes = attempt.pop_all()
        self.services, self._configured, self._ports = started, launch.services, ports

    def _end_services(self) -> None:
        self.services, self._configured, self._ports = [], [], {}
        self._processes.close()
