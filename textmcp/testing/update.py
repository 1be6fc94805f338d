"""Making a test expect what the app does now, unless `rules` refuses that."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from textmcp.compare.masks import Masks
from textmcp.compare.variations import as_masks
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import LAUNCH
from textmcp.journal.archive import revising
from textmcp.journal.scratch_store import ScratchStore
from textmcp.redaction.in_steps import redact_arguments, redact_file, redact_step
from textmcp.session.deadline import never
from textmcp.testing import rules
from textmcp.testing.from_journal import SAVED, moving_meta, pauses_meta, read_journal
from textmcp.testing.loading import has_new_command
from textmcp.testing.model import Test
from textmcp.testing.outcome import Outcome, Pair
from textmcp.testing.runner import Judged, TestRun
from textmcp.testing.steps import revising as steps
from textmcp.testing.steps.parser import StepsFile, parse_steps


def update(
    test: Test,
    *,
    forced: bool = False,
    keep_failure: Path | None = None,
    cancelled: Callable[[], bool] = never,
) -> Outcome:
    """A difference that is left in the outcome is why the update was refused."""
    _refuse_if_redacted(test)
    run = TestRun(test, rules.for_an_update(forced=forced))
    outcome = run.play(cancelled)
    if outcome.error or run.stopped_at:
        outcome.pairs[:-1] = map(_agreed, outcome.pairs[:-1])
        if refusal := run.stopped_at and rules.refusal_of(run.stopped_at, forced=forced):
            outcome.notes.append(f"Not updated, because {refusal.reason}.")
            outcome.may_be_forced = refusal.may_be_forced
        run.keep_journal(outcome, keep_failure)
        return outcome
    if test.file and outcome.differing:
        outcome.patch = _rewrite_steps(test, test.file, run)
    elif not test.file and (outcome.differing or has_new_command(test)):
        _replace_journal(test, run)
    outcome.changed, outcome.pairs = outcome.differing, list(map(_agreed, outcome.pairs))
    return outcome


def _refuse_if_redacted(test: Test) -> None:
    if test.meta.get("redacted") and not test.launch.config.redact:
        message = f"{test.path} was redacted by export, and an update would undo that."
        message += " Put those patterns in the config's redact."
        if test.file:
            message += (
                " If the app shows no such text here, take redacted=true off its launch line."
            )
        raise TextmcpError(Code.BAD_CONFIG, message)


def _agreed(pair: Pair) -> Pair:
    return Pair(pair.expected, pair.actual, line=pair.call_line, call_line=pair.call_line)


def _replace_journal(test: Test, run: TestRun) -> None:
    """The run's journal takes the test's place, with the test's own settings, motion and pauses."""
    journal, secrets = run.session.recorder.whole_scratch(), run.session.recorder.secrets
    launch = test.launch_without_flags  # Flags are for this run alone.
    settings, names = redact_arguments(launch.portable(), (), secrets)
    moving, pauses, number = {}, {}, 0
    for step, pair in run.judged:
        if pair.actual and step.is_numbered:
            moving[number := pair.actual.number] = step.moving
        pauses[number] = step.pause
    meta: Json = (
        {"launch": settings, "secrets": list(names)} | moving_meta(moving) | pauses_meta(pauses)
    )
    with journal.transaction():
        journal.put_meta(meta | {key: test.meta[key] for key in [SAVED] if key in test.meta})
        journal.drop_files()
        journal.put_files(redact_file(file, secrets) for file in launch.files or ())
    with revising(test.path) as draft:
        journal.save(draft)


def _rewrite_steps(test: Test, file: StepsFile, run: TestRun) -> list[str]:
    """Returns what it changed, as a diff."""
    journal = run.session.recorder.whole_scratch()
    recorded = read_journal(journal, test.masks)
    judged = [_with_last_secrets(each, run, journal) for each in run.judged]
    text = steps.updated(file, judged, recorded.moving)
    if recorded.learned and any(step.asks_for_a_frame for step in test.steps):
        masks = Masks.stored_in(test.meta) | as_masks(recorded.learned)
        text = steps.with_settings(parse_steps(text, file.path), masks.to_meta())
    patch = list(_patch(file, parse_steps(text, file.path)))
    steps.rewrite(file, text)
    return patch


def _with_last_secrets(judged: Judged, run: TestRun, journal: ScratchStore) -> Judged:
    """A secret may have been recognised only after its step, and the journal has the last word."""
    step, pair = judged
    if not (pair.actual and pair.found):
        return judged
    secrets = run.session.recorder.secrets
    actual = redact_step(pair.actual, secrets)
    if step.is_call and actual.number:
        actual = replace(actual, frame=journal.step(actual.number).frame or actual.frame)
    if lines := actual.lines_above:
        actual = replace(actual, lines_above=tuple(secrets.redact("\n".join(lines)).split("\n")))
    return Judged(step, replace(pair, actual=actual))


def _patch(old: StepsFile, new: StepsFile) -> Iterator[str]:
    """Yield a diff for each call, so that like lines of different calls are never matched up."""
    calls = old.lines
    for earlier, step in zip_longest(old.steps, new.steps):
        before, after = (
            [line.text for line in each.source] if each else [] for each in (earlier, step)
        )
        if before != after:
            line = earlier.line if earlier else len(calls) + 1
            call = calls[line - 1].strip() if earlier and line else step.call.tool or LAUNCH
            yield f"@@ line {line or 1}: {call}"
            changes = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
            yield from (change for change in changes if not change.startswith("@@"))
