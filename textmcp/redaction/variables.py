"""Putting secrets back for live replay, from the variables TEXTMCP_SECRET_<NAME>."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Json
from textmcp.redaction.secrets import SECRET_PREFIX
from textmcp.redaction.stars import STAR_RUN
from textmcp.redaction.steps import NEVER_SECRET, map_strings
from textmcp.terminal.keys import keys_for_text


def require_variables(names: Iterable[str], environment: Mapping[str, str]) -> None:
    variables = dict.fromkeys(SECRET_PREFIX + name.partition("+")[0] for name in names if name)
    if missing := [variable for variable in variables if variable not in environment]:
        message = f"Some input was kept out of this journal. To run it, set {', '.join(missing)}."
        raise TextmcpError(Code.SECRET_NEEDED, message)


def restore(
    values: Json, names: Sequence[str], environment: Mapping[str, str], others: Iterable[str] = ()
) -> Json:
    """The inverse of `conceal`, with the values that `environment` holds.

    `NAME+3` is the piece from character 3 on of a value that was typed over several calls. The
    names of the journal's `others` steps tell whether a plain `NAME` is such a value's first piece.
    """
    in_pieces = {name.partition("+")[0] for name in (*names, *others) if "+" in name}
    require_variables(names, environment)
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
        return map_strings(value, lambda text: STAR_RUN.sub(secret, text))

    return {key: visit(key, value) for key, value in values.items()}
