"""What the `save` and `replay` tools do: keep a running session as a test, and run kept ones."""

import re
from collections.abc import Hashable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from textmcp.errors import Code, TextmcpError
from textmcp.files import Over, writing
from textmcp.journal.excerpt import write_excerpt
from textmcp.journal.model import Status
from textmcp.journal.reader import Journal
from textmcp.journal.scratch import SCRATCH, ScratchStore
from textmcp.project.preparation import Preparation
from textmcp.project.recordings import is_steps
from textmcp.redaction.steps import redact_arguments, redact_file
from textmcp.replay.causes import OTHER, causes_of, differing_lines, remedy, unset
from textmcp.replay.launching import RunOptions
from textmcp.replay.masks import Masks
from textmcp.replay.noise import variations
from textmcp.replay.outcome import Outcome
from textmcp.replay.recording import Recording
from textmcp.replay.report import details, summary
from textmcp.replay.steps.conversion import write_steps
from textmcp.replay.steps.parser import read_steps
from textmcp.replay.steps.settings import read_settings
from textmcp.replay.steps.values import as_json
from textmcp.replay.suite import check
from textmcp.session.live import LiveSession

MAX_DETAILED = 3
MAX_SUGGESTED = 5
HEADING = re.compile(r"\ufeff?((?:#[^\r\n]*\r?\n)*)")


def save(session: LiveSession, target: Path, status: Status, over: Over) -> tuple[int, list[str]]:
    """Returns the number of calls kept, and what their author should know."""
    recorder, beginning = session.recorder, session.beginning
    journal = recorder.written(session.app.terminal.frame())
    if isinstance(beginning.files, TextmcpError):
        raise beginning.files
    start = {"path": beginning.path, "cols": beginning.size[0], "rows": beginning.size[1]}
    start |= {"clock": beginning.clock} if beginning.clock else {}
    launch, names = redact_arguments(session.launch.portable() | start, (), recorder.secrets)
    files = [redact_file(file, recorder.secrets) for file in beginning.files or ()]
    earlier_masks, heading = _worth_keeping(target)
    meta = journal.meta | {"launch": launch, "secrets": list(names), "root": "."}
    if (masks := earlier_masks | Masks(tuple(session.launch.config.masks))) != Masks():
        meta |= (Masks.stored_in(meta) | masks).to_meta()
    excerpt = ScratchStore(SCRATCH, meta)
    calls = write_excerpt(journal, beginning.step, excerpt, files, status)
    if is_steps(target):
        return calls, write_steps(excerpt, session.launch.root, target, over, heading)
    with writing(target, over) as draft:
        excerpt.save(draft)
    return calls, []


def _worth_keeping(test: Path) -> tuple[Masks, str]:
    """The masks, and the opening comment, of a test that is about to be replaced."""
    with suppress(TextmcpError):  # there is none, or it is past reading
        if is_steps(test):
            file = read_steps(test)
            opening = HEADING.match(file.text)
            heading = opening[1].replace("\r", "") if opening else ""
            return Masks.stored_in(read_settings(file)), heading
        with Journal(test) as journal:
            return Masks.stored_in(journal.meta), ""
    return Masks(), ""


def verdict(session: LiveSession, test: Path) -> str:
    """Whether a test that was just saved passes, and if not, what would make it."""
    outcome = _outcome(session, test, None, updating=False, is_named=True)
    if outcome.same:
        return "\n".join(["Verified: it passes.", *details(outcome)])
    head = f"It fails when run: {outcome.place}: {summary(outcome)}"
    return "\n".join([head, *details(outcome), *_remedies(session, outcome, test)])


def report_on(session: LiveSession, tests: list[Path], updating: bool, is_named: bool) -> str:
    lines, detailed, shown = [], 0, dict[Hashable, str]()
    with closing(Preparation()) as shared:
        outcomes = [_outcome(session, test, shared, updating, is_named) for test in tests]
    for test, outcome in zip(tests, outcomes, strict=True):
        place = "" if outcome.place == outcome.name else f" ({outcome.place})"
        lines.append(f"{test.stem}: {summary(outcome)}{place}")
        detailed += not outcome.same
        if outcome.updated or (not outcome.same and detailed <= MAX_DETAILED):
            lines += details(outcome, shown=shown)
    return "\n".join(lines).rstrip()


def _outcome(
    session: LiveSession, test: Path, shared: Preparation | None, updating: bool, is_named: bool
) -> Outcome:
    name = str(test.relative_to(session.launch.root))
    try:
        recording = Recording.load(
            test, RunOptions(server=session.origin.renewed(), preparation=shared)
        )
        if updating and recording.has_new_command and not is_named:
            message = "It is a test of another command. To update it all the same, name it."
            raise TextmcpError(Code.BAD_ARGUMENT, message)
        cancelled = session.deadline.is_cancelled
        return replace(check(recording, updating=updating, cancelled=cancelled), name=name)
    except TextmcpError as error:
        return Outcome.of_error(name, error)


def _remedies(session: LiveSession, outcome: Outcome, test: Path) -> Iterator[str]:
    """The app is the one that was just driven, so what differs is noise, or was left behind."""
    if not outcome.differing:
        return
    pair, launch = outcome.differing[0], session.launch.portable()
    versions = differing_lines(pair)
    findings = [found for old, new in versions for found in variations(old, new)]
    causes = set(causes_of(pair, outcome.masks))
    if OTHER in causes and (settings := unset(launch, {*causes, "seed"})) and versions:
        yield f"These values may be left to chance. {remedy(settings)}"
    if patterns := list(dict.fromkeys(found.pattern for found in findings))[:MAX_SUGGESTED]:
        where = "on its launch line" if is_steps(test) else "to the config"
        masks = f"masks={as_json(patterns)}"
        yield f"To ignore them, run textmcp stabilize {outcome.name}, or add {where}: {masks}"
    if session.launch.files is None:
        yield "A test starts from the project's files as they are now. To fix them, set a fixture."
    if not session.launch.has_own_home and session.launch.config.fresh_home is None:
        yield "A test has an empty home. Put the files that it needs in a folder, and set home."
    if session.beginning.step and (session.launch.has_own_home or session.launch.services):
        yield "A test begins with a new home and new services. To do so too, reload with fresh."
    if "state" in pair.subjects or not versions:
        yield "If it depends on timing, add a wait_for before this step."
