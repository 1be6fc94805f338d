import io
import json

import pytest
from PIL import Image

from tests.support import app, bash, python
from textmcp import TextmcpError
from textmcp.terminal.search import Pattern


def showing(text):
    return python(f"import sys; print({text!r}, end='', flush=True); sys.stdin.read()")


def test_the_header(launch):
    reply = launch(
        showing("\x1b]2;Shop\x07Apple\n\x1b[7mPear\x1b[m\nFig"), cols=20, rows=5
    ).read_frame()
    assert reply.text == (
        'title: "Shop"\nsize: 20×5  frame: 1  idle\ncursor: 3,2\nhighlight: [0,1 4×1] "Pear"\n\n'
        "Apple\nPear\nFig"
    )


def test_hidden_text_is_never_shown(launch):
    session = launch(showing("a\x1b[8mquince\x1b[mb\n" * 5), rows=3)
    reply = session.read_frame(scrollback=9, styles=True)
    assert "quince" not in reply.text + session.inspect_tree().text
    assert reply.text.count("a      b") == 5
    assert session.find("quince").text.startswith("No match")


def test_region_and_styles(launch):
    session = launch(showing("\x1b[1;31m世界 ab\n世界 cd\x1b[m ef"))
    head, body, styles = session.read_frame(region=(1, 0, 5, 2), styles=True).text.split("\n\n")
    assert "region: [1,0 5×2]" in head
    assert body == " 界 a\n 界 c"
    assert styles.split("\n")[1:] == ["bold fg=1: 0-1:1-5"]


def test_find_across_a_wrap_and_forms_of_an_accent(launch):
    session = launch(showing("世界 a cafe\u0301 crème"), cols=10)
    assert session.find("café").text == "[7,0 3×1] [0,1 1×1]  世界 a cafe\u0301 crème"
    assert session.find("CRE\u0300M.", regex=True, ignore_case=True).text.startswith("[2,1 5×1]")
    assert "2 more" in session.find(" ", limit=1).text
    session.wait_for("café crème", timeout_ms=0)


@pytest.mark.parametrize("pattern", ["(", "(a|a)*\\1b", "(a{1000}){1000}", "a{999999999}"])
def test_a_bad_or_endless_regex(launch, pattern):
    with pytest.raises(TextmcpError, match="TX109"):
        launch(showing("a" * 90 + "\nb")).find(pattern, regex=True)


def test_wait_for(launch):
    session = launch(bash())
    session.type("echo one two; read; clear; echo three", submit=True)
    session.wait_for(["one two", "read"], regex=r"^one \w+$", quiet_ms=20)
    with pytest.raises(TextmcpError, match=r'(?s)TX105 .* waiting for "one" to go.*size:.*one two'):
        session.wait_for(gone="one", timeout_ms=50)
    session.press("enter", settle_ms=0)
    assert session.wait_for("one", gone=True, idle=True).frame.text == "three\n$"
    session.wait_for("thr.e", regex="true")
    session.type("true", submit=True)
    with pytest.raises(TextmcpError, match="TX105"):
        session.wait_for("three", fresh=True, timeout_ms=50)
    session.type("exit 4", submit=True, settle_ms=0)
    with pytest.raises(TextmcpError, match=r"TX104 The app has ended \(exited 4\)"):
        session.wait_for("never", quiet_ms=10, timeout_ms=600_000)


def test_wait_for_idle_fails_on_a_busy_app(launch):
    session = launch(bash())
    session.type("while :; do :; done", submit=True, settle_ms=0)
    with pytest.raises(TextmcpError, match=r"TX105 .* the app to be idle"):
        session.wait_for(timeout_ms=200)


def test_the_tree_of_any_program_is_inferred(launch):
    session = launch(app("menu"), cols=40, rows=10)
    assert session.inspect_tree().text.split("\n") == [
        "(inferred from the screen: this program does not report components)",
        "Screen [0,0 40×10]",
        '  Box [0,0 40×10] title="Orchard"',
        '    Highlight [4,2 5×1] text="Apple"',
    ]
    tree = json.loads(session.inspect_tree(format="json", max_depth=0).text)
    assert (tree["inferred"], tree["root"]["children"]) == (True, [])
    assert session.find("Medlar").text.startswith('[4,4 6×1]  Box "Orchard"  ')


def test_a_screenshot(launch):
    session = launch(showing("\x1b[48;2;1;2;3m\x1b[2J"))
    image = Image.open(io.BytesIO(session.screenshot(region=(5, 5, 4, 2)).image)).convert("RGB")
    assert image.getpixel((image.width // 2, image.height // 2)) == (1, 2, 3)


def test_only_a_regex_can_take_too_long():
    assert len(Pattern("a").scan("a" * 50_000, timeout=1e-6)) == 50_000
