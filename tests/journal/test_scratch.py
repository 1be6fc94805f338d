"""A scratch journal can be saved as a file."""

import os

from textmcp import Event, Journal, Kind
from textmcp.journal.scratch_store import SCRATCH, ScratchStore


def test_one_too_large_for_memory_is_saved_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    events = [Event(seq, 0, Kind.OUTPUT, os.urandom(50_000)) for seq in range(1, 100)]
    with ScratchStore(SCRATCH, {"launch": {"cols": 20}}) as scratch, scratch.transaction():
        scratch.put_events(events)

    scratch.save(tmp_path / "a.db")

    assert [(file.name, file.stat().st_mode & 0o777) for file in tmp_path.iterdir()] == [
        ("a.db", 0o600)
    ]
    with Journal(tmp_path / "a.db") as journal:
        assert (journal.launch, list(journal.events())) == ({"cols": 20}, events)
