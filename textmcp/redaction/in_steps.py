"""Secrets in a step, and in a journal's other records.

Each secret in the arguments becomes a run of stars. The step lists a name for each run, in order,
under which live replay asks for the value. A run that no app ever got has an empty name.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from textmcp.core.errors import TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Place, Step
from textmcp.core.stored_file import StoredFile
from textmcp.journal.events import Event, Kind, encode
from textmcp.redaction.in_config_files import in_file
from textmcp.redaction.secrets import Secrets
from textmcp.redaction.stars import STAR_RUN, STARS, is_redacted, redact_at
from textmcp.terminal.input.key_names import PASTE_END, PASTE_START, parse_keys, split_graphemes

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
# These keys of a journal's meta have rules of their own, or hold nothing of the user's.
OWN_META = ("launch", "secrets", "root", "created", "versions", "now")


def redact_arguments(
    values: Json,
    names: Sequence[str],
    secrets: Secrets,
    secret_inputs: Sequence[bool] = (),
    step: int | None = None,
) -> tuple[Json, tuple[str, ...]]:
    """Redact `values`, whose earlier runs are called `names`. Returns the names of all its runs.

    `secret_inputs` tells, for each input that the call sent, whether it was found to be secret.
    """
    earlier, found = iter(names), list[str]()

    def redact(text: str, offsets: Iterable[int] = (), *, is_named: bool = True) -> str:
        old = {run.span(): next(earlier, "") for run in STAR_RUN.finditer(text)}
        spans = secrets.spans(text)
        redacted = redact_at(text, {*offsets, *(i for span in spans for i in range(*span))})
        for run in STAR_RUN.finditer(redacted):
            value = STAR_RUN.sub("", text[slice(*run.span())])
            is_new = is_named and run.span() not in old
            found.append(secrets.name_of(value, names, step) if is_new else old.get(run.span(), ""))
        return redacted

    def after_label(label: str, text: str) -> str:
        """Redact a word of a command, which may follow its flag, or the value of a variable."""
        shift, spans = len(label) + 1, secrets.labelled_spans(f"{label} {text}")
        return redact(text, [i - shift for span in spans for i in range(*span) if i >= shift])

    def visit(name: str, value: Any) -> Any:
        if name == "keys" and (keys := _key_names(value)):
            return _redact_keys(keys, secret_inputs, redact) or value
        if name == "keys":  # they were refused, and must be so again
            return map_strings(value, lambda text: redact(text, is_named=False))
        if name == "text" and isinstance(value, str | int | float):
            text = redact(str(value), _typed_offsets(values, secret_inputs))
            return value if text == str(value) else text
        if name in ("command", "args") and _are_strings(value, list):
            return [after_label(*pair) for pair in pairwise(["", *value])]
        if name == "env" and _are_strings(value, dict):
            return {key: after_label(key, text) for key, text in value.items()}
        return map_strings(value, redact)

    redacted = map_arguments(values, visit)
    return redacted, tuple(found) if any(found) else ()


def redact_step(
    step: Step, secrets: Secrets, inputs: Iterable[Event] = (), *, with_frame: bool = True
) -> Step:
    """`inputs` are the step's own, as they are stored."""
    flags = _secret_inputs(step, [event.text for event in inputs])
    arguments, names = redact_arguments(step.arguments, step.secrets, secrets, flags, step.number)

    def redact(text: str | None) -> str | None:
        return text and secrets.redact(text)

    return replace(
        step,
        arguments=arguments,
        secrets=names,
        frame=secrets.redact_frame(step.frame) if step.frame and with_frame else step.frame,
        error=redact(step.error),
        result=redact(step.result),
        place=Place(*map(redact, step.place)),
        modal=redact(step.modal) or "",
        new_errors=tuple(map(secrets.redact, step.new_errors)),
    )


def redact_log(event: Event, secrets: Secrets) -> Event:
    if event.kind != Kind.LOG:
        return event
    fields = event.fields
    redacted = {name: secrets.redact(fields[name]) for name in ("source", "message")}
    return event._replace(data=encode(fields | redacted))


def redact_file(file: StoredFile, secrets: Secrets) -> StoredFile:
    text = file.data.decode(errors="surrogateescape")
    named = (range(start, start + len(found.value)) for start, found in in_file(file))
    offsets = secrets.offsets(text).union(*named) if text else set()
    offsets = {offset for offset in offsets if text[offset] not in STARS and text[offset] >= " "}
    if b"\0" in file.data:  # A binary file, such as a database, breaks if its bytes move.
        chars = list(text) if offsets else [text]
        for offset in offsets:
            chars[offset] = "*" * len(encode(text[offset]))
        text = "".join(chars)
    else:
        text = redact_at(text, offsets, secrets.widths)
    return StoredFile(secrets.redact(file.path), file.mode, encode(text))


def redact_meta(meta: Json, secrets: Secrets) -> Json:
    others = {key: value for key, value in meta.items() if key not in OWN_META}
    redacted: Json = meta | map_strings(others, secrets.redact)
    if "launch" in meta:
        launch, names = redact_arguments(meta["launch"], meta.get("secrets", ()), secrets)
        redacted |= {"launch": launch} | ({"secrets": list(names)} if names else {})
    return redacted


def map_arguments(values: Json, change: Callable[[str, Any], Any]) -> Json:
    """Change each argument or setting that may hold a secret, and each setting of a route."""

    def visit(name: str, value: Any) -> Any:
        if name == "routes" and isinstance(value, dict):
            return {path: visit("route", route) for path, route in value.items()}
        if name == "route" and isinstance(value, dict):
            return map_arguments(value, change)
        return value if name in NEVER_SECRET else change(name, value)

    return {name: visit(name, value) for name, value in values.items()}


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _are_strings(value: Any, kind: type) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, kind) and all(isinstance(item, str) for item in items)


def _secret_inputs(step: Step, inputs: list[str]) -> list[bool]:
    """Tell for each input whether it is secret. A paste counts as one for each of its keys."""
    text = step.arguments.get("text")
    if len(inputs) == 1 and isinstance(text, str):
        pasted = inputs[0].removeprefix(PASTE_START.decode()).removesuffix(PASTE_END.decode())
        if is_redacted(pasted) and len(pasted) == len(text.replace("\r\n", "\n")):
            sizes = (1 if key == "\r\n" else len(key) for key in split_graphemes(text))
            inputs = [pasted[start:end] for start, end in pairwise([0, *accumulate(sizes)])]
    return list(map(is_redacted, inputs))


def _typed_offsets(arguments: Json, secret_inputs: Sequence[bool]) -> Iterable[int]:
    """The offsets in a call's text that were typed as a secret, or would have been."""
    text = str(arguments["text"])
    if arguments.get("secret"):
        return range(len(text.rstrip("\r\n")))
    if not any(secret_inputs):
        return ()
    graphemes = split_graphemes(text)
    # A call that was cut short would have gone on as it ended.
    flags = [*secret_inputs, *[secret_inputs[-1]] * len(graphemes)]
    return [
        offset
        for grapheme, end, flag in zip(graphemes, accumulate(map(len, graphemes)), flags)  # noqa: B905
        for offset in range(end - len(grapheme), end)
        if flag and grapheme not in "\r\n"
    ]


def _key_names(keys: Any) -> list[str]:
    """Of each key, a star being one. Empty if any is not a key."""
    names: list[str] = []
    try:
        for item in map(str, keys if isinstance(keys, list) else [keys]):
            for word in item.split() or [item]:
                names += list(word) if STAR_RUN.fullmatch(word) else map(str, parse_keys([word]))
    except TextmcpError:
        return []
    return names


def _redact_keys(
    names: list[str], secret_inputs: Sequence[bool], redact: Callable[[str, Iterable[int]], str]
) -> str | None:
    """As `ctrl+a ✱✱✱✱ enter`, by way of a text with a character for each key. None if unchanged."""
    spelled = "".join(
        name if len(name) == 1 else " " if name == "space" else "\n" for name in names
    )
    redacted = redact(spelled, [i for i, flag in enumerate(secret_inputs[: len(names)]) if flag])
    pairs = zip(names, redacted, strict=True)
    words = " ".join(char if is_redacted(char) else name for name, char in pairs)
    return None if redacted == spelled else re.sub(f"(?<=[{STARS}]) (?=[{STARS}])", "", words)
