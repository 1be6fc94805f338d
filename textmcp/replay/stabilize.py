"""Learning a journal's noise by running it.

What differs between two runs of today's app is noise. What differs only from the recording may be a
regression, so it is masked only if it is a date, a time or a temporary path.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import combinations

from textmcp.errors import Code, TextmcpError
from textmcp.journal.archive import revising
from textmcp.journal.model import Step
from textmcp.journal.reader import Journal
from textmcp.journal.store import Store, copy_journal
from textmcp.replay.cells import changed_cells
from textmcp.replay.live import LiveRun, replay
from textmcp.replay.masks import Masks
from textmcp.replay.noise import Finding, of_the_moment, variations
from textmcp.replay.outcome import Outcome
from textmcp.replay.recording import Recording
from textmcp.terminal.search import Page

MAX_COVERAGE = 0.5
MAX_MASKS = 100


def stabilize(
    recording: Recording, runs: int, advance: Callable[[], None]
) -> tuple[list[Finding], Outcome]:
    """Store masks in the journal. Returns them, and how a replay with them went."""
    versions: dict[int, list[Step]] = {cue.step.number: [cue.step] for cue in recording.cues}
    for _ in range(runs):
        outcome = LiveRun(recording, None, to_the_end=True).play()
        if outcome.error:
            return [], outcome
        for pair in outcome.pairs:
            versions[pair.step.number] += [pair.actual] if pair.actual else []
        advance()
    findings: dict[str, Finding] = {}
    masks = recording.masks
    for finding, lines in _candidates(recording, versions):
        # Only what the masks so far leave unexplained needs another.
        shown = {masks.apply(line) for line in lines}
        wider = masks | Masks((finding.pattern,))
        if finding.pattern not in findings and shown != {wider.apply(line) for line in lines}:
            findings[finding.pattern], masks = finding, wider
        if len(findings) > MAX_MASKS:
            break
    _refuse_if_blind(masks, versions, len(findings))
    if findings:
        _store(recording, Masks(tuple(findings)))
    outcome = replay(replace(recording, masks=masks))
    advance()
    return list(findings.values()), outcome


def _candidates(
    recording: Recording, versions: dict[int, list[Step]]
) -> Iterator[tuple[Finding, tuple[str, ...]]]:
    """Each possible mask, with the lines that suggested it."""
    created = None
    with suppress(TypeError, ValueError):
        created = datetime.fromisoformat(recording.meta.get("created", ""))
    seen: set[tuple[str, ...]] = set()
    for recorded, *runs in versions.values():
        moments = [
            datetime.now(UTC),
            *([created + timedelta(seconds=recorded.at / 1000)] if created else []),
        ]
        moments += [moment.astimezone() for moment in moments]
        for lines in zip(*map(_lines, (recorded, *runs)), strict=False):
            if lines not in seen:
                seen.add(lines)
                found = [f for line in dict.fromkeys(lines) for f in of_the_moment(line, moments)]
                for line, other in combinations(dict.fromkeys(lines[1:]), 2):
                    found += variations(line, other)
                for other in dict.fromkeys(lines[1:]):
                    found += variations(lines[0], other, shapes_only=len(set(lines[1:])) == 1)
                yield from ((finding, lines) for finding in found)


def _lines(step: Step) -> list[str]:
    """All the text of a step that replay compares."""
    title = step.place.title or (step.frame and step.frame.title)
    body = (step.result or "").partition("\n\n")[2] if step.tool == "fetch" else ""
    screen = Page(step.frame.grid, step.frame.cols).text if step.frame else body
    return [title or "", step.place.href or "", *(line[:2000] for line in screen.split("\n"))]


def _refuse_if_blind(masks: Masks, versions: dict[int, list[Step]], count: int) -> None:
    for number, (recorded, *runs) in versions.items():
        frames = [step.frame for step in (recorded, *runs) if step.frame]
        varying = {
            cell for frame in frames[2:] for cell in changed_cells(frames[1], frame, styled=False)
        }
        for frame in frames[:1]:
            share = max(masks.coverage(frame), len(varying) / (frame.cols * frame.rows))
            if share > MAX_COVERAGE:
                reason = f"Masks would cover {share:.0%} of the grid at step {number}"
                raise _refusal(f"{reason}, and over half leaves too little to test.")
    if count > MAX_MASKS:
        raise _refusal(f"It would take over {MAX_MASKS} masks, which leaves too little to test.")


def _refusal(reason: str) -> TextmcpError:
    return TextmcpError(Code.OVER_LIMIT, f"{reason} Make the app repeatable. Nothing was stored.")


def _store(recording: Recording, masks: Masks) -> None:
    with revising(recording.path) as draft, Journal(recording.path) as journal:
        meta = journal.meta | (Masks.stored_in(journal.meta) | masks).to_meta()
        with Store(draft, meta) as store:
            copy_journal(journal, store)
