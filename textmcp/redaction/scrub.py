"""Taking secrets out of what a journal already holds.

Only events are edited. Frames are then drawn from the edited events, so the journal still verifies.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from textmcp.journal.model import Event, Kind, Step
from textmcp.journal.playback import Playback, timeline
from textmcp.journal.store import Store
from textmcp.redaction.screen import RECENT_EVENTS, ScreenCheck, drawn_by
from textmcp.redaction.secrets import Secrets
from textmcp.redaction.steps import redact_file, redact_log, redact_meta, redact_step
from textmcp.redaction.streams import EventText, Hits, StreamTail, add_hits, printed, redact_event

BATCH_BYTES = 2**16


def scrub(store: Store, secrets: Secrets) -> Counter[str]:
    """Remove every secret. Returns how many things of each kind held one."""
    events = list(store.events())
    for text in (store.row_text(), *(printed(stream.text) for stream in _streams(events))):
        secrets.learn_matches(text)
    hits = _stream_hits(events, secrets)
    for traced in _screen_hits(events, hits, secrets):
        add_hits(hits, traced)
    changed, _ = rewrite(store, secrets, hits)
    files = [(file, redact_file(file, secrets)) for file in store.files()]
    if edited := [new for old, new in files if new != old]:
        store.drop_files()
        store.put_files(new for _, new in files)
        changed["fixture file"] = len(edited)
    meta = store.meta
    if (redacted := redact_meta(meta, secrets)) != meta:
        store.put_meta(redacted)
        changed["launch setting"] = 1
    return changed


def catch_up(store: Store, secrets: Secrets) -> bool:
    """Clean the journal of a value that has just become known. Mostly it has not come up yet."""
    events = list(store.events())
    logs = (event.fields["message"] for event in events if event.kind == Kind.LOG)
    files = (file.path + file.data.decode(errors="replace") for file in store.files())
    texts = (store.row_text(), store.step_text(), str(store.meta), "\n".join(logs), *files)
    has_come_up = _stream_hits(events, secrets) or any(map(secrets.spans, texts))
    return bool(has_come_up and scrub(store, secrets))


def _streams(events: list[Event]) -> Iterator[EventText]:
    for kind in (Kind.OUTPUT, Kind.INPUT):
        yield EventText(event for event in events if event.kind == kind)


def _stream_hits(events: list[Event], secrets: Secrets) -> Hits:
    """Bit by bit, as a running session finds them."""
    hits: Hits = {}
    for kind in (Kind.OUTPUT, Kind.INPUT):
        tail, batch, size = StreamTail(), list[Event](), 0
        for event in (event for event in events if event.kind == kind):
            batch.append(event)
            if (size := size + len(event.data)) > BATCH_BYTES:
                add_hits(hits, tail.extend(batch, secrets))
                batch, size = [], 0
        add_hits(hits, tail.extend(batch, secrets))
    return hits


def _screen_hits(events: list[Event], hits: Hits, secrets: Secrets) -> Iterator[Hits]:
    """Watch the screen as it was. The caller adds what is yielded to `hits`."""
    check, original, twin = ScreenCheck(secrets), Playback(), Playback()
    redacted: list[Event] = []
    for event in (event for event in events if event.kind in Playback.KINDS):
        redacted.append(redact_event(event, hits, secrets.widths))
        original.apply(event)
        twin.apply(redacted[-1])
        frames = (original.terminal.frame(), twin.terminal.frame())
        if cells := check.exposed(*frames, redacted[-RECENT_EVENTS:]):
            yield drawn_by(redacted, cells)
            redacted = [redact_event(event, hits, secrets.widths) for event in redacted]
            twin = Playback.of(redacted)


def rewrite(
    store: Store, secrets: Secrets, hits: Hits, since: int = 0
) -> tuple[Counter[str], Playback]:
    """Mask what `hits` name, and bring the steps from event `since` on into line.

    Returns what changed, and the screen that the events now leave.
    """
    changed = Counter[str]()
    playback, inputs, redraw = Playback(), list[Event](), False
    for item in timeline(store, store.first_step_after(since)):
        if isinstance(item, Step):
            step = redact_step(item, secrets, inputs)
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
            event = redact_log(redact_event(item, hits, secrets.widths), secrets)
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
