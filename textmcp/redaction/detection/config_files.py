"""This module finds secrets in config files, such as `.env` or `.netrc`, by each file's syntax.

The files come from a fixture: the set of files that an app is given to start with.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from textmcp.core.stored_file import StoredFile
from textmcp.redaction.detection.named_settings import SecretSetting, in_environment
from textmcp.redaction.detection.secret_names import Hint, hint_of, is_secret, looks_generated

MAX_BYTES = 2**20  # A larger file is data, not configuration.
MIN_DATA_KEY_LENGTH = 20  # A shorter `"key"` in JSON or YAML is a record's identifier.

_VARIABLES_FILE = re.compile(
    r"\.env.*|.*\.env|\.?env\..*|\.(bash_|z)?profile|\.(ba|z)shrc|\.zshenv"
)
_SETTINGS_FILE = re.compile(
    r"\..*rc|\.?(git-?)?(config|credentials)|\.s3cfg|\.boto"
    r"|.*\.(ini|cfg|cnf|conf|config|properties|toml|tfvars)"
)
_DATA_FILE = re.compile(r".*\.(jsonc?|ya?ml)")

# A value is in quotes, or else bare. The `%s` takes the pattern for a bare one.
_VALUE = r""" (?: "(?P<double>(?:[^"\\]|\\.)*+)" | '(?P<single>[^']*+)' | (?P<bare>%s) ) """
# A key at the start of a line has the rest of it for its value, up to a comment.
_KEY = r"^[ \t#;-]*+ (?:export\ +|//\S*:)? (?P<name>[\w.-]++) [ \t]*+ [=:] [ \t]*+"
_REST = r"\S (?:\S|[ \t]++(?![\#\r\n]|\Z))*+"
_VARIABLE_LINE = re.compile(_KEY + _VALUE % _REST, re.MULTILINE | re.VERBOSE)
# Outside a file of variables, a bracket opens a list or a table.
_LINE = re.compile(_KEY + _VALUE % (r"(?![{\[])" + _REST), re.MULTILINE | re.VERBOSE)
# Anywhere else, as in JSON or an inline table, the value is in quotes.
_MEMBER = re.compile(
    r"""(?<![\w.-]) (?P<name>[\w.-]++) ["']? [ \t]*+ [=:] [ \t]*+""" + _VALUE % "(?!)", re.VERBOSE
)
_NETRC = re.compile(r"(?<!\S) (?P<name>password) \s+" + _VALUE % r"\S+", re.VERBOSE)
_PGPASS = re.compile(r"^(?!#)(?:(?:[^:\\\n]|\\.)*:){4}([^\r\n]+)", re.MULTILINE)
# Prose has a space, or is one capitalised word, or has no ASCII in it.
_PROSE = re.compile(r".*\s.*|[^\Wa-z\d_][^\W\d_]+\W?|[^\x00-\x7f]+")


def in_file(file: StoredFile) -> Iterator[tuple[int, SecretSetting]]:
    """Yield `(offset, setting)` for each secret in a config file, such as `DB_PASSWORD=...`.

    The offset is where the value starts in the file's text. Other kinds of file yield nothing.
    """
    if len(file.data) > MAX_BYTES:
        return
    name = PurePosixPath(file.path).name.lower()
    is_data = bool(_DATA_FILE.fullmatch(name))
    text = file.data.decode(errors="surrogateescape")
    if name.lstrip("._") == "pgpass":
        for line in _PGPASS.finditer(text):
            yield line.start(1), SecretSetting("PGPASSWORD", line[1], "password")
    elif name.lstrip("._") in ("netrc", "authinfo"):
        yield from _in_pairs(_NETRC, text)
    elif is_data or _VARIABLES_FILE.fullmatch(name) or _SETTINGS_FILE.fullmatch(name):
        lines = _VARIABLE_LINE if _VARIABLES_FILE.fullmatch(name) and not is_data else _LINE
        pairs = dict.fromkeys([*_in_pairs(lines, text), *_in_pairs(_MEMBER, text)])
        yield from (pair for pair in pairs if not (is_data and _is_mere_data(pair[1])))


def _in_pairs(syntax: re.Pattern[str], text: str) -> Iterator[tuple[int, SecretSetting]]:
    """Yield `(offset, setting)` for each secret among the name-value pairs in `text`.

    `syntax` is the regex for one pair, and the offset is where the secret value starts.
    """
    for pair in syntax.finditer(text):
        group = pair.lastgroup or "bare"
        name, value = pair["name"], pair[group]
        if not (is_secret(name, value) or "=" in value or ":" in value):
            continue
        for found in in_environment({name: value}):
            if (offset := value.find(found.value)) >= 0:
                yield pair.start(group) + offset, found


def _is_mere_data(found: SecretSetting) -> bool:
    """Tell whether a member of a JSON or YAML file only looks like a secret setting.

    Such files also hold records and translations, such as `"password": "Passwort"`.
    """
    label, value = found.label.lower(), found.value
    if hint_of(found.name) != Hint.SECRET and not value.isdecimal():
        return len(value) < MIN_DATA_KEY_LENGTH
    if looks_generated(value):
        return False
    return bool(_PROSE.fullmatch(value)) or (value.isalpha() and "pass" not in label)
