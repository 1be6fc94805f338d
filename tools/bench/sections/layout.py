"""The planted faults are those of tests/analysis/layout/cases.py, checked at 80×24 from 100×32. One
counts as found if a finding is of its kind. The sound screens are the pages of Textual's own demo,
scrolled and under its command palette, at three sizes, and every finding there is counted as false.
Both were in view while the rules were written.
`compact` is the whole reply in bytes beside the full one, on those pages at 100×32.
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
PATIENCE_MS = 5000


def planted(run: Run, toolkit: str) -> Row:
    cases = {case: kind for case, kind in cases_of(toolkit).items() if kind}
    with Session.launch(COMMANDS[toolkit], root=run.folder) as app:
        missed = [case for case, kind in cases.items() if kind not in kinds_found(app, case)]
    result = f"{len(cases) - len(missed)} of {len(cases)} found {' '.join(missed)}"
    return Row(f"Faults planted in {toolkit}", result, "all", not missed)


def demo(run: Run) -> Iterator[Row]:
    findings, fulls, compacts = [], [], []
    keys = run.count(DEMO_KEYS, quick=DEMO_KEYS[:1])
    with Session.launch([sys.executable, "-c", DEMO], root=run.folder) as app:
        for key in keys:
            fulls.append(len(app.press(key, settle_ms=PATIENCE_MS).text.encode()))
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
    yield from (planted(run, toolkit) for toolkit in COMMANDS)
    yield from demo(run)
