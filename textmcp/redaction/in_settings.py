"""The secrets in a command line or an environment."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from textmcp.redaction.secret_names import MENTIONS_SECRET, is_secret
from textmcp.redaction.tokens import URL_PASSWORD

# The flags that take a password although their names do not say so, by a word of the command.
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
# These take `user:password`.
LOGIN_FLAGS = {"curl": ("-u", "--user", "--proxy-user"), "http": ("-a", "--auth"), "xh": ("-a",)}
# These take one only in the flag's own word, as in `-pSECRET`. The next word names a database.
DATABASE_CLIENT = re.compile(r"mysql\w*|mariadb[\w-]*|psql|pg_\w+|pgcli")

_FLAG = re.compile(r"--?[A-Za-z][\w.-]*")
_ASSIGNMENT = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)
# This parts the fields of a connection string or a query.
_NEXT_FIELD = re.compile(r"[;&?,](?= ?[\w. -]{1,40}=)| (?=\w+=)")
_HEADER = re.compile(r"(?i)(authorization|\w+-[\w-]+): ?(?:(?:bearer|basic|token) )?(\S+)")
_JSON_MEMBER = re.compile(r'"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"')
_CODE = re.compile(r"^\$|[\w.]\(.*\)|^[\w.]+[(\[]|^[\w.]+[),]+$")


class SecretSetting(NamedTuple):
    name: str  # under which live replay asks for it
    value: str
    label: str  # what stands before the value, such as its flag


def in_environment(variables: Mapping[str, str]) -> Iterator[SecretSetting]:
    for name, value in variables.items():
        if is_secret(name, value):
            yield SecretSetting(name, value, name)
        for inner in in_text(value):
            yield inner._replace(name=f"{name}_{inner.name}")


def in_command(words: Sequence[str]) -> Iterator[SecretSetting]:
    yield from _in_words(words)
    for word in words:
        assignment = _ASSIGNMENT.fullmatch(word)
        yield from in_text(assignment[2] if assignment else word)


def in_text(text: str) -> Iterator[SecretSetting]:
    """Find those inside one value: a URL, a connection string, a header, JSON or a script."""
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
    yield from (found for found in _in_words(words) if not _CODE.search(found.value))
    for word in words:
        if " " in word and len(word) < len(text):  # It was in quotes.
            yield from in_text(word)


def _in_words(words: Sequence[str]) -> Iterator[SecretSetting]:
    program = ""
    for before, word in pairwise(["", *words]):
        name = before.rpartition("/")[2]
        if f"{name} {word}" in PASSWORD_FLAGS:
            program = f"{name} {word}"
        elif name in PASSWORD_FLAGS or name in LOGIN_FLAGS or DATABASE_CLIENT.fullmatch(name):
            program = name
        elif program == "sshpass" and not name.startswith("-"):
            program = ""  # The flags from here on are those of the command that it runs.
        # A flag of one letter may have its value in the same word, as in `curl -uann:SECRET`.
        if found := _after_flag(program, before, word) or _after_flag(program, word[:2], word[2:]):
            yield found
        elif program.startswith(("mysql", "mariadb")) and re.match(r"-p.", word):
            yield SecretSetting("PASSWORD", word[2:], "-p")
        else:
            yield from _assigned(word)


def _after_flag(program: str, flag: str, word: str) -> SecretSetting | None:
    if not _FLAG.fullmatch(flag) or word.startswith("-") or DATABASE_CLIENT.fullmatch(program):
        return None
    if flag in LOGIN_FLAGS.get(program, ()):
        user, _, password = word.partition(":")
        found = SecretSetting("PASSWORD", password, f"{user}:")
    elif flag in PASSWORD_FLAGS.get(program, ()):
        found = SecretSetting("PASSWORD", word, flag)
    elif flag.startswith("-pass") and word.startswith("pass:"):  # as OpenSSL takes one
        found = SecretSetting("PASSWORD", word.removeprefix("pass:"), "pass:")
    else:
        found = SecretSetting(flag.lstrip("-"), word, flag)
    return found if is_secret(found.name, found.value) else None


def _assigned(word: str) -> Iterator[SecretSetting]:
    """Find those in `--token=X`, `--env=TOKEN=X`, `Server=db;Password=X` or `/path?token=X`."""
    whole = _ASSIGNMENT.fullmatch(word)
    is_one_flag = whole and word.startswith("-") and is_secret(*whole.groups())
    fields = [word] if is_one_flag else _NEXT_FIELD.split(word)
    for field in fields[:1] if " " in word else fields:  # `in_text` reads the rest of a script.
        rest = field.strip() if is_one_flag else field.strip().removesuffix(";")
        for _ in range(2):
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
