"""A journal is written whose steps each change three coloured rows of a full screen, and log a
line. Export is the processor time of the whole command, imports included. Opening is from the start
of loading the page until its first screen is drawn, in a headless browser, and search is for a text
that one step shows. Each is the best of three. Export is slower than this where each step is a
whole new page, or there is a screen between every two steps, since each must be read or drawn.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.export.browsers import launched
from tests.export.journals import Script
from tools.bench.harness import COLS, ROWS, Row, Run, mb, ms
from tools.bench.processes import children_cpu_seconds
from tools.bench.programs import TEXTMCP

BORDER = "\x1b[36m│\x1b[m"
DRAWN = (
    "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
)
SEARCH = f"""(async began => {{
    Object.assign($("#search"), {{value: "item 77 "}}).dispatchEvent(new Event("input"));
    return await {DRAWN} - began;
}})(performance.now())"""


def write_journal(path: Path, steps: int) -> Path:
    with Script(path, COLS, ROWS) as script:
        rows = (f"{BORDER} row {y} {'x' * 70}" for y in range(ROWS))
        script.step("launch", "\x1b[?1049h" + "\r\n".join(rows))
        for n in range(steps):
            output = (
                f"\x1b[H\x1b[1mOrders\x1b[m step {n}\x1b[K"
                f"\x1b[{n % (ROWS - 2) + 2}H{BORDER} item {n} \x1b[32mready\x1b[m {'y' * 50}\x1b[K"
                f"\x1b[{ROWS}H\x1b[7m {n} of {steps}{' ' * 60}\x1b[m"
            )
            script.step("press", output, {"keys": "down"}, logs=[("info", f"moved to {n}")])
    return path


def cpu_seconds(*arguments: str | Path) -> float:
    before = children_cpu_seconds()
    subprocess.run([TEXTMCP, *arguments], check=True, capture_output=True)
    return children_cpu_seconds() - before


def measure(run: Run) -> Iterator[Row]:
    steps = run.pick(10_000, quick=200)
    tries = range(run.pick(3, quick=1))
    journal, page = write_journal(run.folder / "long.db", steps), run.folder / "long.html"
    export = min(cpu_seconds("export", journal, "-o", page) for _ in tries)
    replay = min(cpu_seconds("replay", journal) for _ in tries)
    yield Row(
        f"Export of {steps:,} steps as HTML",
        f"{export:.1f} s, {mb(page.stat().st_size)}",
        "under 3 s",
        export < 3,
        f"offline replay {replay:.1f} s",
    )
    for browser in run.pick(("chromium", "firefox"), quick=()):
        profile = run.folder / browser
        profile.mkdir()
        with launched(browser, profile) as tab:
            times = []
            for _ in tries:
                tab.open("about:blank")
                tab.open(page.as_uri())
                times.append((tab.run(DRAWN) / 1000, tab.run(SEARCH) / 1000))
        opening, search = map(min, zip(*times, strict=True))
        yield Row(f"Opening it in {browser.title()}", ms(opening), "under 1 s", opening < 1)
        yield Row(f"A search in {browser.title()}", ms(search))
