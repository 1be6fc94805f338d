import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from textmcp.terminal.emulator import Terminal

CASES = sorted((Path(__file__).parent / "corpus").glob("*.bin"))
KEYS = ("lines", "cursor", "alt_screen", "title", "styles")

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)


def check(case, cuts):
    data, expected = case.read_bytes(), json.loads(case.with_suffix(".json").read_text())
    terminal = Terminal(expected["cols"], expected["rows"])
    for start, end in pairwise([0, *cuts, len(data)]):
        terminal.feed(data[start:end])
        if start % 16 == 0:
            terminal.frame()  # This fills the caches that later output must clear.
    frame = terminal.frame().to_dict()
    assert {key: frame[key] for key in KEYS} == {key: expected[key] for key in KEYS}


@each_case
def test_whole(case):
    check(case, [])


@each_case
def test_in_pieces(case):
    """Cut the output at each of its last 3,000 bytes, and at one in 50 of those before."""
    size = case.stat().st_size
    tail = max(size - 3000, 0)
    check(case, [*sorted(random.Random(1).sample(range(tail), tail // 50)), *range(tail, size)])
