"""The planted faults are those of tests/analysis/layout/cases.py, in Textual, Ink and curses. Each
is checked at 80×24 from 100×32, and counts as found if a finding is of its kind. The baseline is
the cases in that file that have no fault.

The other sound screens are the pages of Textual's own demo, scrolled and under its command palette,
at three sizes. Every finding there is counted as false. The cases and the demo were both in view
while the rules were written.

`compact` is the whole reply in bytes beside the full one, on those pages at 100×32. It keeps every
word, so it saves least on a page that a table fills.
"""

import sys
from collections.abc import Iterator
from statistics import median

from tests.analysis.layout.cases import COMMANDS, cases_of, kinds_found
from textmcp import Session
from tools.bench.harness import Row, Run

SIZES = ("80x24", "100x32", "132x43")
# Without httpx it does not ask GitHub for its stars.
DEMO = "import runpy, sys; sys.modules['httpx'] = None; runpy.run_module('textual', {}, '__main__')"
DEMO_KEYS = ("h", "p", "w", "pagedown", "pagedown", "pagedown", "pagedown", "ctrl+p")
SETTLE_MS = 5000


def planted_row(run: Run) -> Row:
    found, missed, alarms, sound = 0, [], 0, 0
    for toolkit, command in COMMANDS.items():
        with Session.launch(command, root=run.folder) as app:
            for case, kind in cases_of(toolkit).items():
                kinds = kinds_found(app, case)
                if not kind:
                    sound += 1
                    alarms += bool(kinds)
                elif kind in kinds:
                    found += 1
                else:
                    missed.append(f"missed {case} in {toolkit}")
    return Row(
        "Planted layout faults found",
        "; ".join([f"{found} of {found + len(missed)}", *missed]),
        "all",
        not missed,
        f"findings in {alarms} of {sound} sound screens",
    )


def demo_rows(run: Run) -> Iterator[Row]:
    findings, fulls, compacts = [], [], []
    keys = run.pick(DEMO_KEYS, quick=DEMO_KEYS[:1])
    with Session.launch([sys.executable, "-c", DEMO], root=run.folder) as app:
        for key in keys:
            fulls.append(len(app.press(key, settle_ms=SETTLE_MS).text.encode()))
            compacts.append(len(app.read_frame(view="compact").text.encode()))
            lines = app.check_layout(SIZES).text.split("\n")
            findings += [line for line in lines if line.startswith(SIZES)]
    screens = len(keys) * len(SIZES)
    result = f"{len(findings)} in {screens} screens"
    yield Row("Findings in Textual's demo", result, "≤ 1 in 20", 20 * len(findings) <= screens)
    shares = [compact / full for compact, full in zip(compacts, fulls, strict=True)]
    result = f"median {median(shares):.0%}, from {min(shares):.0%} to {max(shares):.0%}"
    yield Row('`view: "compact"` of its pages', result, "≤ 40%", max(shares) <= 0.4)


def measure(run: Run) -> Iterator[Row]:
    yield planted_row(run)
    yield from demo_rows(run)
