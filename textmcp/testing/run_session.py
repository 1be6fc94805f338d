"""This module makes the session in which a test runs, and fits the test's calls to it."""

import os
import re
from pathlib import Path

from textmcp.compare.masks import Masks
from textmcp.core.json_objects import Json
from textmcp.redaction.in_steps import map_strings
from textmcp.redaction.secret_variables import restore
from textmcp.session.live_session import LiveSession
from textmcp.testing import builtin_masks
from textmcp.testing.model import Test, TestStep

# This key of a journal's meta marks the run of a test from outside. Such a journal lands in the
# project's recordings/, where it would otherwise pass for the project's own.
FROM_OUTSIDE = "from_outside"


def session_for(test: Test, journal: Path | None, *, verbose: bool = False) -> LiveSession:
    """Return a new session for `test`, whose journal stores the test's masks and its root."""
    meta = Masks.stored_in(test.meta).to_meta() | {"root": test.meta.get("root", ".")}
    if test.meta.get("redacted"):
        meta["redacted"] = True
    if test.launch.isolation.is_from_outside:
        meta[FROM_OUTSIDE] = True
    return LiveSession(test.launch, journal, meta=meta, verbose=verbose)


def arguments_for(test: Test, step: TestStep, session: LiveSession) -> Json:
    """Return the arguments of a step's call, with this run's secrets and folders filled in."""
    return in_folders_of(session, test, with_secrets(test, step))


def with_secrets(test: Test, step: TestStep) -> Json:
    """Return the arguments of a step's call, with the environment's secrets in place of stars."""
    call = step.call
    if not call.secrets:
        return call.arguments
    others = (other.call for other in test.steps if other.call.number > call.number)
    later = [name for other in others for name in other.secrets]
    return restore(call.arguments, call.secrets, os.environ, later)


def in_folders_of(session: LiveSession, test: Test, arguments: Json) -> Json:
    """Return a call's arguments with the run's own folders in place of the recorded ones."""
    launch = session.launch
    recorded = {each.reason: each.recorded for each in test.masks.stand_ins}
    folders = f"(?P<project>{recorded[builtin_masks.PROJECT]})|{recorded[builtin_masks.HOME]}"

    def own(found: re.Match[str]) -> str:
        if found["project"]:
            return launch.expand("{root}")
        return str(launch.places.home or Path.home())

    moved: Json = map_strings(
        arguments, lambda text: re.sub(folders, own, text) if "/" in text else text
    )
    return moved
