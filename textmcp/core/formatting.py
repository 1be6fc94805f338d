"""This module makes steps and untrusted text, such as an app's output, safe and short to print."""

import json
import os
import re

from textmcp.core.step import LAUNCH, Step

# These characters can neither be shown in a terminal nor stand in XML.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# GitHub's runner obeys a line that begins with "::" or holds "##[", and may skip what is invisible.
WORKFLOW_COMMAND = re.compile(r"(^[^!-~\n]*(?=:[^\0-~]*:)|#[^\0-~]*#[^\0-~]*(?=\[))(.)", re.M)
FOLDER_PLACEHOLDER = re.compile(r"\{(?:bin|root)\}/")
MAIN_ARGUMENTS = ("keys", "text", "path", "note", "name")
CUT_NOTE_CHARS = 40  # `shortened` leaves this much room for its note.

_to_json = json.JSONEncoder(ensure_ascii=False).encode


def printable(text: str) -> str:
    """Return `text` with control characters spelled out, as in `\\x1b`, so a terminal can't
    obey them.
    """
    if text.isprintable():
        return text
    return UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def is_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def without_workflow_commands(text: str) -> str:
    """Return `text` with anything escaped that GitHub Actions would obey, such as `::error::`.

    Outside GitHub Actions, return the text unchanged.
    """
    if not is_github_actions():
        return text
    return WORKFLOW_COMMAND.sub(lambda found: f"{found[1]}\\x{ord(found[2]):x}", text)


def one_line(text: str, limit: int = 200) -> str:
    text = printable(text[: limit + 1]).replace("\n", "\\n").replace("\t", "\\t")
    return text if len(text) <= limit else text[: limit - 1] + "…"


def shortened(text: str, limit: int) -> str:
    """Return `text`, with its middle replaced by a note if it has more than `limit` characters.

    Both ends are kept, since a message has its point first and a traceback has it last. The note
    says how much is left out, and is indented so that a stack trace is still recognised as one.
    """
    if len(text) <= limit:
        return text
    half = (limit - CUT_NOTE_CHARS) // 2
    head, tail = text[:half], text[-half:]
    whole_head, whole_tail = head.rpartition("\n")[0], tail.partition("\n")[2]
    if min(len(whole_head), len(whole_tail)) < half // 2:  # A very long line has to be cut.
        return f"{head}\n  … {count(len(text) - 2 * half, 'character')} left out …\n{tail}"
    lines = text.count("\n", len(whole_head), -len(whole_tail)) - 1
    return f"{whole_head}\n  … {count(lines, 'line')} left out …\n{whole_tail}"


def quoted(value: object) -> str:
    return printable(_to_json(value))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def without_placeholders(word: str) -> str:
    """Return a command-line argument without the placeholders {bin} and {root}, for display.

    For example, `{root}/app.py` becomes `app.py`, as one would type it in the project's folder.
    """
    return FOLDER_PLACEHOLDER.sub("", word).replace("{root}", ".")


def describe_call(step: Step, limit: int = 200) -> str:
    """Describe a step's call in a line, such as `press "down enter"` or `resize cols=80`."""
    words = [
        quoted(value) if name in MAIN_ARGUMENTS else f"{name}={quoted(value)}"
        for name, value in sorted(step.arguments.items(), key=lambda p: p[0] not in MAIN_ARGUMENTS)
    ]
    call = " ".join([step.tool, *words])
    return one_line(without_placeholders(call) if step.tool == LAUNCH else call, limit)
