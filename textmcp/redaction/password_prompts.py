"""What gives a password prompt away: what it says, and what it does with the keys that it gets."""

import re
from itertools import compress
from operator import ne
from typing import Literal, NamedTuple

from textmcp.core.frame import Frame
from textmcp.core.widths import text_width

DOTS = "*•●·▪∙"
FIELD_ROWS = 4  # that a key in a field may change: its own, a hint, a complaint
LABEL_ROWS = 4  # above the cursor
ENOUGH_DOTS = 8  # a narrow field shows no more
ECHO_TIME = 0.2  # seconds, after which a field that has drawn nothing is taken to hide its text

NOUN = r"\b(pass(word|phrase|code)|secret|token|api[ _-]?key|pin)"
_PROMPT = re.compile(
    rf"{NOUN}( key| again| (for|of) [^:]{{1,100}})?( ?[(\[](?!y(es)?/n)[^:]{{0,60}}[)\]])*"
    rf"( ?:|\?? [›»]|\?(?= ))[ {DOTS}]*$",
    re.IGNORECASE,
)
LABEL = re.compile(rf"{NOUN}\b|\b(key|code)\b.*\Z", re.IGNORECASE)  # the last only on its row
_LOGIN = re.compile(rf"{NOUN}\b|\b(user ?(name)?|log ?in|e-?mail)\b.*\Z", re.IGNORECASE)
_QUESTION = re.compile(r"\w.*[:?>›»❯]|^\? |[>›»❯] $")
_READ_PROMPT = re.compile(r"^$| $|\w[:?>]$")  # which a pager's is not
_EMPTY_BOX = re.compile(r"[│┃║|\[][ _]*\n[ _]{4,}[│┃║|\]]")
_DOT_RUN = re.compile(f"[{DOTS}]+")

Focus = Literal["secret", "ordinary", "unknown"]  # unknown while the app is behind with its input


class Scene(NamedTuple):
    """What a key meets."""

    frame: Frame
    hides_lines: bool = False  # the terminal collects a line without echo
    hides_keys: bool = False  # it passes on keys without echo, and is otherwise left as it was
    focus: Focus | None = None  # as the app's bridge tells it, if it has one

    @property
    def is_surely_secret(self) -> bool:
        return self.hides_lines or self.focus == "secret"

    @property
    def around_cursor(self) -> tuple[str, str]:
        """Its row, before it and from it on."""
        x, y = self.frame.cursor
        cells = self.frame.grid[y].cells(self.frame.cols)
        return "".join(cells[:x]), "".join(cells[x:])

    @property
    def caption(self) -> str:
        """What leads up to the cursor."""
        y = self.frame.cursor[1]
        above = (row.text for row in self.frame.grid[max(y - LABEL_ROWS, 0) : y])
        return "\n".join([*above, self.around_cursor[0]])


def asks_for_password(scene: Scene, typed: str) -> bool:
    """`typed` is what was sent since the last Enter, whose echo is no prompt."""
    if scene.is_surely_secret or scene.frame.alt_screen:
        return scene.is_surely_secret
    if not (prompt := _PROMPT.search(text := scene.around_cursor[0])):
        return False
    is_echo = typed.strip() and text.rstrip().endswith(typed.rstrip()[-3:])
    return not is_echo and prompt[1] not in typed


def is_labelled(scene: Scene) -> bool:
    return bool(LABEL.search(scene.caption))


def may_lead_to_password(scene: Scene) -> bool:
    """Whether the field after this one may well be for a password."""
    return scene.focus is not None or bool(_LOGIN.search(scene.caption))


def is_empty_field(scene: Scene) -> bool:
    """Whether the cursor stands where text is expected, as it does not in a menu or an editor."""
    before, after = scene.around_cursor
    if scene.focus or (scene.frame.alt_screen and not scene.frame.cursor_visible):
        return False
    is_box = bool(_EMPTY_BOX.search(f"{before}\n{after}"))
    return is_question(scene) or _hides_typing(scene) or is_box


def is_question(scene: Scene) -> bool:
    before, after = scene.around_cursor
    return not after.strip() and bool(_QUESTION.search(before))


def _hides_typing(scene: Scene) -> bool:
    """As `read -s -n` does, for a menu's key or a password alike."""
    is_plain = scene.hides_keys and not scene.frame.alt_screen
    return is_plain and bool(_READ_PROMPT.search(scene.around_cursor[0]))


def may_be_prompt(scene: Scene) -> bool:
    """For text that was never sent, so that what the field would do with it is not known."""
    return is_quiet_prompt(scene) or (is_empty_field(scene) and is_labelled(scene))


def is_quiet_prompt(scene: Scene) -> bool:
    return _hides_typing(scene) and bool(scene.around_cursor[0].strip())


def is_unchanged(before: Scene, after: Scene) -> bool:
    return (before.frame.cursor, before.frame.grid) == (after.frame.cursor, after.frame.grid)


def has_echoed(before: Scene, after: Scene, typed: str) -> bool:
    old, new = (text.count(typed[:3]) for text in _changed_text(before, after))
    return new > old


def dots_for(before: Scene, after: Scene, typed: str) -> int:
    """How many dots have appeared in a row, if they can stand for `typed`."""
    old, new = _changed_text(before, after)
    if new.count("\n") > FIELD_ROWS and after.focus is None:
        return 0
    old_dots, new_dots, own = (sum(map(text.count, DOTS)) for text in (old, new, typed))
    gained, longest = new_dots - old_dots, max(map(len, _DOT_RUN.findall(new)), default=0)
    # An editor's command may bring any number of them, but leaves the cursor elsewhere.
    is_plausible = gained <= text_width(typed) or after.around_cursor[0].endswith(tuple(DOTS))
    return min(gained, longest) if gained > own and is_plausible else 0


def is_same_field(before: Scene, after: Scene, typed: str) -> bool:
    """Whether the field that took a key at `before`, and now holds `typed`, takes the next."""
    if before.is_surely_secret and after.focus != "unknown":
        return after.is_surely_secret
    y, shown = after.frame.cursor[1], after.around_cursor[0].strip()
    if y == before.frame.cursor[1] and _changed_text(before, after)[1].count("\n") <= FIELD_ROWS:
        return True
    has_wrapped = after.frame.grid[y - 1].wrapped or bool(shown and shown in typed)
    return has_wrapped or after.focus == "unknown" or dots_for(before, after, "?" * len(typed)) > 0


def _changed_text(before: Scene, after: Scene) -> tuple[str, str]:
    """The rows whose text differs, as they were and as they are."""
    old, new = before.frame.lines, after.frame.lines
    differs = list(map(ne, old, new))
    return "\n".join([*compress(old, differs), ""]), "\n".join([*compress(new, differs), ""])
