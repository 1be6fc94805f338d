"""Many journals as a test suite."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from textmcp.errors import Code, TextmcpError
from textmcp.files import discard, writing
from textmcp.project.recordings import failure_journal
from textmcp.render.words import printable
from textmcp.replay.live import replay, update
from textmcp.replay.outcome import Outcome
from textmcp.replay.recording import Recording
from textmcp.replay.report import details, summary


def find_journals(paths: Iterable[Path]) -> list[Path]:
    journals: list[Path] = []
    for path in paths:
        # Unlike glob, iterdir tells of a folder that it may not read.
        inside = (file for file in path.iterdir() if file.suffix == ".db")
        if not (found := sorted(inside) if path.is_dir() else [path] * path.exists()):
            message = f"No journal at {path}. Keep one with the save tool, or serve --journal."
            raise TextmcpError(Code.BAD_FILE, message)
        journals += found
    return list(dict.fromkeys(journals))


def check(
    recording: Recording, *, updating: bool = False, cancelled: Callable[[], bool] = lambda: False
) -> Outcome:
    """Replay one test. A failure leaves its journal, until the test next passes."""
    kept = failure_journal(recording.launch.root, recording.path)
    is_the_failure = os.path.realpath(kept) == os.path.realpath(recording.path)
    if not is_the_failure:
        discard(kept)
    try:
        if updating:
            return update(recording, cancelled)
        return replay(recording, keep_failure=None if is_the_failure else kept, cancelled=cancelled)
    except TextmcpError as error:
        if error.code == Code.CANCELLED:
            raise
        return Outcome(str(recording.path), error=str(error))


def check_all(recordings: Sequence[Recording], jobs: int, updating: bool) -> Iterator[Outcome]:
    stopped = threading.Event()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            yield from pool.map(
                lambda each: check(each, updating=updating, cancelled=stopped.is_set), recordings
            )
        finally:
            stopped.set()


def write_junit(outcomes: Sequence[Outcome], target: Path) -> None:
    errors = sum(outcome.error is not None for outcome in outcomes)
    totals = {
        "tests": len(outcomes),
        "failures": sum(not outcome.same for outcome in outcomes) - errors,
        "errors": errors,
        "time": round(sum(outcome.seconds for outcome in outcomes), 3),
    }
    root = ElementTree.Element("testsuites")
    attributes = {name: str(total) for name, total in totals.items()}
    suite = ElementTree.SubElement(root, "testsuite", attributes, name="textmcp")
    for outcome in outcomes:
        names = {"classname": "textmcp", "name": printable(outcome.name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{outcome.seconds:.3f}")
        if not outcome.same:
            kind = "error" if outcome.error else "failure"
            problem = ElementTree.SubElement(case, kind, message=summary(outcome))
            problem.text = printable("\n".join(details(outcome)))
    with writing(target) as draft:
        ElementTree.ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)
