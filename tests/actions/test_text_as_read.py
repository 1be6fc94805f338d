"""Text matches as a person reads it, in `wait_for`, `find` and `click`."""

import sys

import pytest

from tests.support import python
from textmcp import TextmcpError
from textmcp.terminal.sought_text import SoughtText

SCREEN = [
    "Save\xa0file at 3:04\u202fPM",
    "Hello, \u2068Robin\u2069! ⚠\ufe0f e\u2011mail",
    "\u2068Ann\u2069 \u200bleft\u3000early",
    "Name: ",
]
# It prints the column and row of each click.
CLICKABLE = f"""
import os, tty
tty.setcbreak(0)
print("\\x1b[?1000h\\x1b[?1006h" + "\\n".join({SCREEN!r}), flush=True)
while True:
    _, x, y = os.read(0, 99).decode().lower().split("m")[0].split(";")
    print(f"\\x1b[6Hclicked {{int(x) - 1}},{{int(y) - 1}}", flush=True)
"""
PLACES = {
    "Save file": "[0,0 9×1]",
    "3:04 PM": "[13,0 7×1]",
    "file\xa0at": "[5,0 7×1]",
    "Hello, Robin!": "[0,1 13×1]",
    "Robin": "[7,1 5×1]",
    "⚠ e-mail": "[14,1 9×1]",
    "Ann left": "[0,2 8×1]",
    "left early": "[4,2 11×1]",
    "Name: ": "[0,3 5×1]",
}


def test_every_tool_finds_what_a_person_reads(launch):
    session = launch(python(CLICKABLE))
    session.wait_for(list(PLACES))
    for text, place in PLACES.items():
        assert session.find(text).text.startswith(place), text
        with pytest.raises(TextmcpError, match="TX105"):
            session.wait_for(gone=text, timeout_ms=0)
    assert "clicked 16,0" in session.click("3:04 PM").frame.text


def test_pythons_prompt_is_found_with_its_space(launch):
    session = launch([sys.executable, "-q"])
    session.wait_for(">>> ")
    session.wait_for(regex=r"^>>> $")


@pytest.mark.parametrize(
    ("sought", "is_regex", "text", "found"),
    [
        ("a \nb", False, "a\nb", ["a\nb"]),
        ("Name:   ", False, "Name:\nAge:", ["Name:"]),
        ("Name: ", False, "Name:x", []),
        ("a b", False, "a\nb", []),
        ("a  b", False, "a\xa0b", []),
        ("\u2068", False, "a\u2068b", ["\u2068"]),
        ("Errors: [^0]", True, "Errors:\nAge: 3", []),
        (r"Name: \s*\w+", True, "Name:\nAge: 3", []),
        ("Status: (?!failed)", True, "Status:", []),
        (r"\$ $|> ", True, "$\n>", ["$", ">"]),
        ("Name: .+", True, "Name:\nAge: 3", []),
        (r"\d+:\d\d [AP]M", True, "3:04\u202fPM 4:05 AM", ["3:04\u202fPM", "4:05 AM"]),
        (r"Hello, \w+!", True, "Hello, \u2068Robin\u2069!", ["Hello, \u2068Robin\u2069!"]),
        (r"a\xa0b", True, "a b a\xa0b", ["a\xa0b"]),
        (r"a\N{NO-BREAK SPACE}b", True, "a\xa0b", ["a\xa0b"]),
        ("[\u2800-\u28ff]", True, "no spinner", []),
        ("a[ ]b|[^ ]c", True, "a\xa0b $c", ["a\xa0b", "$c"]),
        ("⚠\ufe0f? now", True, "not now", []),
        ("(?x) a b", True, "ab", ["ab"]),
    ],
)
def test_matches(sought, is_regex, text, found):
    matches = SoughtText(sought, regex=is_regex).scan(text)
    assert [text[match.start : match.end] for match in matches] == found
