"""This module writes the header that a tool's reply has above the screen's text.

Its few lines give the route, size, status, focus, selected text and new errors.
"""

from collections.abc import Iterable, Sequence

from textmcp.analysis.crash import headline
from textmcp.analysis.highlights import highlights
from textmcp.core.formatting import one_line, quoted
from textmcp.core.step import Step


def header(step: Step, notes: Iterable[str] = ()) -> str:
    """Return the lines that a reply shows above a step's screen: size, status, focus and so on.

    The step must have a frame. Each of the `notes` adds a line.
    """
    assert step.frame is not None
    frame, place = step.frame.visible(), step.place
    path = place.href and place.href.partition("?")[0]
    title = place.title or frame.title
    spans = (f"{found.span} {quoted(one_line(found.text, 80))}" for found in highlights(step))
    selection = "  ".join(spans)
    # Each list is one line. Parts that are empty or false are left out.
    lines: list[Sequence[object]] = [
        [
            place.href and f"route: {place.href}",
            place.pattern not in (None, path) and f"(route {place.pattern})",
            title and f"title: {quoted(title)}",
        ],
        [f"size: {frame.cols}×{frame.rows}", f"frame: {step.number}", str(step.status or "")],
        [
            place.focus and f"focus: {place.focus}",
            frame.cursor_visible and "cursor: {},{}".format(*frame.cursor),
        ],
        [step.modal and f"modal: {step.modal}"],
        [selection and f"highlight: {selection}"],
        [step.scrolled and f"scrolled off: {step.scrolled}"],
        [step.new_errors and f"errors: {len(step.new_errors)} new (call logs)"],
        *([f"error: {line}"] for line in _error_lines(step)),
        *([note] for note in notes),
    ]
    joined = ("  ".join(str(part) for part in line if part) for line in lines)
    return "\n".join(one_line(line, 1000) for line in joined if line)


def _error_lines(step: Step) -> list[str]:
    """Return a one-line summary of the first error that was logged in a step.

    If the app failed, add a summary of the last error, which says why it failed.
    """
    has_failed = step.status and step.status.failed
    shown = [*step.new_errors[:1], *(step.new_errors[-1:] if has_failed else ())]
    return list(dict.fromkeys(one_line(headline(message)) for message in shown))
