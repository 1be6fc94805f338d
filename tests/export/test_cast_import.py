import io
import json
import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import require
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.step import Step
from textmcp.export import cast_import, cast_reader
from textmcp.export.cast_import import import_cast
from textmcp.export.cast_reader import Cast, Output
from textmcp.journal.playback import Playback, events_and_steps
from textmcp.journal.reader import Journal

HEADER = '{"version": 2, "width": 20, "height": 4, "env": {"USER": "swordfish"}}\n'
V1 = {"version": 1, "width": 20, "height": 4, "stdout": [[0.1, "café"], [1.05, " 日本"]]}
V2 = HEADER + '[0.1, "o", "caf"]\n[0.15, "o", "é"]\n[1.15, "o", " 日本"]\n'
V3 = (
    '{"version": 3, "term": {"cols": 20, "rows": 4}}\n'
    '[0.1, "o", "caf"]\n[0.05, "o", "é"]\n[1, "o", " 日本"]\n'
)
STEPS = [("launch", 0, ""), ("output", 100, "café"), ("output", 1150, "café 日本")]

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.fixture
def load(tmp_path):
    """Import a cast, check that it verifies, and return its steps and notes."""

    def load(content):
        source = tmp_path / "in.cast"
        source.write_bytes(content if isinstance(content, bytes) else content.encode())
        _, notes = import_cast(source, tmp_path / "out.db")
        with Journal(tmp_path / "out.db") as journal:
            playback = Playback()
            for item in events_and_steps(journal):
                if not isinstance(item, Step):
                    playback.apply(item)
                elif item.frame and playback.complete:
                    assert item.frame == playback.terminal.frame()
            assert "command" not in journal.launch
            return list(journal.steps()), notes

    return load


@pytest.mark.parametrize("cast", [V2, V3], ids=["v2", "v3"])
@pytest.mark.parametrize(
    "vary",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\n \n# a comment\n"),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\n", '\n[0, "z", {"new": 1}]\n', 1),
    ],
    ids=["plain", "crlf", "bom", "blank-and-comment", "no-last-newline", "unknown-event"],
)
def test_there_is_a_step_at_each_pause(load, cast, vary):
    (*steps, end), notes = load(vary(cast))
    assert [(step.tool, step.at, step.frame.text) for step in steps] == STEPS
    assert (end.tool, end.frame, notes) == ("end", steps[-1].frame, [])


@pytest.mark.parametrize("indent", [None, 2])
def test_version_1(load, indent):
    (*steps, _), notes = load("\ufeff" + json.dumps(V1, indent=indent).replace("\n", "\r\n"))
    assert ([(step.tool, step.at, step.frame.text) for step in steps], notes) == (STEPS, [])


@pytest.mark.parametrize("cast", [V2, V3], ids=["v2", "v3"])
def test_a_size_of_zero_is_the_usual_one(load, cast):
    steps, notes = load(cast.replace(": 20", ": 0").replace(": 4", ": 0") + '[2, "r", "0x0"]')
    assert {(step.frame.cols, step.frame.rows) for step in steps} == {(80, 24)}
    assert notes == ["The size is given as 0×0. 80×24 was used."]


@pytest.mark.parametrize("cast", [V2, V3], ids=["v2", "v3"])
def test_a_whole_number_may_have_a_decimal_point(load, cast):
    steps, notes = load(cast.replace(": 20", ": 20.0").replace(": 4", ": 4e0") + '[2, "x", 3.0]')
    assert ({(step.frame.cols, step.frame.rows) for step in steps}, notes) == ({(20, 4)}, [])


THEME = {"fg": "#aabbcc", "bg": "#000000", "palette": ":".join(["#123456"] * 16)}


@pytest.mark.parametrize(
    ("more", "kept", "notes"),
    [
        ({"theme": THEME | {"fg": "#AABBCC"}}, {"palette": THEME}, 0),
        ({"version": 3, "term": {"cols": 9, "rows": 9, "theme": THEME}}, {"palette": THEME}, 0),
        ({"theme": None, "idle_time_limit": None, "title": " "}, {}, 0),
        ({"theme": THEME | {"bg": "red"}, "idle_time_limit": "long"}, {}, 2),
        ({"theme": THEME | {"palette": "#123456"}, "idle_time_limit": -1}, {}, 2),
    ],
)
def test_a_valid_theme_and_idle_limit_are_kept_and_others_noted(more, kept, notes):
    cast = Cast(io.StringIO(json.dumps(json.loads(HEADER) | more)), "in.cast")
    assert (cast.presentation, len(cast.notes)) == (kept, notes)


def test_a_token_in_the_title_is_not_stored(load, tmp_path):
    load(V2.replace('"env"', f'"title": "ghp_{"Zq" * 18}", "env"'))
    assert b"ZqZq" not in (tmp_path / "out.db").read_bytes()


@pytest.mark.parametrize("cut", [3, 5, 18])
def test_a_cut_off_last_line_is_skipped_with_a_note(load, cut):
    steps, notes = load(V2.encode()[:-cut])
    assert steps[-1].frame.text == "café"
    assert notes == ["Line 4, the last, is cut off and was skipped."]


def test_resizes_markers_and_the_exit_status(load):
    steps, _ = load(V3 + '[0.1, "m", "here"]\n[0.1, "r", "30x5"]\n[0.1, "x", "3"]\n')
    mark, resized, end = steps[3:]
    assert (mark.tool, mark.arguments) == ("mark", {"note": "here"})
    assert (resized.frame.cols, resized.frame.rows) == (30, 5)
    assert str(end.status) == "exited 3"


def test_input_the_environment_and_tokens_are_not_stored(load, tmp_path):
    typed = [[2 + i / 2, "o", char] for i, char in enumerate("ghp_" + "Zq" * 18)]
    events = [[2, "i", "swordfish\r"], [2, "o", "\r\n"], *typed]
    steps, notes = load(V2 + "".join(json.dumps(event) + "\n" for event in events))
    stored = (tmp_path / "out.db").read_bytes()
    assert b"swordfish" not in stored and b"ZqZq" not in stored
    assert "✱" * 20 in steps[-1].frame.text and "redacted" in notes[0]


def test_past_the_size_limit_frames_are_kept(load, monkeypatch):
    monkeypatch.setattr(cast_import, "MAX_STREAM_BYTES", 4)
    steps, notes = load(V2)
    assert steps[-1].frame.text == "café 日本" and "dropped" in notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not an asciicast"),
        ('[1, "o", "x"]\n', "not an asciicast"),
        ("hello\n", "line 1: this is not JSON"),
        ('{"version": 4}', "version 4; 1 to 3"),
        (json.dumps(V1 | {"stdout": None}), "a list named stdout"),
        (json.dumps(V1 | {"stdout": [[0, "a"], [1]]}), "entry 2 of stdout: an entry is"),
        (json.dumps(V1, indent=2)[:-9], r"not JSON \(at line 1\d, column"),
        ('{"version": 3, "width": 80, "height": 24}', "no term"),
        ('{"version": 2, "width": -1, "height": 9}', "size is -1×9"),
        ('{"version": 2, "width": 40.5, "height": 9}', "must be two whole numbers"),
        ('{"version": 2, "width": "40", "height": 9}', "without quotes"),
        ('{"version": 2, "width": 40}', "lacks the height"),
        (V2.encode("utf-16"), "line 1: this is not UTF-8"),
        (V2.replace("日本", "").encode("latin-1"), "line 3: this is not UTF-8"),
        (V2.replace('"é"]', '"é'), "line 3: this is not JSON"),
        (HEADER + '[1, "o", "x"],', "line 2: this is not JSON"),
        (HEADER + '[1, "o"]', "line 2: an event is a list"),
        (HEADER + '["1", "o", "x"]', "not a time"),
        (HEADER + '[NaN, "o", "x"]', "not a time"),
        (HEADER + '[-1, "o", "x"]', "not a time"),
        (HEADER + '[1, "o", 5]', "is text, not 5"),
        (HEADER + '[1, "r", "wide"]', "not a size"),
        (HEADER + '[1, "r", "99999x99999"]', "must be 2 to 1000 columns"),
        (HEADER + '[1, "x", "fine"]', "not an exit status"),
        (HEADER + "[" * 5000 + "\n[]", "line 2: .*(nested too deeply|not JSON)"),
        (HEADER + " " * 10_001, "a line may have up to"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_bad_cast_is_refused_and_leaves_nothing(load, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(cast_reader, "MAX_VALUE_BYTES", 10_000)
    with pytest.raises(TextmcpError, match=cause) as caught:
        load(content)
    assert caught.value.code == Code.BAD_FILE
    assert [path.name for path in tmp_path.iterdir()] == ["in.cast"]


def test_a_recording_by_asciinema(load, tmp_path):
    subprocess.run(
        [require("asciinema"), "rec", "-q", "-c", "printf 'one\\ntwo'", tmp_path / "real.cast"],
        env=os.environ | {"ASCIINEMA_CONFIG_HOME": str(tmp_path), "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
        check=True,
    )
    steps, _ = load((tmp_path / "real.cast").read_bytes())
    assert steps[-1].frame.text == "one\ntwo"


def read(text):
    return list(Cast(io.StringIO(text, newline=None), "in.cast"))


@seeded
@given(st.lists(st.tuples(st.integers(0, 1000), st.text())), st.booleans(), st.integers(0, 200))
def test_any_beginning_of_a_cast_gives_a_beginning_of_its_events(events, as_ascii, cut):
    body = "".join(
        json.dumps([gap, "o", text], ensure_ascii=as_ascii) + "\n" for gap, text in events
    )
    header, kept = V3.splitlines(keepends=True)[0], body[: max(len(body) - cut, 0)]
    found = read(header + kept)
    assert len(found) >= kept.count("\n")
    for index, (at, cast_event) in enumerate(found):
        assert at == 1000 * sum(gap for gap, _ in events[: index + 1])
        assert cast_event == Output(events[index][1])


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = SCALARS | st.lists(SCALARS, max_size=4) | st.sampled_from(["80x24", "0", {}])
EVENTS = st.tuples(st.floats(0, 9) | VALUES, st.sampled_from("oimrx") | VALUES, VALUES)


@seeded
@given(st.lists((EVENTS | VALUES).map(json.dumps) | st.text(), max_size=4), st.booleans())
def test_any_text_is_read_or_refused_in_one_line(lines, has_header):
    try:
        times = [at for at, _ in read(HEADER * has_header + "\n".join(lines))]
    except TextmcpError as error:
        assert error.code == Code.BAD_FILE and "\n" not in error.message
    else:
        assert times == sorted(times)
