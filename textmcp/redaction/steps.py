"""Secrets in a step, and putting them back for live replay.

Each secret in the arguments becomes a run of stars. The step lists a name for each run, in order,
and live replay reads the value from TEXTMCP_SECRET_<NAME>.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from textmcp.errors import TextmcpError
from textmcp.journal.model import Event, Json, Kind, Place, Step, StoredFile, encode
from textmcp.redaction.secrets import Secrets
from textmcp.redaction.stars import STAR_RUN, STARS, is_redacted, redact_at
from textmcp.terminal.keys import parse_keys, split_graphemes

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


def redact_arguments(
    values: Json, names: Sequence[str], secrets: Secrets, secret_inputs: Sequence[bool] = ()
) -> tuple[Json, tuple[str, ...]]:
    """Mask the secrets in `values`, whose earlier runs are called `names`.

    `secret_inputs` tells, for each input that the call sent, whether it was found to be secret.
    """
    earlier, found = iter(names), list[str]()

    def hide(text: str, offsets: Iterable[int] = ()) -> str:
        old = {run.span(): next(earlier, "") for run in STAR_RUN.finditer(text)}
        spans = secrets.spans(text)
        hidden = redact_at(text, {*offsets, *(i for span in spans for i in range(*span))})
        for run in STAR_RUN.finditer(hidden):
            value = text[slice(*run.span())]
            found.append(old[run.span()] if run.span() in old else secrets.name_of(value, names))
        return hidden

    def visit(name: str, value: Any) -> Any:
        if name == "keys" and (any(secret_inputs) or is_redacted(str(value))):
            return _hide_keys(value, secret_inputs, hide)
        if name == "text" and isinstance(value, str):
            return hide(value, _typed_offsets(values, secret_inputs))
        return value if name in NEVER_SECRET else map_strings(value, hide)

    redacted = {name: visit(name, value) for name, value in values.items()}
    return redacted, tuple(found) if any(found) else ()


def redact_step(step: Step, secrets: Secrets, inputs: Iterable[Event]) -> Step:
    """The step with no secret in its text. Its frame is left to the caller."""
    secret_inputs = [is_redacted(event.text) for event in inputs]
    arguments, names = redact_arguments(step.arguments, step.secrets, secrets, secret_inputs)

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


def redact_log(event: Event, secrets: Secrets) -> Event:
    if event.kind != Kind.LOG:
        return event
    fields = event.fields
    return event._replace(data=encode(fields | {"message": secrets.redact(fields["message"])}))


def _typed_offsets(arguments: Json, secret_inputs: Sequence[bool]) -> Iterable[int]:
    """The offsets in a call's text that were typed as a secret, or would have been."""
    text = arguments["text"]
    if arguments.get("secret"):
        return range(len(text.rstrip("\r\n")))
    if not any(secret_inputs):
        return ()
    graphemes = split_graphemes(text)
    # A paste is one input, and a call that was cut short would have gone on as it ended.
    flags = [*secret_inputs, *[secret_inputs[-1]] * len(graphemes)]
    return [
        offset
        for grapheme, end, flag in zip(graphemes, accumulate(map(len, graphemes)), flags)  # noqa: B905
        for offset in range(end - len(grapheme), end)
        if flag and grapheme not in "\r\n"
    ]


def _hide_keys(
    keys: Any, secret_inputs: Sequence[bool], hide: Callable[[str, Iterable[int]], str]
) -> Any:
    """Keys as `ctrl+a ✱✱✱✱ enter`, by way of a text with a character for each key."""
    names: list[str] = []
    try:
        for word in (keys if isinstance(keys, str) else " ".join(keys)).split():
            names += list(word) if STAR_RUN.fullmatch(word) else map(str, parse_keys(word))
    except (TextmcpError, TypeError):
        return map_strings(keys, lambda text: hide(text, ()))
    spelled = "".join(
        name if len(name) == 1 else " " if name == "space" else "\n" for name in names
    )
    hidden = hide(
        spelled, [index for index, flag in enumerate(secret_inputs[: len(names)]) if flag]
    )
    pairs = zip(names, hidden, strict=True)
    words = " ".join(char if is_redacted(char) else name for name, char in pairs)
    return re.sub(f"(?<=[{STARS}]) (?=[{STARS}])", "", words)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def redact_file(file: StoredFile, secrets: Secrets) -> StoredFile:
    text = file.data.decode(errors="surrogateescape")
    return StoredFile(secrets.redact(file.path), file.mode, encode(secrets.redact(text)))


def redact_meta(meta: Json, secrets: Secrets) -> Json:
    launch, names = redact_arguments(meta["launch"], meta.get("secrets", ()), secrets)
    lists = {"secrets": list(names), "masks": list(map(secrets.redact, meta.get("masks", ())))}
    return meta | {"launch": launch} | {key: items for key, items in lists.items() if items}
