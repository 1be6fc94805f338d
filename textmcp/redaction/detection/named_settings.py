"""This module finds secrets in a command line or an environment by their flag or variable names."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from textmcp.redaction.detection.secret_names import MENTIONS_SECRET, is_secret
from textmcp.redaction.detection.token_shapes import URL_PASSWORD

# In each of these programs, these flags take a password although their names do not say so.
PASSWORD_FLAGS = {
    "sshpass": ("-p",),
    "redis-cli": ("-a",),
    "mongo": ("-p",),
    "mongosh": ("-p",),
    "sqlcmd": ("-P",),
    "mosquitto_sub": ("-P",),
    "mosquitto_pub": ("-P",),
    "ldapsearch": ("-w",),
    "mycli": ("-p",),
    "docker login": ("-p",),
    "podman login": ("-p",),
}
# These flags take `user:password`.
LOGIN_FLAGS = {"curl": ("-u", "--user", "--proxy-user"), "http": ("-a", "--auth"), "xh": ("-a",)}
# These programs take a password only as `-pSECRET`. A word after the flag names a database.
DATABASE_CLIENT = re.compile(r"mysql\w*|mariadb[\w-]*|psql|pg_\w+|pgcli")

_FLAG = re.compile(r"--?[A-Za-z][\w.-]*")
_ASSIGNMENT = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)
# This separates the fields of a connection string or a query.
_NEXT_FIELD = re.compile(r"[;&?,](?= ?[\w. -]{1,40}=)| (?=\w+=)")
_HEADER = re.compile(r"(?i)(authorization|\w+-[\w-]+): ?(?:(?:bearer|basic|token) )?(\S+)")
_JSON_MEMBER = re.compile(r'"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"')
_SOURCE_CODE = re.compile(r"^\$|[\w.]\(.*\)|^[\w.]+[(\[]|^[\w.]+[),]+$")


class SecretSetting(NamedTuple):
    """A `SecretSetting` is a value whose name shows that it is secret, as in `--password X`."""

    name: str  # Live replay asks for the value under this name.
    value: str
    label: str  # This is the text before the value, such as its flag.


def in_environment(variables: Mapping[str, str]) -> Iterator[SecretSetting]:
    """Yield the secrets in environment variables.

    A secret is a whole value if the name is like `API_TOKEN`, or part of one, like a URL's
    password.
    """
    for name, value in variables.items():
        if is_secret(name, value):
            yield SecretSetting(name, value, name)
        for inner in in_text(value):
            yield inner._replace(name=f"{name}_{inner.name}")


def in_command(words: Sequence[str]) -> Iterator[SecretSetting]:
    """Yield each secret in a command's flags and assignments, or inside one of its words."""
    yield from _in_words(words)
    for word in words:
        assignment = _ASSIGNMENT.fullmatch(word)
        yield from in_text(assignment[2] if assignment else word)


def in_text(text: str) -> Iterator[SecretSetting]:
    """Yield each secret in `text`, such as a URL, connection string, header, JSON or script."""
    for url in URL_PASSWORD.finditer(text):
        if is_secret("password", url[1]):
            yield SecretSetting("PASSWORD", url[1], url[0][: url.start(1) - url.start()])
    if not (MENTIONS_SECRET.search(text) or " -" in text):
        return
    for pair in (_HEADER.fullmatch(text), *_JSON_MEMBER.finditer(text)):
        if pair and is_secret(*pair.groups()):
            yield SecretSetting(pair[1], pair[2], pair[1])
    words = [word.removesuffix(";") for word in _shell_words(text)]
    # In a script, `password=input()` and `--token $TOKEN` only say where a secret comes from.
    yield from (found for found in _in_words(words) if not _SOURCE_CODE.search(found.value))
    for word in words:
        if " " in word and len(word) < len(text):  # It was in quotes.
            yield from in_text(word)


def _in_words(words: Sequence[str]) -> Iterator[SecretSetting]:
    program = ""
    for before, word in pairwise(["", *words]):
        program = _program_at(before, word, program)
        # A flag of one letter may have its value in the same word, as in `curl -uann:SECRET`.
        if found := _after_flag(program, before, word) or _after_flag(program, word[:2], word[2:]):
            yield found
        elif program.startswith(("mysql", "mariadb")) and re.match(r"-p.", word):
            yield SecretSetting("PASSWORD", word[2:], "-p")
        else:
            yield from _in_assignment(word)


def _program_at(before: str, word: str, program: str) -> str:
    """Return the program that `word` is an argument of, if it has known password flags, or else "".

    `before` is the previous word of the command, and `program` is the result for that word.
    """
    name = before.rpartition("/")[2]
    if f"{name} {word}" in PASSWORD_FLAGS:
        return f"{name} {word}"
    if name in PASSWORD_FLAGS or name in LOGIN_FLAGS or DATABASE_CLIENT.fullmatch(name):
        return name
    if program == "sshpass" and not name.startswith("-"):
        return ""  # The flags from here on are those of the command that it runs.
    return program


def _after_flag(program: str, flag: str, word: str) -> SecretSetting | None:
    """Return the secret in `word`, which follows `flag` in a command for `program`, or None."""
    if not _FLAG.fullmatch(flag) or word.startswith("-") or DATABASE_CLIENT.fullmatch(program):
        return None
    if flag in LOGIN_FLAGS.get(program, ()):
        user, _, password = word.partition(":")
        found = SecretSetting("PASSWORD", password, f"{user}:")
    elif flag in PASSWORD_FLAGS.get(program, ()):
        found = SecretSetting("PASSWORD", word, flag)
    elif flag.startswith("-pass") and word.startswith("pass:"):  # OpenSSL takes one so.
        found = SecretSetting("PASSWORD", word.removeprefix("pass:"), "pass:")
    else:
        found = SecretSetting(flag.lstrip("-"), word, flag)
    return found if is_secret(found.name, found.value) else None


def _in_assignment(word: str) -> Iterator[SecretSetting]:
    """Yield each secret in `--token=X`, `--env=TOKEN=X`, `Server=db;Pwd=X` or `/path?token=X`."""
    whole = _ASSIGNMENT.fullmatch(word)
    is_one_flag = whole and word.startswith("-") and is_secret(*whole.groups())
    fields = [word] if is_one_flag else _NEXT_FIELD.split(word)
    for field in fields[:1] if " " in word else fields:  # `in_text` reads the rest of a script.
        rest = field.strip() if is_one_flag else field.strip().removesuffix(";")
        for _ in range(2):  # The second round finds the inner pair of `--env=TOKEN=X`.
            if not (assignment := _ASSIGNMENT.fullmatch(rest)):
                break
            name, rest = assignment.groups()
            if is_secret(name, rest):
                yield SecretSetting(name.lstrip("-"), rest, name)
                break


def _shell_words(text: str) -> list[str]:
    try:
        return shlex.split(text) if "'" in text or '"' in text else text.split()
    except ValueError:  # A quote is left open.
        return text.split()
