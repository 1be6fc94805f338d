"""This module detects that a test's app could not start at all, as with a syntax error.

That is reported apart from a failed test, so that `git bisect` can skip such a commit.
"""

import re

from textmcp.core.errors import Code
from textmcp.core.step import Status
from textmcp.session.live_session import LiveSession
from textmcp.terminal.search import JoinedRows
from textmcp.testing.model import TestStep

NOT_STARTED = (Status("exited", "126"), Status("exited", "127"))  # A shell could not run it.
# This matches the words of Python, Node, Ruby, Perl, PHP, shells, Go, Deno, tsc, esbuild and Cargo.
SYNTAX_ERROR = re.compile(
    r"^.*(?:\b(?:Syntax|Indentation|Tab)Error\b|\b[Ss]yntax error\b|could not be parsed"
    r"|error TS1\d{3}:|Transform failed with|^error: could not compile).*",
    re.MULTILINE,
)
MAX_LINES = 30


def start_failure(session: LiveSession, launch: TestStep) -> str | None:
    """Return why the app could not start, or None if it did or the test expects that failure."""
    call = session.steps.first
    if call.error and call.error.code == Code.BAD_FILE:
        raise call.error
    if call.error and call.error.code != Code.UNKNOWN_ROUTE and not launch.call.error:
        return call.stored.error
    status = session.app.ended if session.has_app else None
    if not (status and status.failed) or status == launch.state:
        return None
    terminal = session.app.terminal
    rows = (*terminal.scrollback(1000), *terminal.frame().grid)
    page = JoinedRows([row.visible(terminal.cols) for row in rows], terminal.cols)
    words = session.recorder.secrets.redact(page.text).strip()
    if status in NOT_STARTED:
        return f"{Code.START_FAILED} The app {status}: {words}"
    if not (found := SYNTAX_ERROR.search(words)):
        return None
    around = words[: found.end()].split("\n")[-MAX_LINES:]
    return "\n".join(
        [f"{Code.START_FAILED} The app {status} as it started: {found[0].strip()}", *around[:-1]]
    )
