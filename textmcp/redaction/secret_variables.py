"""Puts secrets back for live replay, from the variables TEXTMCP_SECRET_<NAME>."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.stored_file import StoredFile
from textmcp.redaction.in_steps import map_arguments, map_strings
from textmcp.redaction.secrets import HOME, SECRET_PREFIX
from textmcp.redaction.star_out import STAR_RUN
from textmcp.terminal.input.key_names import keys_for_text

FILLER = "x"  # This stands for a character that was typed and then erased.


def variables_for(names: Iterable[str]) -> list[str]:
    """Return the variables that hold the secrets with these names."""
    stems = (name.partition("+")[0] for name in names if name not in ("", HOME))
    return list(dict.fromkeys(SECRET_PREFIX + stem for stem in stems))


def require_variables(names: Iterable[str], environment: Mapping[str, str]) -> None:
    """Raise an error that lists the variables of these secrets that `environment` lacks."""
    if missing := [variable for variable in variables_for(names) if variable not in environment]:
        message = f"Some input was kept out of this journal. To run it, set {', '.join(missing)}."
        raise TextmcpError(Code.SECRET_NEEDED, message)


def restore(
    values: Json, names: Sequence[str], environment: Mapping[str, str], later: Iterable[str] = ()
) -> Json:
    """Return a call's arguments with each named run of stars replaced by its secret.

    This undoes `redact_arguments`. `later` are the names in the steps that follow, which tell where
    a password that was typed in pieces goes on.
    """
    require_variables(names, environment)
    own_names = deque(names)
    later_names = list(later)

    def visit(argument: str, value: Any) -> Any:
        def secret(run: re.Match[str]) -> str:
            name = own_names.popleft() if own_names else ""
            if not name:
                return run[0]
            text = _piece(name, len(run[0]), environment, chain(own_names, later_names))
            if argument != "keys":
                return text
            # A call must press something, so an empty piece is a key that is erased again.
            return " ".join(map(str, keys_for_text(text))) or f"{FILLER} backspace"

        return map_strings(value, lambda text: STAR_RUN.sub(secret, text))

    return map_arguments(values, visit)


def restore_files(stored: Iterable[StoredFile], own: Iterable[StoredFile]) -> list[StoredFile]:
    """Replace each redacted fixture file by the project's `own`, if only their secrets differ."""
    originals = {file.path: file.data for file in own}
    return [
        file._replace(data=originals[file.path])
        if file.path in originals and _is_redacted_copy(file.data, originals[file.path])
        else file
        for file in stored
    ]


def _is_redacted_copy(copy: bytes, original: bytes) -> bool:
    if copy == original:
        return True
    if b"\0" in original:
        pairs = zip(copy, original, strict=False)
        return len(copy) == len(original) and all(a in (b, ord("*")) for a, b in pairs)
    # A secret may have changed its length since, but it stays on its own line.
    lines, others = (data.decode(errors="replace").split("\n") for data in (copy, original))
    return len(lines) == len(others) and all(map(_is_redacted_line, lines, others))


def _is_redacted_line(line: str, original: str) -> bool:
    first, *others = STAR_RUN.split(line)
    if not others:
        return line == original
    *middle, last = map(re.escape, others)
    pattern = re.escape(first) + "".join(f"(?>.+?{part})" for part in middle) + f".+{last}"
    return bool(re.fullmatch(pattern, original))


def _piece(name: str, length: int, environment: Mapping[str, str], later: Iterable[str]) -> str:
    """Return the text to type for a run of `length` stars that has this name.

    `NAME+3` is the secret from its character 3 on, up to where a later piece begins, if one does.
    The rest of the run was erased, and is filled up.
    """
    stem, start = _stem_and_offset(name)
    value = str(Path.home()) if name == HOME else environment[SECRET_PREFIX + stem]
    ends = [end for other, end in map(_stem_and_offset, later) if other == stem and end]
    if not ends:
        return value[start:]
    kept = min(max(min(ends) - start, 0), length)
    return value[start : start + kept] + FILLER * (length - kept)


def _stem_and_offset(name: str) -> tuple[str, int]:
    stem, _, offset = name.partition("+")
    return stem, int(offset) if offset.isdecimal() else 0
