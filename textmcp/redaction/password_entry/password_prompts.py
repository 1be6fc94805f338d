"""This module tests for the signs of a password prompt, such as its wording or dots for an echo."""

import re
from itertools import compress
from operator import ne
from typing import Literal, NamedTuple

from textmcp.core.frame import Frame
from textmcp.core.widths import text_width

DOTS = "*•●·▪∙"
FIELD_ROWS = 4  # A key in a field may change so many rows: its own, a hint and a complaint.
LABEL_ROWS = 4  # A field's label may stand so many rows above the cursor.
ENOUGH_DOTS = 8  # A narrow field shows no more than these.
ECHO_SECONDS = 0.2  # A field that has drawn nothing for so many seconds is taken to hide its text.

NOUN = r"\b(pass(word|phrase|code)|secret|token|api[ _-]?key|pin)"
# This matches `Password:`, `Passphrase for ann (optional):` or `Token? ›`, but no yes-no question.
_PROMPT = re.compile(
    rf"{NOUN}( key| again| (for|of) [^:]{{1,100}})?( ?[(\[](?!y(es)?/n)[^:]{{0,60}}[)\]])*"
    rf"( ?:|\?? [›»]|\?(?= ))[ {DOTS}]*$",
    re.IGNORECASE,
)
# `key` and `code` are common words, so they count only on the cursor's own row.
LABEL = re.compile(rf"{NOUN}\b|\b(key|code)\b.*\Z", re.IGNORECASE)
_LOGIN = re.compile(rf"{NOUN}\b|\b(user ?(name)?|log ?in|e-?mail)\b.*\Z", re.IGNORECASE)
_QUESTION = re.compile(r"\w.*[:?>›»❯]|^\? |[>›»❯] $")
_READ_PROMPT = re.compile(r"^$| $|\w[:?>]$")  # A pager's bare `:` does not match.
_EMPTY_BOX = re.compile(r"[│┃║|\[][ _]*\n[ _]{4,}[│┃║|\]]")
_DOT_RUN = re.compile(f"[{DOTS}]+")

# The kind of field that has the focus is unknown while the app is behind with its input.
Focus = Literal["secret", "ordinary", "unknown"]


class InputContext(NamedTuple):
    """An `InputContext` holds an app's screen, echo modes and focus at one moment."""

    frame: Frame
    hides_lines: bool = False  # The terminal collects a line without echo.
    hides_keys: bool = False  # It passes on keys without echo, and is otherwise left as it was.
    focus: Focus | None = None  # Only an app with a bridge tells this.
    at: float = 0.0  # This is the time on the app's own clock, in seconds.

    @property
    def is_surely_secret(self) -> bool:
        return self.hides_lines or self.focus == "secret"

    @property
    def left_of_cursor(self) -> str:
        x, y = self.frame.cursor
        return "".join(self.frame.grid[y].cells(self.frame.cols)[:x])

    @property
    def right_of_cursor(self) -> str:
        """Return the rest of the cursor's row, with the cell under the cursor."""
        x, y = self.frame.cursor
        return "".join(self.frame.grid[y].cells(self.frame.cols)[x:])

    @property
    def label_area(self) -> str:
        """Return the text just above and left of the cursor, where a field's label may be."""
        y = self.frame.cursor[1]
        above = (row.text for row in self.frame.grid[max(y - LABEL_ROWS, 0) : y])
        return "\n".join([*above, self.left_of_cursor])


def asks_for_password(context: InputContext, typed: str) -> bool:
    """Tell whether the app is asking for a password now.

    It is if the terminal reads a line without echo, if the focused widget hides its text, or if a
    prompt such as `Password:` is before the cursor. `typed` is the text sent since the last Enter,
    whose echo must not be mistaken for a prompt.
    """
    if context.is_surely_secret:
        return True
    if context.frame.alt_screen:
        return False
    text = context.left_of_cursor
    if not (prompt := _PROMPT.search(text)):
        return False
    is_echo = typed.strip() and text.rstrip().endswith(typed.rstrip()[-3:])
    return not is_echo and prompt[1] not in typed


def is_labelled(context: InputContext) -> bool:
    """Tell whether a word such as `password` or `PIN` stands shortly before the cursor."""
    return bool(LABEL.search(context.label_area))


def may_lead_to_password(context: InputContext) -> bool:
    """Tell whether the next field may be for a password, as it is after `Username:`.

    This is assumed in every app that reports which widget has the focus.
    """
    return context.focus is not None or bool(_LOGIN.search(context.label_area))


def is_empty_field(context: InputContext) -> bool:
    """Tell whether the cursor seems to be at a prompt or an empty box, unlike in a menu."""
    if context.focus or (context.frame.alt_screen and not context.frame.cursor_visible):
        return False
    is_box = bool(_EMPTY_BOX.search(f"{context.left_of_cursor}\n{context.right_of_cursor}"))
    return is_question(context) or _reads_keys_silently(context) or is_box


def is_question(context: InputContext) -> bool:
    """Tell whether the cursor ends a row that asks for something, such as `Name:`."""
    return not context.right_of_cursor.strip() and bool(_QUESTION.search(context.left_of_cursor))


def _reads_keys_silently(context: InputContext) -> bool:
    """Tell whether a prompt takes single keys without echo, as `read -s -n` does."""
    is_plain = context.hides_keys and not context.frame.alt_screen
    return is_plain and bool(_READ_PROMPT.search(context.left_of_cursor))


def may_be_prompt(context: InputContext) -> bool:
    """Tell whether the cursor may be at a password prompt, judging without typing anything.

    This is for text that was never sent, so nobody saw whether the field would echo it.
    """
    return is_silent_prompt(context) or (is_empty_field(context) and is_labelled(context))


def is_silent_prompt(context: InputContext) -> bool:
    """Tell whether the cursor follows a visible prompt, and single keys are read without echo."""
    return _reads_keys_silently(context) and bool(context.left_of_cursor.strip())


def is_unchanged(before: InputContext, after: InputContext) -> bool:
    return (before.frame.cursor, before.frame.grid) == (after.frame.cursor, after.frame.grid)


def has_echoed(before: InputContext, after: InputContext, typed: str) -> bool:
    """Tell whether the screen `after` shows the start of `typed` more often than `before` does."""
    old, new = (text.count(typed[:3]) for text in _changed_text(before, after))
    return new > old


def new_dots_for(before: InputContext, after: InputContext, typed: str) -> int:
    """Return how many masking dots, such as `•` or `*`, have appeared from `before` to `after`.

    Return 0 if the new dots are unlikely to be the masked echo of the text `typed`.
    """
    old, new = _changed_text(before, after)
    if new.count("\n") > FIELD_ROWS and after.focus is None:
        return 0
    gained = _count_dots(new) - _count_dots(old)
    longest_run = max(map(len, _DOT_RUN.findall(new)), default=0)
    # An editor's command may bring any number of them, but leaves the cursor elsewhere.
    is_plausible = gained <= text_width(typed) or after.left_of_cursor.endswith(tuple(DOTS))
    return min(gained, longest_run) if gained > _count_dots(typed) and is_plausible else 0


def _count_dots(text: str) -> int:
    return sum(map(text.count, DOTS))


def is_same_field(before: InputContext, after: InputContext, typed: str) -> bool:
    """Tell whether the cursor is in the same input field at `after` as it was at `before`.

    `typed` is the text typed into that field so far, which may have wrapped to another row.
    """
    if before.is_surely_secret and after.focus != "unknown":
        return after.is_surely_secret
    y = after.frame.cursor[1]
    if y == before.frame.cursor[1] and _changed_text(before, after)[1].count("\n") <= FIELD_ROWS:
        return True
    shown = after.left_of_cursor.strip()
    has_wrapped = after.frame.grid[y - 1].wrapped or bool(shown and shown in typed)
    return (
        has_wrapped or after.focus == "unknown" or new_dots_for(before, after, "?" * len(typed)) > 0
    )


def _changed_text(before: InputContext, after: InputContext) -> tuple[str, str]:
    """Return the old text and the new text of the screen rows that differ between two moments."""
    old, new = before.frame.lines, after.frame.lines
    differs = list(map(ne, old, new))
    return "\n".join([*compress(old, differs), ""]), "\n".join([*compress(new, differs), ""])
