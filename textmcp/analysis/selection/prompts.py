"""Prompts: where a program waits for an answer, and what it has finished with above that."""

import re
from typing import NamedTuple

from textmcp.core.frame import Frame

SHELL_SIGN = re.compile(r"[$#%>❯›»➜λ\ue0b0] |\]: |^\(\w+\) ")  # as in `$ `, `In [1]: `, `(gdb) `
COLON = re.compile(r"[:?] ")
QUESTION_MARKS = ("? ", "◆ ", "[?] ")  # with which the libraries for inline prompts begin one


class Prompt(NamedTuple):
    y: int | None = None  # the row on which the cursor waits for typing
    finished_rows: int = 0  # at the top: the output of commands, and questions that are answered


def find_prompt(frame: Frame, line: str) -> Prompt:
    """`line` is the cursor's row, with a character for each cell."""
    x, y = frame.cursor
    line = line.ljust(x)
    is_after_text = line[:x].strip() and not line[x : x + 2].strip()
    # A shell's line may be edited anywhere, but so may a line of code in an editor.
    sign = SHELL_SIGN.search(line, 0, x) if is_after_text or not frame.alt_screen else None
    is_shell = sign and "<" not in line[: sign.start()] and not _is_pointer(frame, sign)
    is_asking = is_after_text and (y == frame.rows - 1 or COLON.search(line, 0, x))
    prompt_y = y if frame.cursor_visible and (is_shell or is_asking) else None
    if frame.alt_screen:
        return Prompt(prompt_y)
    questions = (n for n, row in enumerate(frame.grid) if row.text.startswith(QUESTION_MARKS))
    return Prompt(prompt_y, y if is_shell and frame.cursor_visible else max(questions, default=0))


def _is_pointer(frame: Frame, sign: re.Match[str]) -> bool:
    """Whether it points at the last item of a list, after which the cursor was left."""
    y, start = frame.cursor[1], sign.end()
    above = frame.grid[y - 1].text if y else ""
    is_under_item = above[start : start + 1].isalpha() and not above[:start].strip()
    return is_under_item and bool(sign.string[start:].strip())
