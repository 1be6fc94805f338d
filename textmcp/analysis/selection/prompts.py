"""This module finds the row on which a program waits for typing, and the finished output above
it.
"""

import re
from typing import NamedTuple

from textmcp.analysis.selection.feature_table import TABLE
from textmcp.core.frame import Frame

# This matches the end of a prompt such as `$ `, `In [1]: ` or `(gdb) `.
SHELL_SIGN = re.compile(r"[$#%>❯›»➜λ\ue0b0] |\]: |^\(\w+\) ")
COLON = re.compile(r"[:?] ")
# Libraries for inline prompts begin a question so. But `? toggle help` is in a legend of keys.
QUESTION = re.compile(r"\? (?!(?:[a-z]+ )?help\b)|◆ |\[\?\] ")


class Prompt(NamedTuple):
    y: int | None = None  # The cursor waits for typing on this row.
    finished_rows: int = 0  # So many rows at the top hold old output and answered questions.


def find_prompt(frame: Frame, line: str) -> Prompt:
    """Return the row on which the program waits for typing, and how many top rows are old output.

    `line` is the text of the cursor's row, with one character for each cell.
    """
    x, y = frame.cursor
    line = line.ljust(x)
    is_after_text = line[:x].strip() and not line[x : x + TABLE.clear_after_cursor].strip()
    # A shell's line may be edited anywhere, but so may a line of code in an editor.
    sign = SHELL_SIGN.search(line, 0, x) if is_after_text or not frame.alt_screen else None
    is_shell = sign and "<" not in line[: sign.start()] and not _is_pointer(frame, sign)
    is_asking = is_after_text and (y == frame.rows - 1 or COLON.search(line, 0, x))
    prompt_y = y if frame.cursor_visible and (is_shell or is_asking) else None
    if frame.alt_screen:
        return Prompt(prompt_y)
    if is_shell and frame.cursor_visible:
        return Prompt(prompt_y, finished_rows=y)
    questions = (n for n, row in enumerate(frame.grid) if QUESTION.match(row.text))
    return Prompt(prompt_y, finished_rows=max(questions, default=0))


def _is_pointer(frame: Frame, sign: re.Match[str]) -> bool:
    """Tell whether a sign such as `>` points at the last item of a list, and is not a prompt."""
    y, start = frame.cursor[1], sign.end()
    above = frame.grid[y - 1].text if y else ""
    is_under_item = above[start : start + 1].isalpha() and not above[:start].strip()
    return is_under_item and bool(sign.string[start:].strip())
