"""Deciding where the system lets a run write.

A strict run may write only to its own folders. Any other test may write anywhere but in the real
home, which an app can find without $HOME: Java and ssh ask the user database.
"""

import os
import pwd
import sys
import tempfile
from pathlib import Path

from textmcp.host.confinement import why_unconfinable
from textmcp.project.home import toolchain_folders
from textmcp.project.isolation import WriteLimits
from textmcp.project.launch import PACKAGE, Launch
from textmcp.project.root import workspace_top


def write_limits(launch: Launch, own: list[Path], dependencies: list[Path]) -> WriteLimits:
    """`own` are the run's throw-away folders, and `dependencies` the real ones that it links to."""
    isolation = launch.isolation
    if isolation.is_confined:
        return {"writable": own}
    is_wanted = isolation.is_unattended and isolation.may_confine and launch.has_own_home
    if not is_wanted or why_unconfinable() or not (home := _real_home()):
        return {}
    # Installed programs keep their bytecode and caches in their own folders.
    shared = [*dependencies, *toolchain_folders(os.environ), Path(sys.prefix), PACKAGE]
    shared.append(Path(tempfile.gettempdir()))
    inside = [path for path in map(Path.resolve, shared) if home in path.parents and path.is_dir()]
    in_place = [] if launch.copies_project else [workspace_top(launch.root)]
    return {"writable": [*own, *inside, *in_place], "protected": home}


def _real_home() -> Path | None:
    """Return the home that the user database names, unless that is the top folder."""
    try:
        home = Path(pwd.getpwuid(os.getuid()).pw_dir).resolve(strict=True)
    except (KeyError, OSError):
        return None
    return home if home != home.parent else None
