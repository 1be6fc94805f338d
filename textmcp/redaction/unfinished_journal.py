"""This module delays a journal's export while its session is still removing a secret from it."""

import time
from collections.abc import Sequence

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.output_files import is_running
from textmcp.journal.tables import JournalTables

UNFINISHED = "redacting"  # This key of a journal's meta is true while a secret is left in it.
MAX_WAIT_SECONDS = 120.0
POLL_SECONDS = 0.05


def await_redaction(journal: JournalTables, patterns: Sequence[str]) -> None:
    """Wait until the session that writes `journal` has removed every secret that it knows of.

    Raise an error if the session ends or time runs out first, unless the user has given `patterns`
    with which the export can redact the secret itself.
    """
    end = time.monotonic() + MAX_WAIT_SECONDS
    while is_running(journal.path) and journal.meta.get(UNFINISHED) and time.monotonic() < end:
        time.sleep(POLL_SECONDS)
    if journal.meta.get(UNFINISHED) and not patterns:
        message = f"The session of {journal.path} has not finished taking a secret out of it."
        advice = "If it still runs, try again. If not, name the secret with --redact."
        raise TextmcpError(Code.BAD_FILE, f"{message} {advice}")
