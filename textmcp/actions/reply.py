"""This module turns an action's response into the text of a reply. It changes no state."""

from textmcp.actions.base import Response
from textmcp.analysis.reply_header import header
from textmcp.core.frame import Frame
from textmcp.render.changed_rows import changes
from textmcp.render.compact import compact_lines
from textmcp.render.style_runs import style_runs


def reply_text(response: Response, last_shown: Frame | None) -> str:
    call = response.call
    if frame := response.frame:
        body = _frame_text(response, frame, last_shown)
    else:
        body = response.advice if call.error else response.text or call.result or ""
    return "\n\n".join(filter(None, [call.error_text, body]))


def _frame_text(response: Response, frame: Frame, last_shown: Frame | None) -> str:
    step, region = response.call.step, response.region
    above = [row.visible(frame.cols).text for row in response.scrollback]
    part = region.crop(frame) if region else frame
    is_comparable = response.view == "changes" and not (region or above or step.error)
    changed = changes(last_shown, frame) if is_comparable and last_shown else None
    is_compact = response.view == "compact"
    notes = [
        step.result,
        region and f"region: {region}",
        above and not is_compact and f"scrollback: the first {len(above)} lines",
        *response.notes,
        # Name the view, since a compact or changes-only body could be taken for the whole screen.
        (is_compact or changed is not None) and f"view: {response.view}",
    ]
    head = header(step, [str(note) for note in notes if note])
    if is_compact:
        left, top = region[:2] if region else (0, 0)
        # The scrollback is not cropped, so its rows begin at column 0.
        bodies = (
            compact_lines(enumerate(above, -len(above))),
            compact_lines(enumerate(part.lines, top), left),
        )
        body = "\n".join(filter(None, bodies))
    else:
        body = changed or "\n".join([*above, part.text]).rstrip("\n")
    styles = [style_runs(part, *region[:2] if region else ())] if response.styles else []
    return "\n\n".join([head, body, *styles])
