"""This module redacts a likely password in the arguments of a call that failed before typing it."""

import re
from dataclasses import replace
from typing import Any

from textmcp.core.errors import TextmcpError
from textmcp.core.step import Step
from textmcp.redaction.star_out import STARS, redact_at
from textmcp.terminal.input.key_names import parse_keys, split_graphemes

KEPT_ARGUMENTS = ("settleMs", "view", "submit")  # With these, a replay fails in the same way.
NEXT_FIELD = ("\t", "\n", "\r", "\r\n", "tab", "enter")

# A word keeps its ending `*0`, so that a replay is refused with the same code.
_BUT_ZERO_TIMES = re.compile(r"(?!\*0$|(?<=\*)0$).")
_QUOTED = re.compile(r"""['"].*['"]""", re.DOTALL)


def redact_unsent(step: Step, sent: int, *, is_at_prompt: bool) -> Step:
    """Return a failed step with stars for unsent text that may be a password.

    `sent` is how many keys the call did send. At a password prompt, all text after those is starred
    out. Elsewhere, only unsent text after the first Tab or Enter is. Quoted text in the step's
    error is starred out too.
    """

    def first_secret(keys: list[str]) -> int:
        moves = (index for index, key in enumerate(keys) if key in NEXT_FIELD)
        return sent if is_at_prompt else max(sent, next(moves, len(keys)))

    def redact_text(text: str) -> str:
        keys = split_graphemes(text)
        start = len("".join(keys[: first_secret(keys)]))
        # Control characters stay, since one of them may be why the call was refused.
        return redact_at(text, [i for i in range(start, len(text)) if text[i] >= " "])

    def redact_keys(words: list[str]) -> str:
        keys = [_keys_of(word) for word in words]
        start = first_secret([key for each in keys for key in each])
        passed = 0
        kept = []
        for word, each in zip(words, keys, strict=True):
            is_secret = passed >= start and len(each[0]) == 1
            kept.append(_BUT_ZERO_TIMES.sub(STARS[1], word) if is_secret else word)
            passed += len(each)
        return " ".join(kept)

    def visit(name: str, value: Any) -> Any:
        if name == "keys" and isinstance(value, str | list):
            words = (value if isinstance(value, str) else " ".join(map(str, value))).split()
            keys = redact_keys(words)
            return value if keys == " ".join(words) else keys
        if isinstance(value, dict):
            return {key: visit(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [visit(name, item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        text = redact_text(str(value))
        return value if text == str(value) else text

    # A declared secret is redacted as a whole, under its name.
    is_declared = step.arguments.get("secret") and isinstance(step.arguments.get("text"), str)
    kept = (*KEPT_ARGUMENTS, "text", "secret") if is_declared else KEPT_ARGUMENTS
    arguments = {n: v if n in kept else visit(n, v) for n, v in step.arguments.items()}
    if arguments == step.arguments:
        return step
    return replace(step, arguments=arguments, error=_QUOTED.sub(STARS[1] * 3, step.error or ""))


def _keys_of(word: str) -> list[str]:
    """Return one entry for each key in `word`, which is one word of a `keys` argument.

    The entry is a star for a key that types text, and otherwise the key's name, such as `tab`. An
    invalid word counts as text, and gives one star.
    """
    try:
        return [STARS[1] if key.text else str(key) for key in parse_keys(word)] or [word]
    except TextmcpError:
        return [STARS[1]]
