"""Secrets in a step, and putting them back for live replay.

Each secret in the arguments becomes a run of masks. The step lists a name for each run, in order,
and live replay reads the value from TEXTMCP_SECRET_<NAME>.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Event, Json, Kind, Place, Step, encode
from textmcp.redaction.secrets import MASKS, SECRET_PREFIX, Secrets, is_masked, mask_at
from textmcp.terminal.keys import keys_for_text, parse_keys, split_graphemes

RUN = re.compile(f"[{MASKS[1:]}][{MASKS}]*")
# These arguments are words from a fixed set, or name a secret without holding it.
NEVER_SECRET = (
    "secret",
    "view",
    "button",
    "history",
    "format",
    "level",
    "method",
    "theme",
    "widths",
)


def conceal(
    values: Json, names: Sequence[str], secrets: Secrets, masked_keys: Sequence[bool] = ()
) -> tuple[Json, tuple[str, ...]]:
    """Mask the secrets in `values`, whose earlier runs are called `names`.

    `masked_keys` tells, for each input that the call sent, whether it was found to be secret.
    """
    earlier, found = iter(names), list[str]()

    def hide(text: str, offsets: Iterable[int] = ()) -> str:
        old = {run.span(): next(earlier, "") for run in RUN.finditer(text)}
        spans = secrets.spans(text)
        hidden = mask_at(text, {*offsets, *(i for span in spans for i in range(*span))})
        for run in RUN.finditer(hidden):
            value = text[slice(*run.span())]
            found.append(old[run.span()] if run.span() in old else secrets.name_of(value, names))
        return hidden

    def visit(name: str, value: Any) -> Any:
        if name == "keys" and (any(masked_keys) or is_masked(str(value))):
            return _hide_keys(value, masked_keys, hide)
        if name == "text" and isinstance(value, str):
            return hide(value, _typed_offsets(values, masked_keys))
        return value if name in NEVER_SECRET else _map_strings(value, hide)

    concealed = {name: visit(name, value) for name, value in values.items()}
    return concealed, tuple(found) if any(found) else ()


def conceal_step(step: Step, secrets: Secrets, inputs: Iterable[Event]) -> Step:
    """The step with no secret in its text. Its frame is left to the caller."""
    masked_keys = [is_masked(event.text) for event in inputs]
    arguments, names = conceal(step.arguments, step.secrets, secrets, masked_keys)

    def redact(text: str | None) -> str | None:
        return text and secrets.redact(text)

    return replace(
        step,
        arguments=arguments,
        secrets=names,
        error=redact(step.error),
        result=redact(step.result),
        place=Place(*map(redact, step.place)),
        new_errors=tuple(map(secrets.redact, step.new_errors)),
    )


def conceal_log(event: Event, secrets: Secrets) -> Event:
    if event.kind != Kind.LOG:
        return event
    fields = event.fields
    return event._replace(data=encode(fields | {"message": secrets.redact(fields["message"])}))


def require(names: Iterable[str], environment: Mapping[str, str]) -> None:
    variables = dict.fromkeys(SECRET_PREFIX + name.partition("+")[0] for name in names if name)
    if missing := [variable for variable in variables if variable not in environment]:
        message = f"Some input was kept out of this journal. To run it, set {', '.join(missing)}."
        raise TextmcpError(Code.SECRET_NEEDED, message)


def reveal(
    values: Json, names: Sequence[str], environment: Mapping[str, str], others: Iterable[str] = ()
) -> Json:
    """The inverse of `conceal`, with the values that `environment` holds.

    `NAME+3` is the piece from character 3 on of a value that was typed over several calls. The
    names of the journal's `others` steps tell whether a plain `NAME` is such a value's first piece.
    """
    in_pieces = {name.partition("+")[0] for name in (*names, *others) if "+" in name}
    require(names, environment)
    remaining = iter(names)

    def visit(key: str, value: Any) -> Any:
        def secret(run: re.Match[str]) -> str:
            if not (name := next(remaining, "")):
                return run.group()
            name, _, offset = name.partition("+")
            text = environment[SECRET_PREFIX + name]
            if name in in_pieces:
                text = text[int(offset) if offset.isdecimal() else 0 :][: len(run[0])].ljust(
                    len(run[0]), "x"
                )
            return " ".join(map(str, keys_for_text(text))) if key == "keys" else text

        if key in NEVER_SECRET:
            return value
        return _map_strings(value, lambda text: RUN.sub(secret, text))

    return {key: visit(key, value) for key, value in values.items()}


def _typed_offsets(arguments: Json, masked_keys: Sequence[bool]) -> Iterable[int]:
    """The offsets in a call's text that were typed as a secret, or would have been."""
    text = arguments["text"]
    if arguments.get("secret"):
        return range(len(text.rstrip("\r\n")))
    if not any(masked_keys):
        return ()
    graphemes = split_graphemes(text)
    # A paste is one input, and a call that was cut short would have gone on as it ended.
    flags = [*masked_keys, *[masked_keys[-1]] * len(graphemes)]
    return [
        offset
        for grapheme, end, flag in zip(graphemes, accumulate(map(len, graphemes)), flags)  # noqa: B905
        for offset in range(end - len(grapheme), end)
        if flag and grapheme not in "\r\n"
    ]


def _hide_keys(
    keys: Any, masked_keys: Sequence[bool], hide: Callable[[str, Iterable[int]], str]
) -> Any:
    """Keys as `ctrl+a ✱✱✱✱ enter`, by way of a text with a character for each key."""
    names: list[str] = []
    try:
        for word in (keys if isinstance(keys, str) else " ".join(keys)).split():
            names += list(word) if RUN.fullmatch(word) else map(str, parse_keys(word))
    except (TextmcpError, TypeError):
        return _map_strings(keys, lambda text: hide(text, ()))
    spelled = "".join(
        name if len(name) == 1 else " " if name == "space" else "\n" for name in names
    )
    hidden = hide(spelled, [index for index, flag in enumerate(masked_keys[: len(names)]) if flag])
    pairs = zip(names, hidden, strict=True)
    words = " ".join(char if is_masked(char) else name for name, char in pairs)
    return re.sub(f"(?<=[{MASKS}]) (?=[{MASKS}])", "", words)


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
