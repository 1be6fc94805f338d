"""Tells a password from other typing, key by key.

Some prompts say what they are before the first key. Others show it by what they do with the keys:
they draw dots, or nothing at all. So the text of a field is followed until it is either echoed, and
forgotten, or known for a password, and then redacted from its first key on.
"""

import re
from collections.abc import Callable, Sequence

from textmcp.core.step import Step
from textmcp.journal.events import Event
from textmcp.redaction.in_streams import Hits
from textmcp.redaction.password_entry import password_prompts as prompts
from textmcp.redaction.password_entry.password_prompts import InputContext
from textmcp.redaction.password_entry.typed_line import ERASERS, MAX_FOLLOWED, Line, erased
from textmcp.redaction.password_entry.unsent_text import redact_unsent
from textmcp.redaction.secrets import MIN_PASSWORD_LENGTH, Secrets
from textmcp.terminal.input.key_names import split_graphemes

# Left, right, home, end, delete, ctrl+a and ctrl+e leave the cursor in its field.
_WITHIN_FIELD = re.compile(rb"\x1b[\[O][CDHF]|\x1b\[3~|[\x01\x05]")
# Reports of the window's focus and the pointer's movement change no field.
_PASSIVE_REPORT = re.compile(rb"\x1b\[[IO]|\x1b\[<35;.*")


class PasswordTracker:
    """Follows the line that is being typed, and has it redacted once it proves to be a password.

    `redact_input` is called for each event that typed a part of it, and `redact_output` for its
    echo.
    """

    def __init__(
        self,
        secrets: Secrets,
        redact_input: Callable[[Event, str], None],
        redact_output: Callable[[Hits], None],
    ) -> None:
        self.latest_name = ""
        self._secrets = secrets
        self._redact_input = redact_input
        self._redact_output = redact_output
        self._typed = ""  # This is the ordinary text since the last Enter.
        self._sent_in_step = 0  # This counts keys, and the characters of a paste.
        # While keys go to a password's field, this is what the last of them met.
        self._password_field: InputContext | None = None
        self._line = Line()

    @property
    def is_midway(self) -> bool:
        """Tell whether the line that is being typed is already known to be a password."""
        return bool(self._line.name)

    def is_at_prompt(self, context: InputContext) -> bool:
        """Tell whether text that is typed now would go to a password prompt."""
        if self._password_field and prompts.is_same_field(
            self._password_field, context, self._line.text
        ):
            return True
        return prompts.asks_for_password(context, self._typed)

    def awaits_echo(self, context: InputContext, *, is_last: bool) -> bool:
        """Tell whether the line will count as a password if the app draws nothing more.

        `is_last` says that no further text follows at once.
        """
        first, line = self._line.first_context, self._line.text
        if first is None or self.is_midway or not self._is_long_enough(variety=3):
            return False
        if first.focus == "unknown" == context.focus:
            return is_last and not prompts.has_echoed(first, context, line)
        return prompts.is_unchanged(first, context) and prompts.is_empty_field(first)

    def look(self, context: InputContext, *, is_unechoed: bool = False) -> None:
        """Judge the line by what the app has drawn: it is a password, ordinary, or undecided.

        `is_unechoed` says that its echo was awaited in vain.
        """
        if self._password_field and not prompts.is_same_field(
            self._password_field, context, self._line.text
        ):
            self.leave_field()
        first, line = self._line.first_context, self._line.text
        if first is None or self.is_midway:
            return
        dots = prompts.new_dots_for(first, context, line)
        has_enough_dots = dots >= min(len(line), prompts.ENOUGH_DOTS)
        is_dotted = has_enough_dots and self._is_long_enough(variety=2)
        # A bridge that was behind with its input may name the field only now.
        has_caught_up = context.focus == "secret" and (first.focus == "unknown" or dots > 0)
        is_behind = context.focus == "unknown" and not prompts.has_echoed(first, context, line)
        is_undecided = dots or is_behind or prompts.is_unchanged(first, context)
        if is_unechoed or is_dotted or has_caught_up:
            self._accept_as_password(context)
        elif not is_undecided or len(line) > MAX_FOLLOWED:
            self.end_line()

    def type(
        self,
        text: str,
        event: Event | None,
        step: int,
        context: InputContext,
        *,
        with_enter: bool = False,
    ) -> None:
        """Follow a key or a paste that types `text`, and redact its `event` at a password prompt.

        `with_enter` says that a paste ends with its own Enter.
        """
        self._sent_in_step += len(split_graphemes(text))
        # A paste that brings its own Enter leaves no moment at which to look for its echo.
        is_pasted_blind = (
            with_enter and len(text) >= MIN_PASSWORD_LENGTH and prompts.is_silent_prompt(context)
        )
        is_secret = is_pasted_blind or self.is_at_prompt(context)
        if is_secret and not self.is_midway:
            self.end_line()
        if event:
            self._line.unredacted_inputs.append((event, text))
        parts = re.split(r"\r\n?|\n", text) if is_secret else [text]
        for index, part in enumerate(parts):
            if index:
                self.end_line()
            self._line.extend(part, step, context)
            if is_secret:
                self._accept_as_password(context)
        if not is_secret:
            self._typed = (self._typed + text)[-MAX_FOLLOWED:]
        if with_enter:
            self.press(b"\r", is_enter=True)

    def type_declared(self, text: str, event: Event | None) -> None:
        """Redact the input of text that the caller has named as a secret, wherever it goes."""
        if event:
            self._redact_input(event, text)

    def press(self, key: bytes, *, is_enter: bool = False) -> None:
        """Follow an input that types nothing. It may erase text, or end the line or the field."""
        self._sent_in_step += 1
        if key in ERASERS:
            self._learn_erased_attempt()
            self._name_pieces(self._line)
            self._line.text = erased(self._line.text, key)
        elif _WITHIN_FIELD.fullmatch(key):
            self.end_line()
        elif not _PASSIVE_REPORT.fullmatch(key):
            self.leave_field()
        if is_enter:
            self._typed = ""

    def end_step(self, step: Step, context: InputContext, *, may_type: bool) -> Step:
        """Return the step to journal: if it failed, without unsent text that may be a password."""
        self._name_pieces(self._line)
        sent, self._sent_in_step = self._sent_in_step, 0
        if not (step.error and may_type):
            return step
        is_at_prompt = self.is_at_prompt(context) or prompts.may_be_prompt(context)
        if is_at_prompt or prompts.may_lead_to_password(context):
            return redact_unsent(step, sent, is_at_prompt=is_at_prompt)
        return step

    def redact_early(self, lines: Sequence[Line], *, is_asked_again: bool) -> None:
        """Redact whole passwords that were typed before their prompts.

        If the prompt threw them away and asks again, the next answer is the same secret.
        """
        for line in lines:
            self._redact(line)
            self._finish(line)
        if is_asked_again:
            for line in lines:
                self._secrets.names.release_password(line.name)

    def continue_early(self, line: Line, context: InputContext) -> None:
        """Take over a password whose prompt came after its first keys."""
        if self.is_midway:  # The prompt came just before a key, which began a line of its own.
            self.redact_early([line], is_asked_again=False)
        else:
            self._line = line
            line.early_text = line.text
            self._accept_as_password(context)
            self._name_pieces(line)  # The steps of those keys may have ended already.

    def end_line(self) -> None:
        """Begin a new line, and learn the last one as a secret if it was a password."""
        self._finish(self._line)
        self._line = Line()

    def leave_field(self) -> None:
        self.end_line()
        self._password_field = None

    def _accept_as_password(self, context: InputContext) -> None:
        self._redact(self._line)
        self.latest_name = self._line.name
        self._password_field = context

    def _redact(self, line: Line) -> None:
        line.name = line.name or self._secrets.names.new_password()
        for event, text in line.unredacted_inputs:
            self._redact_input(event, text)
        if line.echo:
            self._redact_output(line.echo)
        line.unredacted_inputs = []
        line.echo = {}

    def _finish(self, line: Line) -> None:
        """Learn a complete line as a secret, if it is a password."""
        self._name_pieces(line)
        if line.name:
            self._secrets.learn_password(line.text, line.name)

    def _name_pieces(self, line: Line) -> None:
        """Name each new piece of a password by its offset, as in `PASSWORD+3`, for live replay."""
        if line.name:
            for piece in line.unnamed_pieces:
                name = f"{line.name}+{piece.offset}".removesuffix("+0")
                self._secrets.names.expect(piece.step, piece.text, name)
                self._secrets.learn_password(piece.text, line.name)
            line.unnamed_pieces = []

    def _learn_erased_attempt(self) -> None:
        """Learn a password just before it is corrected, since its prompt may have echoed it."""
        if self.is_midway and self._line.unnamed_pieces:
            self._secrets.learn_password(self._line.text, self._line.name)

    def _is_long_enough(self, variety: int) -> bool:
        """Tell whether the line can be told from keys that a menu ignores, or one held down.

        Without a label nearby, it needs `variety` different characters.
        """
        text, first = self._line.text, self._line.first_context
        if len(text) >= MIN_PASSWORD_LENGTH and len(set(text)) >= variety:
            return True
        return len(text) >= MIN_PASSWORD_LENGTH - 1 and bool(first and prompts.is_labelled(first))
