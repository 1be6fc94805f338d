"""Starts a program in a throw-away home, which always holds the same small project."""

import json
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from textmcp import Session
from tools.bench.processes import CORES
from tools.zoo.install import binaries_of, prefix_of
from tools.zoo.programs import ZooProgram

START_MS = 60_000
# A replay takes these settings, since the programs read their files in this home and name them by
# `../`. A test would otherwise get an empty home and a copy of the project alone.
IN_ITS_OWN_HOME = {"in_place": True, "fresh_home": False}
MODIFIED = 946_728_000  # This is noon on 1 January 2000.
TREES = ("apple", "cherry", "damson", "fig", "medlar", "pear", "plum", "quince")
BEDS = ("north", "south", "west")
CROPS = [(n, TREES[n * 3 % 8], BEDS[n % 3], 10 + n * 37 % 90) for n in range(1, 61)]
COLUMNS = ("id", "tree", "bed", "kilos")
SCRIPT = """\
def weigh(crates):
    total = 0
    for crate in crates:
        total += crate
    return total


crates = [12, 30, 7]
weight = weigh(crates)
label = f"{weight} kilos"
print(label)
"""
# This maps the subject of each commit to the files that it adds.
HISTORY = {
    "Plan the orchard": {"README.md": "# Orchard\n\nEight kinds of tree, in three beds.\n"},
    "List the trees": {"trees.txt": "\n".join(TREES) + "\n"},
    "Lay out the beds": {f"beds/{bed}.txt": f"{bed}\n" * 900 * n for n, bed in enumerate(BEDS, 1)},
    "Count the crops": {
        "crops.csv": "".join(",".join(map(str, row)) + "\n" for row in [COLUMNS, *CROPS]),
        "crops.json": json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in CROPS]),
    },
    "Weigh the crates": {"tools/weigh.py": SCRIPT, "tools/prune.sh": "echo pruned\n"},
}
UNCOMMITTED = {"notes.txt": "Water the figs.\n", "trees.txt": "\n".join(TREES) + "\nwalnut\n"}
GIT_CONFIG = "[user]\nname = zoo\nemail = zoo@example.com\n[init]\ndefaultBranch = main\n"


def forget_environment() -> None:
    """Drop this process's variables, so that no program sees the user's settings or credentials."""
    for name in list(os.environ):
        if name != "PATH" and not name.startswith(("TEXTMCP_NO_", "TEXTMCP_DEBUG")):
            del os.environ[name]


def clean_workers(jobs: int = CORES) -> ProcessPoolExecutor:
    """Return a pool of processes that have dropped the user's environment variables."""
    return ProcessPoolExecutor(jobs, initializer=forget_environment)


@contextmanager
def started(program: ZooProgram, zoo: Path, home: Path, **settings: Any) -> Iterator[Session]:
    """Launch the program in a new home, and yield its session once it is ready for input."""
    project, env = make_home(program, zoo, home), environment(program, zoo, home)
    with Session.launch(program.command, root=project, env=env, **settings) as app:
        app.wait_for(program.ready, timeout_ms=START_MS)
        yield app


def environment(program: ZooProgram, zoo: Path, home: Path) -> dict[str, str]:
    folders = [binaries_of(program, zoo)]
    if program.registry == "npm":
        folders.append(Path(shutil.which("node") or "/usr/bin/node").parent)
    folders += [Path("/usr/bin"), Path("/bin")]
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join(map(str, folders)),
        "SHELL": "/bin/sh",
        "TZ": "UTC",
        "DO_NOT_TRACK": "1",
        "NO_UPDATE_NOTIFIER": "1",
    } | program.env


def make_home(program: ZooProgram, zoo: Path, home: Path) -> Path:
    """Make the home anew, and return the project's folder."""
    shutil.rmtree(home, ignore_errors=True)
    project = home / "orchard"
    (home / "tmp").mkdir(parents=True)
    project.mkdir()
    _write(home, {".gitconfig": GIT_CONFIG} | program.files)
    if program.registry == "npm":  # An app among those files imports from here.
        (home / "node_modules").symlink_to(prefix_of(program, zoo) / "node_modules")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{MODIFIED} +0000")

    def git(*arguments: str) -> None:
        env = {"HOME": str(home), "PATH": os.defpath} | dates
        subprocess.run(["git", *arguments], cwd=project, env=env, check=True, capture_output=True)

    git("init", "--template=")
    for subject, files in HISTORY.items():
        _write(project, files)
        git("add", *files)
        git("commit", "--message", subject)
    git("branch", "grafting", "HEAD~2")
    _write(project, UNCOMMITTED)
    with closing(sqlite3.connect(project / "crops.db")) as database, database:
        database.execute("CREATE TABLE crops (id integer, tree text, bed text, kilos integer)")
        database.executemany("INSERT INTO crops VALUES (?, ?, ?, ?)", CROPS)
    for path in (home, project, *project.rglob("*")):
        os.utime(path, (MODIFIED, MODIFIED))
    return project


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
