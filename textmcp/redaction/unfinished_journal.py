"""A journal that its session is still taking a secret out of, as other processes see it."""

import time
from collections.abc import Sequence

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.output_files import is_running
from textmcp.journal.tables import Tables

UNFINISHED = "redacting"  # the key in its meta
PATIENCE, PAUSE = 120.0, 0.05  # seconds


def await_redaction(journal: Tables, patterns: Sequence[str]) -> None:
    """Call before exporting it, with the patterns that the export redacts."""
    end = time.monotonic() + PATIENCE
    while is_running(journal.path) and journal.meta.get(UNFINISHED) and time.monotonic() < end:
        time.sleep(PAUSE)
    if journal.meta.get(UNFINISHED) and not patterns:
        message = f"The session of {journal.path} has not finished taking a secret out of it."
        advice = "If it still runs, try again. If not, name the secret with --redact."
        raise TextmcpError(Code.BAD_FILE, f"{message} {advice}")
