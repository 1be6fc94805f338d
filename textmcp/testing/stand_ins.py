"""The values that textmcp itself makes anew for each run, which stand in for the recorded ones."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from textmcp.compare.masks import Masks, StandIn
from textmcp.core.json_objects import Json
from textmcp.core.scratch_folders import SCRATCH_FOLDER
from textmcp.host.ports import ANY_PORT, SERVICE_PORT
from textmcp.project.shown_paths import ShownPaths
from textmcp.redaction.password_prompts import DOTS, ENOUGH_DOTS

THROW_AWAY, HOME, PROJECT = "a throw-away folder", "the path of the home", "the path of the project"
PORT, PASSWORD = "the port of a service", "the dots of a password field"


def for_folders(paths: ShownPaths, root: Path) -> Masks:
    patterns = paths.patterns(root)
    named = {THROW_AWAY: SCRATCH_FOLDER, HOME: patterns["home"], PROJECT: patterns["project"]}
    return Masks(stand_ins=tuple(StandIn(reason, each, each) for reason, each in named.items()))


def for_ports(assigned: Collection[int]) -> Masks:
    """A recorded port may be any that textmcp hands out, but a run's is one that it was given."""
    own = rf"(?<!\d)(?:{'|'.join(map(str, sorted(assigned)))})(?!\d)"
    return Masks(stand_ins=(StandIn(PORT, ANY_PORT, own),) if assigned else ())


def for_passwords(values: Iterable[str]) -> Masks:
    """A secret draws a dot for each character, and may be longer or shorter than it was."""
    dot, lengths = f"[{re.escape(DOTS)}]", sorted({len(value) for value in values if value})
    runs = "|".join(f"{dot}{{{length}}}" for length in lengths if length < 1000)
    own = StandIn(PASSWORD, f"{dot}+_*", f"(?<!{dot})(?:{runs})(?!{dot})_*")
    filled = f"{dot}{{{ENOUGH_DOTS},}}_*"  # A field may be too narrow to show them all.
    return Masks(stand_ins=(own, StandIn(PASSWORD, filled, filled)) if runs else ())


def for_journals(expected: Json, actual: Json) -> Masks:
    """Return those with which two journals are compared, given their meta."""
    paths = ShownPaths.stored_in(expected).joined(ShownPaths.stored_in(actual))
    folders, ports = for_folders(paths, Path("/")), actual.get("ports")
    if isinstance(ports, list):
        return folders | for_ports([port for port in ports[:100] if isinstance(port, int)])
    has_unknown_ports = SERVICE_PORT.search(str(actual["launch"]))
    return folders | Masks(stand_ins=(StandIn(PORT, ANY_PORT, ANY_PORT),) * bool(has_unknown_ports))
