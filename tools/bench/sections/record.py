"""An app runs on a pseudo-terminal, under `textmcp record` and directly. A key is `j` in vim, timed
until the last byte of its answer. The two copies take turns, for 100 keys each. The flood is `cat`
of a log, which the terminal reads and does not draw.
"""

import time
from collections.abc import Iterator
from pathlib import Path

from tools.bench.harness import MB, Row, Run, median_and_p95, timed
from tools.bench.programs import TEXTMCP, log_file, vim
from tools.bench.quiet_window import QuietWindow, quiet_window
from tools.bench.sections.flood import CAT_AT_A_KEY


def recorded(command: list[str], journal: Path) -> list[str]:
    """Return the command line that runs `command` under `textmcp record`."""
    return [TEXTMCP, "record", str(journal.parent), "-o", str(journal), "--", *command]


def key_time(driver: QuietWindow, key: str) -> float:
    began = time.monotonic()
    driver.press(key)
    while driver.output_at < began:  # The answer took longer than the quiet window.
        driver.settle()
    return driver.output_at - began


def flood_time(command: list[str]) -> float:
    with quiet_window(command, "ready") as driver:
        return timed(driver.drain, "\r", until=b"THE END")[0]


def measure(run: Run) -> Iterator[Row]:
    keys, lines = run.pick((100, 200_000), quick=(5, 10_000))
    editor = vim(run.folder)
    with (
        quiet_window(recorded(editor.command, run.folder / "vim.db"), editor.shows(0)) as ours,
        quiet_window(editor.command, editor.shows(0)) as direct,
    ):
        times = [(key_time(ours, editor.key), key_time(direct, editor.key)) for _ in range(keys)]
    through, bare = map(median_and_p95, zip(*times, strict=True))
    yield Row("Key to echo in vim, under `textmcp record`", through, baseline=f"directly: {bare}")

    log = log_file(run.folder, lines)
    size = log.stat().st_size / MB
    cat = ["sh", "-c", CAT_AT_A_KEY, str(log)]
    yield Row(
        f"`cat` of {size:.0f} MB",
        f"{size / flood_time(recorded(cat, run.folder / 'cat.db')):.1f} MB/s",
        baseline=f"directly: {size / flood_time(cat):.1f} MB/s",
    )
