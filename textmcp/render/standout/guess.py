"""What looks selected in one frame, with nothing known of those before it.

Programs show a selection in one of two ways: they fill the cells behind it, or they draw it in
another ink than its siblings. Each way has a module that proposes spans, and this one chooses.
"""

import re

from textmcp.render.standout.dialogs import boxed_dialog
from textmcp.render.standout.fills import filled_spans
from textmcp.render.standout.inks import inked_spans
from textmcp.render.standout.sheet import Evidence, Finding, Sheet

TIME_OF_DAY = re.compile(r"\d:\d\d")


def guess(sheet: Sheet) -> list[Finding]:
    """The spans that look selected, best first."""
    findings = filled_spans(sheet)
    findings = _in_reach(sheet, findings)
    if all(finding.evidence < Evidence.IN_LIST for finding in findings):
        filled_rows = {finding.span.y for finding in findings}
        inked = _in_reach(sheet, inked_spans(sheet))
        findings[:0] = [finding for finding in inked if finding.span.y not in filled_rows]
    # A mere guess is worth its bytes only when there is nothing better.
    enough = min(max((finding.evidence for finding in findings), default=0), Evidence.IN_ROW)
    return [finding for finding in findings if finding.evidence >= enough]


def _in_reach(sheet: Sheet, findings: list[Finding]) -> list[Finding]:
    """Without clocks, and without what is behind a dialog."""
    dialog = findings and boxed_dialog(sheet)
    return [
        finding
        for finding in findings
        if (not dialog or dialog.contains(*finding.span[:2]))
        and (
            finding.evidence == Evidence.IN_LIST or not TIME_OF_DAY.search(sheet.text(finding.span))
        )
    ]
