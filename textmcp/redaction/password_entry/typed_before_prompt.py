"""This module decides which lines, typed before the program was reading, were passwords.

Such a line waits in the terminal until a program reads it. A program that changes the terminal's
modes first is in charge of the echo: a shell or an editor then shows the line itself, and a
password prompt does not. `session/type_ahead.py` collects the evidence.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from textmcp.redaction.in_streams import printed_text
from textmcp.redaction.password_entry import password_prompts
from textmcp.redaction.password_entry.password_prompts import DOTS, NOUN, InputContext
from textmcp.redaction.password_entry.typed_line import Line
from textmcp.redaction.secrets import MIN_PASSWORD_LENGTH

HEAD_LENGTH = 12  # So many of a line's first characters are enough to find it in the output.

_ASKS_FOR_PASSWORD = re.compile(rf"{NOUN}\b[^\n]{{0,100}}?[:?›»](?!\S)", re.IGNORECASE)
_NAMES_PASSWORD = re.compile(rf"{NOUN}\b|[{DOTS}]{{{MIN_PASSWORD_LENGTH}}}", re.IGNORECASE)
_QUESTION = re.compile(r"[^\n]{1,200}?[:?>] ")
_SECOND_PROMPT = re.compile(r"\b(again|confirm|repeat|re-?(type|enter)|verify|otp)", re.IGNORECASE)
_PLAIN_PROMPT = re.compile(r"(name|\buser|\be-?mail|\bhost|\bfile|\bpath)\W*\Z", re.IGNORECASE)
_FULL_SCREEN = re.compile(r"\x1b\[\?(?:1049|1047|47)h")
# A line editor asks for bracketed paste while it reads, and an editor takes the other screen.
EDITING = re.compile(r"\x1b\[\?(2004|1049)h.*?(?:\x1b\[\?\1l|\Z)", re.DOTALL)
_SHELL_PROMPT = r"[$#%>❯] "
_ANY_PROMPT = r"(?:[$#%>❯»›:?)\]…] ?|(?<!\r)\n)"  # A line feed alone stands for a cursor's move.


@dataclass
class Reading:
    """A `Reading` holds the typed lines that left the terminal's input queue between two checks.

    It also holds what the program did and printed meanwhile, which shows if they were passwords.
    """

    lines: list[Line]
    acts: Sequence[str]  # In order, the program set the `modes`, `read`, or did what is `unknown`.
    # A look may fall between any two reads, so the next two cover all lines that waited together.
    batch: list[Line]  # This grows as those lines leave the terminal.
    output: str  # This is what the program drew, without the terminal's echo.
    looked_at: float
    is_raw: bool  # The terminal passed on single keys at the look.
    is_unfinished: bool = False  # The last line has had no Enter, and its reader waits for more.
    read_after: float = 0.0  # On the app's own clock, the lines were still unread at this time.

    @property
    def was_discarded(self) -> bool:
        """Tell whether the lines were thrown away unread, as many prompts do with early input."""
        return "read" not in self.acts

    def is_asked_again(self, context: InputContext) -> bool:
        """Tell whether a prompt discarded these lines unread, and still awaits an answer."""
        return self.was_discarded and ("unknown" not in self.acts or context.hides_lines)

    @property
    def suspects(self) -> list[Line]:
        """Return the lines that may be passwords, as the program may have turned echo off."""
        first = self.lines[0]
        # The first line is cleared if it answered a question before the modes changed.
        if "unknown" in self.acts:
            was_answer = first.first_context and password_prompts.is_question(first.first_context)
        elif "modes" in self.acts:
            was_answer = self.acts[0] == "read"
        else:
            return []
        lines = self.lines[1:] if was_answer and first.is_echoed else self.lines
        return [line for line in lines if line.text]


def passwords_in(reading: Reading, context: InputContext) -> list[Line]:
    """Return those of the typed-ahead lines in `reading` that appear to have been passwords.

    `context` holds the app's current screen and terminal modes.
    """
    lines = [line for line in reading.suspects if not _is_drawn_again(line, reading.output)]
    text = printed_text(reading.output)
    for line in reading.lines:  # The echo of `read -p Password:` is no prompt.
        if line.text and line not in lines:
            text = text.replace(line.text, "", 1)
    is_asked = context.hides_lines or bool(_ASKS_FOR_PASSWORD.search(text))
    is_labelled = is_asked or bool(_NAMES_PASSWORD.search(text))
    if reading.was_discarded or "unknown" in reading.acts:
        is_likely = is_asked
    elif _FULL_SCREEN.search(reading.output):  # Its keys are commands, unless it says otherwise.
        is_likely = bool(_NAMES_PASSWORD.search(text))
    elif reading.is_unfinished:
        is_likely = is_labelled or password_prompts.is_empty_field(context)
    else:  # A shell that has taken the terminal back explains a change of modes after a read.
        is_likely = is_labelled or not (reading.acts[0] == "read" and reading.is_raw)
    plain = _plain_answers(reading)
    return [
        line
        for line in lines
        if (is_likely if line.is_echoed else is_asked)
        and line not in plain
        and _is_long_enough(line.text, is_labelled, reading)
    ]


def _plain_answers(reading: Reading) -> list[Line]:
    """Return the typed lines that answered an ordinary question, such as `Name:`.

    Lines are paired with questions in order, so the result is empty if their numbers differ.
    """
    first = reading.batch[0]
    shown = first.first_context.left_of_cursor if first.first_context and first.is_echoed else ""
    later = _QUESTION.findall(printed_text(reading.output))
    questions = _QUESTION.findall(shown) + later
    if len(questions) != len(reading.batch):
        return []
    is_labelled = any(map(password_prompts.LABEL.search, questions))  # That one explains the modes.
    return [
        line
        for line, question in zip(reading.batch, questions, strict=True)
        if (is_labelled or (question in later and _PLAIN_PROMPT.search(question)))
        and not (password_prompts.LABEL.search(question) or _SECOND_PROMPT.search(question))
    ]


def _is_drawn_again(line: Line, output: str) -> bool:
    """Tell whether the program's `output` echoes the typed `line`, as a shell or an editor does.

    A message that only quotes the line after a password prompt does not count.
    """
    head = r"[\s\x08]*".join(map(re.escape, "".join(line.text.split())[:HEAD_LENGTH]))
    edited = "".join(found[0] for found in EDITING.finditer(output))
    if re.search(head, printed_text(edited if line.is_echoed else output)):
        return True
    text = printed_text(output)
    asked = _ASKS_FOR_PASSWORD.search(text)
    # After a password prompt, `you typed: ` is no sign of an echo.
    before = text[: asked.start() + len(line.text)] if asked else text
    return bool(re.search(_ANY_PROMPT + head, before) or re.search(_SHELL_PROMPT + head, text))


def _is_long_enough(text: str, is_labelled: bool, reading: Reading) -> bool:
    """Tell whether `text` is long enough to be a password, and not a few keys for a menu."""
    if is_labelled:
        return reading.is_unfinished or len(text) >= MIN_PASSWORD_LENGTH - 1
    return len(text) >= MIN_PASSWORD_LENGTH and len(set(text)) >= 3
