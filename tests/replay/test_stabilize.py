import re
from datetime import datetime

import pytest

from tests.support import python, textmcp
from textmcp import Journal
from textmcp.replay.masks import Masks
from textmcp.replay.noise import of_the_moment, variations


def masked_by(findings, text):
    return Masks(tuple(finding.pattern for finding in findings)).apply(text).replace("\ufffc", "_")


@pytest.mark.parametrize(
    ("first", "second", "tomorrow", "expected"),
    [
        ("pid 812, port 80", "pid 815, port 80", "pid 10023, port 80", "pid _, port 80"),
        (
            "Fri Dec 25 15:14:02 UTC 2026 ok",
            "Fri Dec 25 15:14:03 UTC 2026 ok",
            "Sat Jan  2 01:00:00 UTC 2027 ok",
            "_ ok",
        ),
        (
            "at 2026-12-25T10:00:01Z.",
            "at 2026-12-25T10:00:04Z.",
            "at 2027-01-01T23:59:59Z.",
            "at _.",
        ),
        (
            "in /tmp/tmpab_1x/out.txt",
            "in /tmp/tmpzq9y8/out.txt",
            "in /tmp/tmp0/out.txt",
            "in _/out.txt",
        ),
        ("⠋ Loading 3 files", "⠙ Loading 3 files", "⠧ Loading 3 files", "_ Loading 3 files"),
        ("took 950ms, 3 ok", "took 1.2s, 3 ok", "took 4 s, 3 ok", "took _, 3 ok"),
        ("commit 3fa9c01 by me", "commit b7701de by me", "commit 1234567 by me", "commit _ by me"),
        ("4711", "4712", "99", "_"),
        ("[1] 4711", "[1] 4712", "[1] 99", "[1] _"),
    ],
)
def test_a_mask_covers_the_whole_value_and_no_more(first, second, tomorrow, expected):
    findings = list(variations(first, second))
    assert [masked_by(findings, text) for text in (first, second, tomorrow)] == [expected] * 3


def test_today_is_masked_before_it_has_changed():
    now = [datetime(2026, 12, 25, 15, 14)]
    findings = list(
        of_the_moment("today 25 Dec 2026, due 24 Dec 2026; now 15:13, opens 09:00", now)
    )
    later = "today 1 Jan 2027, due 24 Dec 2026; now 08:00, opens 09:00"
    assert masked_by(findings, later) == "today _, due 24 Dec 2026; now _, opens 09:00"


def test_a_mask_leaves_other_values_of_its_shape_alone():
    findings = [
        *of_the_moment("2026-12-25", [datetime(2026, 12, 25)]),
        *variations("1.5 2.5 idle", "7.5 3.5 idle"),
        *variations("in /tmp/tmpab_1x", "in /tmp/tmpzq9y8"),
    ]
    for text in ("Invoice due 2019-03-04", "total 1234 of 99", "in /tmp/shop"):
        assert masked_by(findings, text) == text


def test_stabilize_stores_masks_and_a_real_change_still_fails(record, tmp_path):
    path = record("j", flags=["pid", "date", "clock"])
    run = textmcp("stabilize", path, cwd=tmp_path)
    assert run.returncode == 0, run.stdout
    assert re.search(r"Masked a number \('\d+', '\d+'\): \(\?<=Shop", run.stdout)
    with Journal(path) as journal:
        masks = Masks.stored_in(journal.meta)
    assert masks.apply("today is 2031-01-01, born 1999-01-02") == "today is \ufffc, born 1999-01-02"
    assert textmcp("replay", path, "--live", env={"PLANT": "text"}, cwd=tmp_path).returncode == 1


def test_it_refuses_to_mask_over_half_of_the_grid(launch, tmp_path):
    source = "import os\nfor _ in range(9): print(os.urandom(14).hex())"
    launch(python(source), journal=tmp_path / "a.db", cols=30, rows=10).close()
    before = (tmp_path / "a.db").read_bytes()
    run = textmcp("stabilize", "a.db", cwd=tmp_path)
    assert (run.returncode, (tmp_path / "a.db").read_bytes()) == (2, before)
    assert "over half" in run.stderr
