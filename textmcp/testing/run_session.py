"""The session in which a test runs, and its calls as that session must be given them."""

import os
import re
from pathlib import Path

from textmcp.compare.masks import Masks
from textmcp.core.json_objects import Json
from textmcp.redaction.in_steps import map_strings
from textmcp.redaction.secret_variables import restore
from textmcp.session.live_session import LiveSession
from textmcp.testing import stand_ins
from textmcp.testing.model import Test, TestStep

# It marks the journal of a run of a test from outside, which lands in the project's recordings/.
FROM_OUTSIDE = "from_outside"


def session_for(test: Test, journal: Path | None, *, verbose: bool = False) -> LiveSession:
    """Return a session whose journal keeps the test's masks and its place in the project."""
    meta = Masks.stored_in(test.meta).to_meta() | {"root": test.meta.get("root", ".")}
    marks = {
        "redacted": test.meta.get("redacted"),
        FROM_OUTSIDE: test.launch.isolation.is_from_outside,
    }
    meta |= {name: True for name, holds in marks.items() if holds}
    return LiveSession(test.launch, journal, meta=meta, verbose=verbose)


def arguments_for(test: Test, step: TestStep, session: LiveSession) -> Json:
    return in_folders_of(session, test, with_secrets(test, step))


def with_secrets(test: Test, step: TestStep) -> Json:
    call = step.call
    if not call.secrets:
        return call.arguments
    others = (other.call for other in test.steps if other.call.number > call.number)
    later = [name for other in others for name in other.secrets]
    return restore(call.arguments, call.secrets, os.environ, later)


def in_folders_of(session: LiveSession, test: Test, arguments: Json) -> Json:
    """Return a call's arguments with the run's own folders in place of the recorded ones."""
    launch, recorded = session.launch, {each.reason: each.recorded for each in test.masks.stand_ins}
    folders = f"(?P<project>{recorded[stand_ins.PROJECT]})|{recorded[stand_ins.HOME]}"

    def own(found: re.Match[str]) -> str:
        return (
            launch.expand("{root}") if found["project"] else str(launch.places.home or Path.home())
        )

    moved: Json = map_strings(
        arguments, lambda text: re.sub(folders, own, text) if "/" in text else text
    )
    return moved
