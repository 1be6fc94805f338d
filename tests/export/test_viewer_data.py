"""Tests the data that the page of a session is given."""

import json
from itertools import accumulate
from operator import add

import pytest

from tests.export.journals import Script, frame_of, make_like_first_release
from tests.support import eventually, python, require
from textmcp import Session
from textmcp.core.step import QUIET_CRASH, Status
from textmcp.export import lazy_playback
from textmcp.export.cast_import import import_cast
from textmcp.export.markdown import to_markdown
from textmcp.export.viewer_data import session_data
from textmcp.journal import playback
from textmcp.journal.events import Kind
from textmcp.journal.reader import Journal
from textmcp.terminal.emulator import Terminal


def data_of(path):
    with Journal(path) as journal:
        return session_data(journal, None, lambda: None)


def texts(data, row_ids):
    return ["".join(data["rows"][row][0]) for row in row_ids]


def screens(data):
    frames = list(
        accumulate((rows for _, rows, *_ in data["frames"]), lambda *two: [*map(add, *two)])
    )
    shown = (frames[snapshot.frame] for snapshot in data["snapshots"] if snapshot.frame is not None)
    return list(dict.fromkeys("\n".join(texts(data, rows)).strip() for rows in shown))


def imported(tmp_path, *events):
    header = {"version": 3, "term": {"cols": 40, "rows": 4}}
    (tmp_path / "a.cast").write_text("\n".join(map(json.dumps, [header, *events])))
    import_cast(tmp_path / "a.cast", tmp_path / "a.db")
    return data_of(tmp_path / "a.db")


def test_steady_output_keeps_each_screen_and_line(tmp_path):
    data = imported(tmp_path, *([0.1, "o", f"\r\n{number}"] for number in range(100)))
    assert [screen.split()[-1] for screen in screens(data)[1:]] == list(map(str, range(100)))
    assert texts(data, data["scrollback"]) == ["", *map(str, range(96))]
    assert (len(data["steps"]), data["crash"]) == (3, None)


@pytest.mark.parametrize(
    ("output", "status", "crash"),
    [
        ("loading", 139, ("exited 139 (SIGSEGV)", "")),
        ("panic: no map\r\n" + "main.f()\r\n" * 9, 2, ("exited 2", "panic: no map")),
        ("OSError: " + "x" * 50, 1, ("exited 1", "OSError: " + "x" * 50)),
        ("KeyboardInterrupt", 130, None),
        ("Error: handled", 0, None),
    ],
)
def test_a_casts_crash(tmp_path, output, status, crash):
    earlier = [0, "o", "Error: long ago\r\n"]
    found = imported(tmp_path, earlier, [1, "o", output], [1, "x", str(status)])["crash"]
    assert (found and (found["ending"], found["cause"])) == crash


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (lambda: python("class Gone(Exception): pass\nraise Gone('pears')"), "Gone: pears"),
        (lambda: [require("node"), "-e", "throw new RangeError('pears')"], "RangeError: pears"),
    ],
    ids=["python", "node"],
)
def test_a_real_crash_that_is_taller_than_the_screen(tmp_path, command, cause):
    with Session.launch(command(), root=tmp_path, cols=30, rows=3, journal=tmp_path / "a.db"):
        pass
    data = data_of(tmp_path / "a.db")
    assert data["crash"]["cause"] == cause
    summary, traceback = data["steps"][data["crash"]["position"]]["errors"]
    assert summary == f"The app crashed: exited 1. {cause}"
    assert traceback.startswith(("Traceback", "[eval]:1")) and cause in traceback


def test_a_traceback_keeps_the_lines_that_an_earlier_one_had(tmp_path):
    program = "import traceback\ndef pay(): raise KeyError(7)\n"
    program += "try: pay()\nexcept KeyError: traceback.print_exc()\ninput()\npay()"
    with Session.launch(python(program), root=tmp_path, journal=tmp_path / "a.db") as app:
        app.press("enter")
        app.wait_for(exit=True)
    data = data_of(tmp_path / "a.db")
    report = data["steps"][data["crash"]["position"]]["errors"][-1]
    assert report.startswith("Traceback") and report.endswith("in pay\nKeyError: 7")


@pytest.mark.parametrize("next_call", ["read_frame", "logs", "reload"])
def test_a_crash_between_two_calls_belongs_after_the_first(tmp_path, next_call):
    program = "import os, time\ninput()\nwhile not os.path.exists('go'): time.sleep(0.01)\n"
    command = python(program + "raise KeyError(7)")
    with Session.launch(command, root=tmp_path, journal=tmp_path / "a.db") as app:
        app.press("enter", settle_ms=100)
        (tmp_path / "go").touch()
        eventually(lambda: has_exited(tmp_path / "a.db"))
        getattr(app, next_call)()
    data = data_of(tmp_path / "a.db")
    assert (data["crash"]["position"], data["crash"]["cause"]) == (1, "KeyError: 7")
    assert data["steps"][1]["errors"][0] == "The app crashed after this step: exited 1. KeyError: 7"
    assert not any("errors" in step for step in data["steps"][2:])
    with Journal(tmp_path / "a.db") as journal:
        report = to_markdown(journal)
    assert "After step 1, the app crashed:\n\n```text\nexited 1: KeyError: 7\nTraceback" in report
    assert "At step" not in report


def has_exited(path):
    with Journal(path) as journal:
        return any(journal.events(kinds=[Kind.EXIT]))


def test_a_quiet_crash_has_its_logged_traceback(tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.step("launch", status=QUIET_CRASH, new_errors=("KeyError: 1\n  at pay",))
    assert data_of(script.path)["steps"][0]["errors"] == [
        "The app crashed: exited 0. KeyError: 1",
        "KeyError: 1\n  at pay",
    ]


def test_a_crash_and_the_scrollback_outlast_a_reload(tmp_path):
    with Script(tmp_path / "a.db", rows=3) as script:
        script.step("launch", "a\r\nb\r\nc\r\nd", status=Status("killed", "SIGABRT"))
        script.start(40, 3)
        script.step("reload", "e\r\nf\r\ng\r\nh")
    data = data_of(script.path)
    assert (texts(data, data["scrollback"]), data["crash"]["position"]) == (["a", "e"], 0)


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize(
    ("outputs", "drawn_steps"),
    [
        (["\r\n\x1b[31me\x1b[m", "!", "\r\nf\r\ng"], 0),
        (["\r\ne", "\r\n1\r\n2\r\n3\r\n4\r\n5", "\r\nf"], 2),
        (["\r\ne", "\x1b[Hchanged\x1b[4H\r\nf", "\r\ng"], 2),
        (["\x1b[?1049h", "\r\n" * 9, "\x1b[?1049l\r\ne\x1b[?1049h", "x"], 3),
    ],
)
def test_output_is_drawn_only_for_rows_that_no_frame_has(
    tmp_path, monkeypatch, outputs, drawn_steps, is_old
):
    launch = "a\r\nb\r\nc\r\nd"
    with Script(tmp_path / "a.db", rows=4) as script:
        for output in (launch, *outputs):
            script.step("press", output)
    if is_old:
        make_like_first_release(script.path)
    fed, feed = [], Terminal.feed
    monkeypatch.setattr(Terminal, "feed", lambda self, data: fed.append(data) or feed(self, data))
    data = data_of(script.path)
    assert texts(data, data["scrollback"]) == [row.text for row in script.terminal.scrollback(99)]
    assert is_old or b"".join(fed).decode() == "".join([launch, *outputs[:drawn_steps]])


def test_the_scrollback_keeps_a_flood_that_the_app_then_cleared(tmp_path):
    lines = list(map(str, range(12_000)))
    data = imported(tmp_path, [0, "o", "\r\n".join(lines) + "\x1b[H\x1b[2J\x1b[3J"])
    assert texts(data, data["scrollback"]) == lines[:-4]


def test_scrollback_that_is_left_out_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(lazy_playback, "MAX_ROWS", 2)
    monkeypatch.setattr(lazy_playback, "LAST_FEW", 1)
    data = imported(tmp_path, [0, "o", "\r\n".join("abcdefghi")], [1, "o", "\r\nj\r\nk\r\nl"])
    kept = ["[rows left out: 3]", "d", "e", "[rows left out: 2]", "h"]
    assert texts(data, data["scrollback"]) == kept


def test_output_that_takes_too_long_to_draw_leaves_the_stored_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(playback, "FREE_SECONDS", -100)
    with Script(tmp_path / "a.db") as script:
        script.output("passing")
        script.now += 100
        script.step("launch", "\r", frame=frame_of("stored"), logs=[("info", "kept")])
    data = data_of(script.path)
    assert (screens(data), data["logs"][0][-1]) == (["stored"], "kept")
    assert data["notice"].startswith("From step 0 on, only each step's last screen")


def test_a_wrapped_row_keeps_its_spaces_but_not_the_gap_of_a_wide_character(tmp_path):
    with Script(tmp_path / "a.db", cols=10) as script:
        script.step("launch", "12345678  123456789日本")
    data = data_of(script.path)
    assert texts(data, data["frames"][0][1][:3]) == ["12345678  ", "123456789", "日本"]
