"""A frame as an agent reads it: a header, an empty line, and the rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from textmcp.journal.model import Step
from textmcp.render.crash import headline
from textmcp.render.highlight import highlights
from textmcp.render.words import one_line, quoted
from textmcp.terminal.frame import Frame, Row, Style

MAX_STYLE_BYTES = 6000


def header(step: Step, notes: Iterable[str] = ()) -> str:
    assert step.frame is not None
    frame, place = step.frame.visible(), step.place
    path = place.href and place.href.partition("?")[0]
    title = place.title or frame.title
    spans = (f"{found.span} {quoted(one_line(found.text, 80))}" for found in highlights(step))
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
        [(selection := "  ".join(spans)) and f"highlight: {selection}"],
        [step.scrolled and f"scrolled off: {step.scrolled}"],
        [step.new_errors and f"errors: {len(step.new_errors)} new (call logs)"],
        *([f"error: {line}"] for line in _error_lines(step)),
        *([note] for note in notes),
    ]
    joined = ("  ".join(str(part) for part in line if part) for line in lines)
    return "\n".join(one_line(line, 1000) for line in joined if line)


def _error_lines(step: Step) -> list[str]:
    """The first new error, and if the app failed the last one too, which says why."""
    has_failed = step.status and step.status.failed
    told = [*step.new_errors[:1], *(step.new_errors[-1:] if has_failed else ())]
    return list(dict.fromkeys(one_line(headline(message)) for message in told))


def style_runs(frame: Frame, left: int = 0, top: int = 0) -> str:
    every = style_lines(frame.grid, left, top)
    lines, size = ["styles (rows:columns, both ends included):"], 0
    for index, line in enumerate(every):
        if size > MAX_STYLE_BYTES:
            lines.append(f"… {len(every) - index} more styles; read a region for those")
            break
        lines.append(line)
        size += len(line)
    return "\n".join(lines) if every else "styles: none"


def style_lines(grid: Sequence[Row], left: int = 0, top: int = 0) -> list[str]:
    """A line for each style, with its cells as `y:x0-x1`. Equal runs down a column are joined."""
    areas: dict[Style, dict[tuple[int, int], list[range]]] = defaultdict(dict)
    for y, row in enumerate(grid, top):
        for start, end, style in row.runs:
            stacks = areas[style].setdefault((start + left, end + left), [])
            first = stacks.pop().start if stacks and stacks[-1].stop == y else y
            stacks.append(range(first, y + 1))
    lines = []
    for style, columns in areas.items():
        boxes = sorted((ys.start, *xs, ys.stop) for xs, rows in columns.items() for ys in rows)
        cells = " ".join(f"{_ends(y0, y1)}:{_ends(x0, x1)}" for y0, x0, x1, y1 in boxes)
        lines.append(f"{style}: {cells}")
    return lines


def _ends(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start}-{stop - 1}"
