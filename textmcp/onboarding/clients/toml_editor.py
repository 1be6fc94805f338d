"""This module sets a value in a TOML file through tomlkit, which keeps comments and layout."""

import re
import tomllib
from typing import Any

from textmcp.core.odd_characters import with_odd_character
from textmcp.onboarding.clients.editor import UnsafeEdit

COMMENTS = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|#([^\r\n]*)""")


def parse(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UnsafeEdit(f"it is not valid TOML ({with_odd_character(str(error), text)})") from None


def assign(text: str, path: list[str], value: Any) -> str:
    import tomlkit  # `serve` only reads, and need not wait for this import.
    from tomlkit.items import Array, InlineTable

    table: Any = (document := tomlkit.parse(text))
    *parents, key = path
    for name in parents:
        if name not in table:
            is_inline = isinstance(table, InlineTable)
            table[name] = (
                tomlkit.inline_table() if is_inline else tomlkit.table(name != parents[-1])
            )
        table = table[name]
    if isinstance(old := table.get(key), Array):
        comments = "".join(f" #{line}\n" for line in COMMENTS.findall(old.as_string()) if line)
        value = tomlkit.array(f"[{comments}{tomlkit.item(value).as_string()[1:]}")
    table[key] = value
    new = document.as_string()
    return re.sub(r"\r?\n", "\r\n", new) if "\r\n" in text else new
