"""The tools that span sessions, which --allow-launch adds."""

import shlex
from typing import Annotated, ClassVar

from pydantic import Field

from textmcp.actions.base import Arguments, Effect, Phrase
from textmcp.actions.runner import run
from textmcp.errors import Code, TextmcpError
from textmcp.project.config import Config, Moment, Seed
from textmcp.project.launch import Launch
from textmcp.render.words import one_line
from textmcp.server.hub import Hub
from textmcp.terminal.frame import MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS

# What another program takes from the config.
SHARED = {"cols", "rows", "theme", "widths", "bridge", "masks", "redact", "fresh_home"}
SHARED |= {"clock", "clock_runs", "seed"}


class HubTool(Arguments):
    tool: ClassVar[str]
    effect: ClassVar[Effect] = "acts"

    def run(self, hub: Hub) -> str:
        raise NotImplementedError


class LaunchApp(HubTool):
    """Start another program. Returns its session name and frame."""

    tool = "launch"

    command: Annotated[list[str], Field(min_length=1)] | None = None
    profile: Phrase | None = None
    cwd: Phrase | None = None
    env: dict[str, str] | None = None
    cols: Annotated[int, Field(ge=MIN_COLS, le=MAX_COLS)] | None = None
    rows: Annotated[int, Field(ge=MIN_ROWS, le=MAX_ROWS)] | None = None
    clock: Moment | None = Field(None, description="Fixed: now, or an ISO time")
    clock_runs: bool | None = None
    seed: Seed | None = Field(None, description="Fix its random values")

    def run(self, hub: Hub) -> str:
        name, session = hub.add(self._launch(hub.launch))
        reply = run(session, "read_frame", {})
        if reply.call.error:
            hub.remove(name)
            raise session.launched.error or reply.call.error
        return f"session: {name}\n{reply.text}"

    def _launch(self, own: Launch) -> Launch:
        given = self.model_dump(exclude_none=True)
        if self.profile:
            flags = own.overrides
            return Launch.of(own.root, use_config=flags is not None, **(flags or {}) | given)
        if not self.command:
            raise TextmcpError(Code.BAD_ARGUMENT, "launch: give a command, or a profile.")
        config = Config().updated(own.config.model_dump(include=SHARED))
        return Launch(own.root, config.updated(given))


class Close(HubTool):
    """End a session."""

    tool = "close"

    session: Phrase | None = None

    def run(self, hub: Hub) -> str:
        name = hub.name_of(self.session)
        journal = hub.sessions[name].recorder.path
        hub.remove(name)
        return f"Closed {name}." + (f" Its journal is {journal}." if journal else "")


class Sessions(HubTool):
    """List the sessions."""

    tool = "sessions"
    effect = "reads"

    def run(self, hub: Hub) -> str:
        lines = []
        for name, session in list(hub.sessions.items()):
            command = one_line(shlex.join(session.launch.config.command or ["app/"]))
            lines.append(f"{name}  {session.state}  {command}  {session.recorder.path or ''}")
        return "\n".join(map(str.rstrip, lines)) or "No session is open. Call launch."


HUB_TOOLS = {tool.tool: tool for tool in (LaunchApp, Close, Sessions)}
