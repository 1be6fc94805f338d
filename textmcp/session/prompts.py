"""Is the app asking for a password?"""

import re

from textmcp.session.app import App

PROMPT = re.compile(
    r"\b(pass(word|phrase|code)|secret|token|api[ _-]?key|pin)"
    r"( key| again| (for|of) [^:]{1,100})?( ?[(\[][^:]{0,60}[)\]])*"
    r"( ?:|\?? [›»]|\?(?= ))[ *•●·]*$",
    re.IGNORECASE,
)
DOTS = "*•●·"


def asks_for_password(app: App, typed: str) -> bool:
    """`typed` is what was sent since the last Enter, whose echo is no prompt."""
    if app.process.hides_lines:
        return True
    # A prompt that draws its own asterisks looks like any other input to the kernel.
    if isinstance(focus := app.bridge_state.get("focus"), dict) and focus.get("secret"):
        return True
    text = _before_cursor(app)
    is_echo = typed.strip() and text.rstrip().endswith(typed.rstrip()[-3:])
    return not is_echo and not app.terminal.modes.alt_screen and bool(PROMPT.search(text))


def has_echoed_as_dots(app: App, typed: str) -> bool:
    """Whether the field that took `typed` has shown itself to be for a password."""
    text = _before_cursor(app)
    dots = len(text) - len(text.rstrip(DOTS))
    return dots >= min(len(typed), 8) and not any(char in DOTS for char in typed[-1:])


def _before_cursor(app: App) -> str:
    frame = app.terminal.frame()
    x, y = frame.cursor
    return "".join(frame.grid[y].cells(frame.cols)[:x])
