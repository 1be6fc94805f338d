"""A copy of a journal that is fit to share."""

import stat
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from textmcp.journal.model import Json
from textmcp.journal.playback import Budget, Playback
from textmcp.journal.store import Store, copy_journal
from textmcp.journal.tables import Tables
from textmcp.redaction.scrub import scrub
from textmcp.redaction.secrets import Secrets
from textmcp.redaction.unfinished import UNFINISHED


@dataclass
class RedactionReport:
    removed: Counter[str]
    launch: Json
    files: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        counts = [f"{n} {kind}{'s' * (n != 1)}" for kind, n in sorted(self.removed.items())]
        lines = [f"Redacted in {', '.join(counts)}." if counts else "Found nothing to redact."]
        held = ["the screens, keys and logs of the session"]
        if command := self.launch.get("command"):
            held.append(f"the command: {' '.join(command)}")
        if isinstance(env := self.launch.get("env"), dict):
            held.append(f"environment settings: {', '.join(env)}")
        if self.files:
            held.append(f"fixture files: {', '.join(self.files)}")
        return [*lines, "It still holds:", *(f"  {item}" for item in held)]


def redacted_copy(journal: Tables, target: Path, patterns: Sequence[str]) -> RedactionReport:
    """Write a compact copy of `journal`, with no trace of what `patterns` match."""
    secrets = Secrets(patterns, journal.widths, strict=True)
    meta = journal.meta | {"exported": True} | ({"redacted": True} if patterns else {})
    meta.pop(UNFINISHED, None)
    if Path(str(meta.get("root", "."))).is_absolute():
        meta["root"] = "."  # it names a folder of the machine that made the journal
    with Store(target, meta) as store:
        Playback.of(journal.events(), Budget(journal))  # refuses a bomb before any work on it
        copy_journal(journal, store)
        with store.transaction():
            removed = scrub(store, secrets)
        store.purge()
        files = [file.path for file in store.files() if not stat.S_ISDIR(file.mode)]
        return RedactionReport(removed, store.launch, files)
