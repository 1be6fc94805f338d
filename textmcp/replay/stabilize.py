"""Learning a test's noise by running it, and the masks that its file keeps.

What differs between two runs of today's app is noise. What differs only from the recording may be a
regression, so it is masked only if it is a temporary path, or a time or a UUID that nothing fixes.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from textmcp.errors import Code, TextmcpError
from textmcp.host.keepers import reusing_keepers
from textmcp.journal.archive import revising
from textmcp.journal.model import Step
from textmcp.journal.reader import Journal
from textmcp.journal.store import Store, copy_journal
from textmcp.project.recordings import is_steps
from textmcp.replay.causes import remedy, unset, versions_of
from textmcp.replay.cells import changed_cells
from textmcp.replay.live import LiveRun, replay
from textmcp.replay.masks import Masks
from textmcp.replay.noise import LearnedMask, of_the_moment, variations
from textmcp.replay.outcome import Outcome
from textmcp.replay.recording import Recording
from textmcp.replay.steps.parser import read_steps
from textmcp.replay.steps.revising import rewrite, with_settings
from textmcp.replay.steps.settings import read_settings

MAX_COVERAGE = 0.5
MAX_MASKS = 100
MAX_EXTRA_RUNS = 12
SETTING_FOR = {
    "a date": "clock",
    "a time": "clock",
    "a UUID": "seed",
    "an id": "seed",
    "words": "seed",
}

Versions = dict[int, list[Step]]  # of each step: as expected, and then as each run had it


@reusing_keepers()
def stabilize(
    recording: Recording, runs: int, advance: Callable[[], None]
) -> tuple[list[LearnedMask], Outcome]:
    """Store masks in the test's file. Returns them, and how a run with them went."""
    versions: Versions = {}
    findings: list[LearnedMask] = []
    masks, calm_runs = recording.masks, 0
    for count in range(1, runs + MAX_EXTRA_RUNS + 1):
        # With the masks so far, a step need not wait in vain for its old value.
        outcome = LiveRun(replace(recording, masks=masks), None, to_the_end=True).play()
        if outcome.error:
            return [], outcome
        for pair in outcome.pairs:
            if pair.expected and pair.actual:
                versions.setdefault(pair.step.number, [pair.expected]).append(pair.actual)
        findings, masks = _learn(recording, versions)
        _refuse_if_blind(masks, versions, len(findings))
        advance()
        # A mask for words knows only those that have come up, so go on while new ones do.
        calm_runs = calm_runs + 1 if masks == outcome.masks else 0
        if count >= runs and (calm_runs >= runs or all(f.kind != "words" for f in findings)):
            break
    if findings:
        learned = Masks(tuple(finding.pattern for finding in findings))
        store_masks(recording.path, Masks.stored_in(recording.meta) | learned)
    if not (calm_runs and outcome.same):
        outcome = replay(replace(recording, masks=masks))
    return findings, outcome


def advice_against(findings: list[LearnedMask], recording: Recording) -> str | None:
    """What would make these masks needless."""
    settings = {SETTING_FOR.get(finding.kind, "") for finding in findings}
    wanted = unset(recording.launch.portable(), settings)
    return f"A mask is blind to what it covers. {remedy(wanted)}" if wanted else None


def stored_masks(test: Path) -> Masks:
    if is_steps(test):
        return Masks.stored_in(read_settings(read_steps(test)))
    with Journal(test) as journal:
        return Masks.stored_in(journal.meta)


def store_masks(test: Path, masks: Masks) -> None:
    """In place of those that it has."""
    if is_steps(test):
        file = read_steps(test)
        rewrite(file, with_settings(file, masks.to_meta()))
        return
    with (
        revising(test) as draft,
        Journal(test) as journal,
        Store(draft, journal.meta | masks.to_meta()) as store,
    ):
        copy_journal(journal, store)


def _learn(recording: Recording, versions: Versions) -> tuple[list[LearnedMask], Masks]:
    findings, masks = [], recording.masks
    for finding, lines in _candidates(recording, versions):
        # Only what the masks so far leave unexplained needs another.
        wider = masks | Masks((finding.pattern,))
        if set(map(masks.apply, lines)) != set(map(wider.apply, lines)):
            findings.append(finding)
            masks = wider
        if len(findings) > MAX_MASKS:
            break
    return findings, masks


def _candidates(
    recording: Recording, versions: Versions
) -> Iterator[tuple[LearnedMask, tuple[str, ...]]]:
    """Each possible mask, with the lines that suggested it."""
    config, seen = recording.launch.config, set()
    excusable = ["a temporary path"]
    if not config.clock or config.clock_runs:
        excusable += ["a date", "a time"]
    if config.seed is None:
        excusable.append("a UUID")
    for steps in versions.values():
        moments = [] if config.clock else _moments(recording, steps[0])
        for lines in versions_of(steps):
            if lines not in seen:
                seen.add(lines)
                found = [f for line in lines[:2] for f in of_the_moment(line, moments, *lines)]
                found += variations(*lines[1:], recorded=lines[0], excusable=excusable)
                yield from ((finding, lines) for finding in found)


def _moments(recording: Recording, step: Step) -> list[datetime]:
    """Now, and when the step was recorded, each in UTC and in this machine's zone."""
    moments = [datetime.now(UTC)]
    with suppress(TypeError, ValueError):
        created = datetime.fromisoformat(recording.meta.get("created", ""))
        moments.append(created + timedelta(seconds=step.at / 1000))
    return moments + [moment.astimezone() for moment in moments]


def _refuse_if_blind(masks: Masks, versions: Versions, count: int) -> None:
    for number, (recorded, *runs) in versions.items():
        frames = [step.frame for step in (recorded, *runs) if step.frame]
        varying = {
            cell for frame in frames[2:] for cell in changed_cells(frames[1], frame, styled=False)
        }
        if frames:
            frame = frames[0]
            share = max(masks.coverage(frame), len(varying) / (frame.cols * frame.rows))
            if share > MAX_COVERAGE:
                reason = f"Masks would cover {share:.0%} of the grid at step {number}"
                raise _refusal(f"{reason}, and over half leaves too little to test.")
    if count > MAX_MASKS:
        raise _refusal(f"It would take over {MAX_MASKS} masks, which leaves too little to test.")


def _refusal(reason: str) -> TextmcpError:
    return TextmcpError(
        Code.OVER_LIMIT, f"{reason} Try a fixed clock and seed. Nothing was stored."
    )
