"""Steps and other people's text, put into a line."""

import json
import os
import re

from textmcp.core.step import LAUNCH, Step

UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # nor in XML
# GitHub's runner obeys a line that begins with "::" or holds "##[", and may skip what is invisible.
WORKFLOW_COMMAND = re.compile(r"(^[^!-~\n]*(?=:[^\0-~]*:)|#[^\0-~]*#[^\0-~]*(?=\[))(.)", re.M)
FOLDER_PLACEHOLDER = re.compile(r"\{(?:bin|root)\}/")
MAIN_ARGUMENTS = ("keys", "text", "path", "note", "name")
CUT_NOTE_CHARS = 40  # the room that `shortened` leaves for its note

_to_json = json.JSONEncoder(ensure_ascii=False).encode


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a terminal only shows it."""
    if text.isprintable():
        return text
    return UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def is_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def inert(text: str) -> str:
    """Under GitHub Actions, with a character of whatever could be a command spelled out."""
    if not is_github_actions():
        return text
    return WORKFLOW_COMMAND.sub(lambda found: f"{found[1]}\\x{ord(found[2]):x}", text)


def one_line(text: str, limit: int = 200) -> str:
    text = printable(text[: limit + 1]).replace("\n", "\\n").replace("\t", "\\t")
    return text if len(text) <= limit else text[: limit - 1] + "…"


def shortened(text: str, limit: int) -> str:
    """Return both ends of a text that exceeds `limit`, with a note of how much is left out.

    A message has its point first, and a traceback has it last. The note is indented, so that a
    stack still reads as one.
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
    """A word of a command as one would type it in the project, with its environment active."""
    return FOLDER_PLACEHOLDER.sub("", word).replace("{root}", ".")


def describe(step: Step, limit: int = 200) -> str:
    """The call as a person would say it: `press "down enter"`, `resize cols=80 rows=24`."""
    words = [
        quoted(value) if name in MAIN_ARGUMENTS else f"{name}={quoted(value)}"
        for name, value in sorted(step.arguments.items(), key=lambda p: p[0] not in MAIN_ARGUMENTS)
    ]
    call = " ".join([step.tool, *words])
    return one_line(without_placeholders(call) if step.tool == LAUNCH else call, limit)
