"""This module lists the escaped and encoded forms in which a program may print a secret."""

import base64
import json
from html.entities import codepoint2name

_IN_SHELL_QUOTES = ("'\\''", "'\"'\"'", "''", "&apos;")


def spellings(char: str) -> tuple[str, ...]:
    """Return `char` and its escaped forms in string literals, JSON, URLs, HTML and shells.

    For `&`, these include `%26` and `&amp;`.
    """
    if char.isascii() and char.isalnum():
        return (char,)
    code = ord(char)
    data = char.encode(errors="replace")
    literals = [
        "\\" + char,
        json.dumps(char)[1:-1],
        ascii(char)[1:-1],
        "".join(f"\\{byte:03o}" for byte in data),
    ]
    others = [f"&#{code};", f"&#{code:03};", f"&{codepoint2name.get(code, f'#{code}')};"]
    for case in "xX":
        literals += [f"\\u{code:04{case}}", f"\\u{{{code:{case}}}}"]
        literals.append("".join(f"\\x{byte:02{case}}" for byte in data))
        percent = "".join(f"%{byte:02{case}}" for byte in data)
        others += [percent, percent.replace("%", "%25"), f"&#x{code:{case}};"]
    others += {" ": ["+"], "'": _IN_SHELL_QUOTES, '"': ['""']}.get(char, ())
    # An error that quotes JSON, or JSON that holds an error, escapes it once more.
    twice = [literal.replace("\\", "\\\\") for literal in literals] + ["\\\\\\" + char]
    return tuple(dict.fromkeys([char, *literals, *twice, *others]))


def in_base64(value: str) -> set[str]:
    """Return the strings to search for to find `value` inside longer base64-encoded data.

    An HTTP Basic credential is such data. Three bytes make four characters, so the result covers
    three alignments, in the standard and the URL-safe alphabet. Characters at either end that also
    depend on the neighbouring bytes are left out.
    """
    data = value.encode(errors="replace")
    results = set()
    for shift in range(3):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            text = encode(bytes(shift) + data).decode()
            results.add(text[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3])
    return results
