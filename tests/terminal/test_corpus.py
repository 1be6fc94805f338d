import json
from pathlib import Path

import pytest

from textmcp.terminal.emulator import Terminal

CASES = sorted((Path(__file__).parent / "corpus").glob("*.bin"))
KEYS = ("lines", "cursor", "alt_screen", "title", "styles")


def check(case, chunks):
    expected = json.loads(case.with_suffix(".json").read_text())
    terminal = Terminal(expected["cols"], expected["rows"])
    for chunk in chunks:
        terminal.feed(chunk)
    frame = terminal.frame().to_dict()
    assert {key: frame[key] for key in KEYS} == {key: expected[key] for key in KEYS}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_whole(case):
    check(case, [case.read_bytes()])
