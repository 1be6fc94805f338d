"""Telling a password from other typing, key by key.

Some prompts say what they are before the first key. Others show it by what they do with the keys:
they draw dots, or nothing at all. So the text of a field is followed until it is either echoed, and
forgotten, or known for a password, and then redacted from its first key on.
"""

import re
from collections.abc import Callable, Sequence

from textmcp.core.step import Step
from textmcp.journal.events import Event
from textmcp.redaction import password_prompts
from textmcp.redaction.in_streams import Hits
from textmcp.redaction.password_prompts import Scene
from textmcp.redaction.secrets import MIN_PASSWORD_LENGTH, Secrets
from textmcp.redaction.typed_line import ERASERS, MAX_FOLLOWED, Line, erased
from textmcp.redaction.unsent_passwords import redact_unsent
from textmcp.terminal.input.key_names import split_graphemes

_WITHIN_FIELD = re.compile(rb"\x1b[\[O][CDHF]|\x1b\[3~|[\x01\x05]")  # arrows, home, end, delete
_ASIDE = re.compile(rb"\x1b\[[IO]|\x1b\[<35;.*")  # the window's focus, the pointer's movement


class PasswordTracker:
    def __init__(
        self,
        secrets: Secrets,
        redact_input: Callable[[Event, str], None],
        redact_output: Callable[[Hits], None],
    ) -> None:
        self.name = ""  # of the latest password
        self._secrets = secrets
        self._redact_input, self._redact_output = redact_input, redact_output
        self._typed = ""  # ordinary text since the last Enter
        self._sent = 0  # keys, and characters of a paste, in this step
        self._field: Scene | None = None  # at the last key, while that went to a password's field
        self._line = Line()

    @property
    def is_midway(self) -> bool:
        """Whether the line that is being typed is known to be a password."""
        return bool(self._line.name)

    def is_at_prompt(self, scene: Scene) -> bool:
        if self._field and password_prompts.is_same_field(self._field, scene, self._line.text):
            return True
        return password_prompts.asks_for_password(scene, self._typed)

    def awaits_echo(self, scene: Scene, *, is_last: bool) -> bool:
        """Whether the line counts as a password if the app draws no more than `scene`.

        `is_last` says that no further text follows at once.
        """
        first, line = self._line.first, self._line.text
        if first is None or self.is_midway or not self._is_long_enough(variety=3):
            return False
        if first.focus == "unknown" == scene.focus:
            return is_last and not password_prompts.has_echoed(first, scene, line)
        return password_prompts.is_unchanged(first, scene) and password_prompts.is_empty_field(
            first
        )

    def look(self, scene: Scene, *, is_unechoed: bool = False) -> None:
        """Judge the line by what it has led to. `is_unechoed` if its echo was awaited in vain."""
        if self._field and not password_prompts.is_same_field(self._field, scene, self._line.text):
            self.leave_field()
        first, line = self._line.first, self._line.text
        if first is None or self.is_midway:
            return
        dots = password_prompts.dots_for(first, scene, line)
        is_dotted = dots >= min(len(line), password_prompts.ENOUGH_DOTS) and self._is_long_enough(
            variety=2
        )
        has_caught_up = scene.focus == "secret" and (first.focus == "unknown" or dots > 0)
        is_behind = scene.focus == "unknown" and not password_prompts.has_echoed(first, scene, line)
        is_open = dots or is_behind or password_prompts.is_unchanged(first, scene)
        if is_unechoed or is_dotted or has_caught_up:
            self._recognise(scene)
        elif not is_open or len(line) > MAX_FOLLOWED:
            self.end_line()

    def type(
        self, text: str, event: Event | None, step: int, scene: Scene, *, with_enter: bool = False
    ) -> None:
        """A key or a paste, which `event` holds. A paste may bring its own Enter."""
        self._sent += len(split_graphemes(text))
        # Then there is no moment at which to miss its echo.
        is_pasted_blind = (
            with_enter
            and len(text) >= MIN_PASSWORD_LENGTH
            and password_prompts.is_quiet_prompt(scene)
        )
        is_secret = is_pasted_blind or self.is_at_prompt(scene)
        if is_secret and not self.is_midway:
            self.end_line()
        self._line.inputs += [(event, text)] if event else []
        for index, part in enumerate(re.split(r"\r\n?|\n", text) if is_secret else [text]):
            if index:
                self.end_line()
            self._line.extend(part, step, scene)
            if is_secret:
                self._recognise(scene)
        if not is_secret:
            self._typed = (self._typed + text)[-MAX_FOLLOWED:]
        if with_enter:
            self.press(b"\r", is_enter=True)

    def type_declared(self, text: str, event: Event | None) -> None:
        """Text that the caller has named as a secret, wherever it goes."""
        if event:
            self._redact_input(event, text)

    def press(self, key: bytes, *, is_enter: bool = False) -> None:
        """An input that types nothing."""
        self._sent += 1
        if key in ERASERS:
            self._learn_line()
            self._name_pieces(self._line)
            self._line.text = erased(self._line.text, key)
        elif _WITHIN_FIELD.fullmatch(key):
            self.end_line()
        elif not _ASIDE.fullmatch(key):
            self.leave_field()
        self._typed = "" if is_enter else self._typed

    def end_step(self, step: Step, scene: Scene, *, may_type: bool) -> Step:
        """Returns it without what it failed to send, if that may be a password."""
        self._name_pieces(self._line)
        sent, self._sent = self._sent, 0
        if not (step.error and may_type):
            return step
        is_at_prompt = self.is_at_prompt(scene) or password_prompts.may_be_prompt(scene)
        if is_at_prompt or password_prompts.may_lead_to_password(scene):
            return redact_unsent(step, sent, is_at_prompt=is_at_prompt)
        return step

    def redact_early(self, lines: Sequence[Line], *, is_asked_again: bool) -> None:
        """Redact whole passwords that were typed before their prompts.

        If the prompt threw them away and asks again, the next answer is the same secret.
        """
        for line in lines:
            self._redact(line)
            self._finish(line)
        for line in lines if is_asked_again else ():
            self._secrets.release_password_name(line.name)

    def continue_early(self, line: Line, scene: Scene) -> None:
        """Take over a password whose prompt came after its first keys."""
        if self.is_midway:  # The prompt came just before a key, which began a line of its own.
            self.redact_early([line], is_asked_again=False)
        else:
            self._line, line.early = line, line.text
            self._recognise(scene)
            self._name_pieces(line)  # The steps of those keys may have ended already.

    def end_line(self) -> None:
        self._finish(self._line)
        self._line = Line()

    def leave_field(self) -> None:
        self.end_line()
        self._field = None

    def _recognise(self, scene: Scene) -> None:
        self._redact(self._line)
        self.name, self._field = self._line.name, scene

    def _redact(self, line: Line) -> None:
        line.name = line.name or self._secrets.new_password_name()
        for event, text in line.inputs:
            self._redact_input(event, text)
        if line.echo:
            self._redact_output(line.echo)
        line.inputs, line.echo = [], {}

    def _finish(self, line: Line) -> None:
        self._name_pieces(line)
        if line.name:
            self._secrets.learn_password(line.text, line.name)

    def _name_pieces(self, line: Line) -> None:
        """Live replay finds a piece by its place in the line."""
        if line.name:
            for piece in line.pieces:
                name = f"{line.name}+{piece.offset}".removesuffix("+0")
                self._secrets.expect(piece.step, piece.text, name)
                self._secrets.learn_password(piece.text, line.name)
            line.pieces = []

    def _learn_line(self) -> None:
        """A prompt that echoes has shown the attempt that is being erased, too."""
        if self.is_midway and self._line.pieces:
            self._secrets.learn_password(self._line.text, self._line.name)

    def _is_long_enough(self, variety: int) -> bool:
        """To be told from a few keys that a menu ignores, or one that is held down."""
        text, first, least = self._line.text, self._line.first, MIN_PASSWORD_LENGTH
        if len(text) >= least and len(set(text)) >= variety:
            return True
        return len(text) >= least - 1 and bool(first and password_prompts.is_labelled(first))
