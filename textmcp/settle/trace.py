"""This module records an app's inputs and snapshots as JSON lines, and can judge them again.

Such a trace shows why an app was, or was not, found to have finished with an input.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from textmcp.host.process_probe import Connection, ThreadState, Wait
from textmcp.settle.evidence import Observation, Speaker, Statement, Stimulus
from textmcp.settle.judge import Verdict, judge
from textmcp.settle.settling_state import Memory, after_look, after_stimulus

_RECORDS = {"statement": Statement, "speaker": Speaker, "connections": Connection, "waits": Wait}


def trace_line(evidence: Stimulus | Observation, verdict: Verdict | None = None) -> str:
    """Return one line of JSON for an input, or for a snapshot of the app and the verdict on it.

    A snapshot has no verdict if it was taken only to learn what the app does when left alone.
    """
    fields = {type(evidence).__name__.lower(): _plain(evidence)}
    if verdict:
        fields = {"verdict": verdict.stage.name.lower(), "reason": verdict.reason} | fields
    return json.dumps(fields, separators=(",", ":"))


def rejudge(lines: Iterable[str]) -> Iterator[tuple[Stimulus, Observation, Verdict]]:
    """Run `judge` again over lines that `trace_line` wrote for one app.

    For each snapshot that had a verdict, yield the input before it, the snapshot and the new
    verdict.
    """
    memory = Memory(Stimulus(0.0, "start"))
    for fields in map(json.loads, lines):
        if "stimulus" in fields:
            stimulus = Stimulus(**fields["stimulus"])
            is_start = stimulus.kind == "start"
            memory = Memory(stimulus) if is_start else after_stimulus(memory, stimulus)
            continue
        seen = _record(Observation, fields["observation"])
        if "verdict" in fields:
            verdict, memory = judge(memory, seen)
            yield memory.stimulus, seen, verdict
        else:
            memory = after_look(memory, seen)


def _plain(value: Any) -> Any:
    """Return `value` with named tuples turned into dicts for JSON, less fields at their default."""
    if hasattr(value, "_asdict"):
        given = value._asdict().items()
        return {k: _plain(v) for k, v in given if v != value._field_defaults.get(k, ...)}
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def _record(kind: Any, fields: dict[str, Any]) -> Any:
    """Return the named tuple of class `kind` that `_plain` turned into the dict `fields`."""

    def read(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(read(name, item) for item in value)
        if isinstance(value, dict):
            return _record(_RECORDS[name], value)
        return ThreadState(value) if name == "doing" else value

    return kind(**{name: read(name, value) for name, value in fields.items()})
