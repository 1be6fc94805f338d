"""Taking secrets out of what a journal already holds.

Only events are edited. Frames are then drawn from the edited events, so the journal still verifies.
"""

import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from textmcp.journal.model import Event, Json, Kind, Step, StoredFile, encode
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.store import Store, copy_journal
from textmcp.journal.tables import Tables
from textmcp.redaction.concealing import conceal, conceal_log, conceal_step
from textmcp.redaction.secrets import Cells, Secrets, is_masked
from textmcp.redaction.streams import Marks, Stream, Tail, add_marks, masked, printed
from textmcp.redaction.tracing import trace
from textmcp.terminal.frame import Frame

BATCH_BYTES = 2**16
RECENT_EVENTS = 200  # how far back to look for earlier copies of a secret on the screen


class Lookout:
    """Notices a secret on the screen that searching the stream has not wholly removed."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._seen: set[str] = set()

    def exposed(self, frame: Frame, redacted: Frame, recent: Sequence[Event]) -> Cells:
        """The cells to trace, given a frame, its redacted twin and the latest redacted events."""
        cells: Cells = {}
        for secret in self._secrets.on_screen(frame):
            text = "".join(secret.values())
            rows = {y: redacted.grid[y].cells(frame.cols) for _, y in secret}
            shown = not all(is_masked(rows[y][x]) for x, y in secret)
            if shown or (text not in self._seen and _has_grown(text, recent)):
                cells |= secret
            self._seen.add(text)
        return cells


def _has_grown(secret: str, recent: Sequence[Event]) -> bool:
    """Whether several beginnings of it were drawn, as a field does after each key."""
    text = printed("".join(event.text for event in recent if event.kind == Kind.OUTPUT))
    ends = range(1, min(len(secret), 8))
    return sum(bool(re.search(rf"(?<!\w){re.escape(secret[:n])}(?!\w)", text)) for n in ends) > 2


def clean(store: Store, secrets: Secrets) -> Counter[str]:
    """Remove every secret. Returns how many things of each kind held one."""
    events = list(store.events())
    for text in (store.row_text(), *(printed(stream.text) for stream in _streams(events))):
        secrets.learn_matches(text)
    marks = _stream_marks(events, secrets)
    for traced in _traces(events, marks, secrets):
        add_marks(marks, traced)
    changed, _ = rewrite(store, secrets, marks)
    files = [(file, redact_file(file, secrets)) for file in store.files()]
    if edited := [new for old, new in files if new != old]:
        store.drop_files()
        store.put_files(new for _, new in files)
        changed["fixture file"] = len(edited)
    meta = store.meta
    if (concealed := conceal_meta(meta, secrets)) != meta:
        store.put_meta(concealed)
        changed["launch setting"] = 1
    return changed


def catch_up(store: Store, secrets: Secrets) -> bool:
    """Clean the journal of a value that has just become known. Mostly it has not come up yet."""
    events = list(store.events())
    logs = (event.fields["message"] for event in events if event.kind == Kind.LOG)
    files = (file.path + file.data.decode(errors="replace") for file in store.files())
    texts = (store.row_text(), store.step_text(), str(store.meta), "\n".join(logs), *files)
    has_come_up = _stream_marks(events, secrets) or any(map(secrets.spans, texts))
    return bool(has_come_up and clean(store, secrets))


def _streams(events: list[Event]) -> Iterator[Stream]:
    for kind in (Kind.OUTPUT, Kind.INPUT):
        yield Stream(event for event in events if event.kind == kind)


def _stream_marks(events: list[Event], secrets: Secrets) -> Marks:
    """Bit by bit, as a running session finds them."""
    marks: Marks = {}
    for kind in (Kind.OUTPUT, Kind.INPUT):
        tail, batch, size = Tail(), list[Event](), 0
        for event in (event for event in events if event.kind == kind):
            batch.append(event)
            if (size := size + len(event.data)) > BATCH_BYTES:
                add_marks(marks, tail.extend(batch, secrets))
                batch, size = [], 0
        add_marks(marks, tail.extend(batch, secrets))
    return marks


def _traces(events: list[Event], marks: Marks, secrets: Secrets) -> Iterator[Marks]:
    """Watch the screen as it was. The caller adds what is yielded to `marks`."""
    lookout, original, twin = Lookout(secrets), Playback(), Playback()
    redacted: list[Event] = []
    for event in (event for event in events if event.kind in Playback.KINDS):
        redacted.append(masked(event, marks, secrets.widths))
        original.apply(event)
        twin.apply(redacted[-1])
        frames = (original.terminal.frame(), twin.terminal.frame())
        if cells := lookout.exposed(*frames, redacted[-RECENT_EVENTS:]):
            yield trace(redacted, cells)
            redacted = [masked(event, marks, secrets.widths) for event in redacted]
            twin = Playback.of(redacted)


def rewrite(
    store: Store, secrets: Secrets, marks: Marks, since: int = 0
) -> tuple[Counter[str], Playback]:
    """Mask what `marks` name, and bring the steps from event `since` on into line.

    Returns what changed, and the screen that the events now leave.
    """
    changed = Counter[str]()
    playback, inputs, redraw = Playback(), list[Event](), False
    for item in timeline(store, store.first_step_after(since)):
        if isinstance(item, Step):
            step = conceal_step(item, secrets, inputs)
            if item.frame:
                frame = playback.terminal.frame() if redraw and playback.complete else item.frame
                step = replace(step, frame=secrets.redact_frame(frame))
            if step != item:
                store.put_step(step)
                changed["step"] += 1
            inputs = []
            continue
        event = item
        if item.seq >= since:
            event = conceal_log(masked(item, marks, secrets.widths), secrets)
        if event != item:
            store.put_events([event])
            changed[f"{event.kind} event"] += 1
            redraw |= event.kind == Kind.OUTPUT
        playback.apply(event)
        if event.kind == Kind.CALL:
            inputs = []
        elif event.kind == Kind.INPUT:
            inputs.append(event)
    return changed, playback


def redact_file(file: StoredFile, secrets: Secrets) -> StoredFile:
    text = file.data.decode(errors="surrogateescape")
    return StoredFile(secrets.redact(file.path), file.mode, encode(secrets.redact(text)))


def conceal_meta(meta: Json, secrets: Secrets) -> Json:
    launch, names = conceal(meta["launch"], meta.get("secrets", ()), secrets)
    lists = {"secrets": list(names), "masks": list(map(secrets.redact, meta.get("masks", ())))}
    return meta | {"launch": launch} | {key: items for key, items in lists.items() if items}


@dataclass
class CleanReport:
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


def clean_copy(journal: Tables, target: Path, patterns: Sequence[str]) -> CleanReport:
    """Write a compact copy of `journal`, with no trace of what `patterns` match."""
    secrets = Secrets(patterns, journal.widths)
    meta = journal.meta | {"exported": True} | ({"redacted": True} if patterns else {})
    if Path(str(meta.get("root", "."))).is_absolute():
        meta["root"] = "."  # it names a folder of the machine that made the journal
    with Store(target, meta) as store:
        Playback.of(journal.events(), Budget(journal))  # refuses a bomb before any work on it
        copy_journal(journal, store)
        with store.transaction():
            removed = clean(store, secrets)
        store.purge()
        files = [file.path for file in store.files() if not stat.S_ISDIR(file.mode)]
        return CleanReport(removed, store.launch, files)
