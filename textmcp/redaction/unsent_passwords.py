"""A password in a call that failed before it was sent, so that no prompt could give it away."""

import re
from dataclasses import replace
from typing import Any

from textmcp.core.errors import TextmcpError
from textmcp.core.step import Step
from textmcp.redaction.stars import STARS, redact_at
from textmcp.terminal.input.key_names import parse_keys, split_graphemes

SETTINGS = ("settleMs", "view", "submit")  # live replay needs them, to fail in the same way
NEXT_FIELD = ("\t", "\n", "\r", "\r\n", "tab", "enter")

_BUT_ZERO_TIMES = re.compile(r"(?!\*0$|(?<=\*)0$).")  # `*0` is refused with another code
_QUOTED = re.compile(r"""['"].*['"]""", re.DOTALL)


def redact_unsent(step: Step, sent: int, *, is_at_prompt: bool) -> Step:
    """Redact what follows the `sent` keys: all of it, or else what is meant for a later field."""

    def first_secret(keys: list[str]) -> int:
        moves = (index for index, key in enumerate(keys) if key in NEXT_FIELD)
        return sent if is_at_prompt else max(sent, next(moves, len(keys)))

    def of_text(text: str) -> str:
        keys = split_graphemes(text)
        start = len("".join(keys[: first_secret(keys)]))
        # Control characters stay, since one of them may be why the call was refused.
        return redact_at(text, [i for i in range(start, len(text)) if text[i] >= " "])

    def of_keys(words: list[str]) -> str:
        keys = [_keys_of(word) for word in words]
        start, passed, kept = first_secret([key for each in keys for key in each]), 0, []
        for word, each in zip(words, keys, strict=True):
            is_secret = passed >= start and len(each[0]) == 1
            kept.append(_BUT_ZERO_TIMES.sub(STARS[1], word) if is_secret else word)
            passed += len(each)
        return " ".join(kept)

    def visit(name: str, value: Any) -> Any:
        if name == "keys" and isinstance(value, str | list):
            words = (value if isinstance(value, str) else " ".join(map(str, value))).split()
            return value if (keys := of_keys(words)) == " ".join(words) else keys
        if isinstance(value, dict):
            return {key: visit(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [visit(name, item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        return value if (text := of_text(str(value))) == str(value) else text

    # A declared secret is redacted as a whole, under its name.
    is_declared = step.arguments.get("secret") and isinstance(step.arguments.get("text"), str)
    kept = (*SETTINGS, "text", "secret") if is_declared else SETTINGS
    arguments = {n: v if n in kept else visit(n, v) for n, v in step.arguments.items()}
    if arguments == step.arguments:
        return step
    return replace(step, arguments=arguments, error=_QUOTED.sub(STARS[1] * 3, step.error or ""))


def _keys_of(word: str) -> list[str]:
    """What each key types, or else its name. A word that names no key is taken for text."""
    try:
        return [STARS[1] if key.text else str(key) for key in parse_keys(word)] or [word]
    except TextmcpError:
        return [STARS[1]]
