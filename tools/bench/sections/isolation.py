"""`textmcp test` runs 20 tests of the apps of the Suite section, in a project that has 2,000 files
of 4 KB, and as many more in its `.venv`. Each test has a throw-away home and a copy of the project.
The baseline is the same suite with `in_place = true` and `fresh_home = false`. Medians of 5, taken
in turn. Each worker makes one copy, and puts it back as it was after each test.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tools.bench.harness import Row, Run, ms, timed
from tools.bench.sections.suite import PRESSES, QUICK_APP, USUAL_APP

FILES, TESTS, TARGET = 2000, 20, 1.2
REAL_FOLDERS = "in_place = true\nfresh_home = false"


def make_project(root: Path) -> None:
    test = 'wait_for "picked"\n' + "".join(f'press "{key}"\n' for key in PRESSES)
    files = {f"recordings/{number}.steps": test for number in range(TESTS)}
    for folder in ("src", ".venv/lib"):
        files |= {f"{folder}/{n // 20}/{n}.py": "pass\n" * 800 for n in range(FILES)}
    for name, text in (files | {".venv/pyvenv.cfg": ""}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def time_suite(root: Path, app: list[str], jobs: int, settings: str) -> float:
    (root / "textmcp.toml").write_text(f"command = {json.dumps(app)}\n{settings}")
    command = [sys.executable, "-m", "textmcp", "test", f"-j{jobs}"]
    return timed(subprocess.run, command, cwd=root, check=True, capture_output=True)[0]


def measure(run: Run) -> Iterator[Row]:
    make_project(run.folder)
    for title, app in (("An app with usual imports", USUAL_APP), ("A bare curses app", QUICK_APP)):
        for jobs in (1, 4):
            samples = [
                [time_suite(run.folder, app, jobs, settings) for settings in ("", REAL_FOLDERS)]
                for _ in range(run.pick(5, quick=1))
            ]
            isolated, real = map(median, zip(*samples, strict=True))
            yield Row(
                f"{title}, `-j {jobs}`",
                f"{ms(isolated)}, {isolated / real:.2f}×",
                f"under {TARGET}×",
                isolated < TARGET * real,
                f"in the real folders {ms(real)}",
            )
