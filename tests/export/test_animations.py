"""Tests the forms that move: the timeline of snapshots, the GIF and the asciicast."""

import io
import json
import os
import subprocess
from itertools import pairwise

from PIL import Image, ImageChops, ImageSequence

from tests.export.journals import Script, frame_of, shop
from tests.support import require
from textmcp.export.cast_import import import_cast
from textmcp.export.formats import export
from textmcp.export.timeline import SHORTEST_STEP_MS, paced, snapshots
from textmcp.journal.events import Kind
from textmcp.journal.reader import Journal
from textmcp.render.png import frame_to_png
from textmcp.terminal.emulator import Terminal


def exported(path, ending):
    with Journal(path) as journal:
        export(journal, path.with_suffix(ending))
    return path.with_suffix(ending)


def snapshots_of(path, **options):
    with Journal(path) as journal:
        return list(snapshots(journal, **options))


def texts(timeline):
    return list(dict.fromkeys(snapshot.frame.text for snapshot in timeline if snapshot.frame))


def test_the_timeline_has_what_was_drawn_between_steps_but_no_half_redraw(tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.step("launch", "0%")
        script.output("\r\x1b[K", after=1000)
        script.output("50%")
        script.step("mark")
        script.output("\rdone", after=100)
    timeline = snapshots_of(script.path)
    assert texts(timeline) == ["0%", "50%", "done"]
    assert all(a.at <= b.at for a, b in pairwise(timeline))


def test_past_dropped_output_only_stored_frames_are_shown(tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.event(Kind.DROPPED, {"bytes": 9})
        script.output("wrong", after=100)
        script.step("launch", frame=frame_of("stored"))
    assert texts(snapshots_of(script.path)) == ["stored"]


def test_the_timeline_can_begin_after_a_step(tmp_path):
    timeline = snapshots_of(shop(tmp_path / "a.db"), after_step=3)
    assert [snapshot.step.number for snapshot in timeline if snapshot.step] == [4, 5]
    assert "out of stock" in timeline[0].frame.text


def test_pacing_cuts_long_pauses_and_draws_out_hurried_steps(tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.step("launch")
        script.step("press", after=3_600_000)
        script.step("press", after=0)
    times = [snapshot.at for snapshot in paced(snapshots_of(script.path), 1500) if snapshot.step]
    assert [b - a for a, b in pairwise(times)] == [1500, SHORTEST_STEP_MS]


def test_the_gif_shows_each_screen_as_the_png_does(tmp_path):
    path = shop(tmp_path / "a.db")
    with Journal(path) as journal:
        frames = [step.frame for step in journal.steps() if step.frame and step.frame.text]
    with Image.open(exported(path, ".gif")) as gif:
        assert gif.info["loop"] == 0
        for image, frame in zip(ImageSequence.Iterator(gif), frames, strict=True):
            png = Image.open(io.BytesIO(frame_to_png(frame)))
            error = ImageChops.difference(image.convert("RGB"), png)
            assert max(high for _, high in error.getextrema()) < 16
            assert image.info["duration"] >= SHORTEST_STEP_MS


def test_the_gif_is_as_large_as_the_largest_screen(tmp_path):
    with Script(tmp_path / "a.db", cols=20, rows=6) as script:
        script.step("launch", "a")
        script.resize(30, 4)
        script.step("resize")
    with Image.open(exported(script.path, ".gif")) as gif:
        assert (gif.size, gif.n_frames) == ((30 * 9, 6 * 18), 2)


def test_a_cast_imports_to_the_same_screens(tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.step("launch", "\x1b[1;35m日本\x1b[m \u2028 e\u0301")
        script.step("mark", arguments={"note": "here"})
        script.now += 500
        script.resize(30, 4)
        script.step("resize", "\r\nsmaller", after=0)
    import_cast(exported(script.path, ".cast"), tmp_path / "b.db")
    with Journal(script.path) as first, Journal(tmp_path / "b.db") as second:
        assert [step.frame for step in second.steps()][1:-1] == [s.frame for s in first.steps()]
        assert second.step(2).arguments == {"note": "here"}


def test_a_casts_title_theme_and_idle_limit_reach_every_export(tmp_path):
    ansi = ":".join(f"#0000a{index}" for index in range(8))
    theme = {"fg": "#112233", "bg": "#fdf6e3", "palette": ansi}
    header = {"version": 2, "width": 20, "height": 4, "title": "Demo", "theme": theme}
    header |= {"idle_time_limit": 0.5, "timestamp": 1_800_000_000}
    lines = [header, [0, "o", "\x1b[41m \x1b[102m \x1b[mplain"], [9, "o", "!"]]
    (tmp_path / "in.cast").write_text("\n".join(map(json.dumps, lines)))
    import_cast(tmp_path / "in.cast", path := tmp_path / "a.db")

    assert json.loads(exported(path, ".cast").read_text().splitlines()[0]) == header
    for ending in (".svg", ".html"):
        text = exported(path, ending).read_text()
        assert all(colour in text for colour in ("#112233", "#fdf6e3", "#0000a1", "#0000a2"))
    with Image.open(exported(path, ".png")) as png:
        assert [png.getpixel((x, 1)) for x in (1, 10, 170)] == [
            (0, 0, 0xA1),
            (0, 0, 0xA2),
            (0xFD, 0xF6, 0xE3),
        ]
    with Image.open(exported(path, ".gif")) as gif:
        assert (gif.convert("RGB").getpixel((1, 1)), gif.info["duration"]) == ((0, 0, 0xA1), 500)


def test_asciinema_plays_a_cast_and_it_neither_asks_nor_sets_anything(tmp_path):
    with Script(tmp_path / "a.db") as script:
        script.step("launch", "\x1b]52;c;ZXZpbA==\x07\x1b[6n\x1b[c\x1b[?1000h\x1b]0;title\x07safe")
        script.step("mark", arguments={"note": "\x1b[6n"})
        script.resize(30, 4)
        script.step("press", "\r\n\x1b[32m日本\x1b[8mswordfish")
    cast = exported(script.path, ".cast")
    assert json.loads(cast.read_text().splitlines()[0])["version"] == 2
    played = subprocess.run(
        [require("asciinema"), "play", "--speed", "100", cast],
        env=os.environ | {"ASCIINEMA_CONFIG_HOME": str(tmp_path), "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,  # It must not read keys from the terminal of the tests.
        check=True,
    ).stdout
    terminal = Terminal(40, 6)
    assert terminal.feed(played) == b""
    assert terminal.frame().text == "safe\n日本"
    assert not any(part in played for part in (b"\x1b]", b"1000h", b"swordfish"))
