import pytest

from tests.support import app
from textmcp import TextmcpError


def reads(reply):
    return "".join(line.ljust(reply.frame.cols) for line in reply.frame.lines[1:]).split()


def test_text_arrives_a_grapheme_at_a_time_and_enter_alone(launch):
    reply = launch(app("reads")).type("ae\u0301\t", submit=True)
    assert reads(reply) == ["b'a'", r"b'e\xcc\x81'", r"b'\t'", r"b'\r'"]


def test_escape_does_not_merge_with_the_next_key(launch):
    session = launch(app("reads"))
    session.press("escape x escape", settle_ms=0)
    assert reads(session.press("y")) == [r"b'\x1b'", "b'x'", r"b'\x1b'", "b'y'"]


@pytest.mark.parametrize(("keys", "code"), [("a b entr", "TX007"), ("a shift+enter", "TX107")])
def test_all_keys_are_checked_before_any_is_sent(launch, keys, code):
    session = launch(app("reads"))
    with pytest.raises(TextmcpError, match=code):
        session.press(keys)
    assert reads(session.read_frame()) == []


def test_input_follows_the_apps_modes(launch):
    session = launch(app("reads", "\x1b[?1h\x1b[?2004h\x1b[?1002;1006h\x1b[>1u"), cols=400)
    session.press(["shift+enter", "ctrl+i"])
    session.paste("a\nb")
    session.scroll(-1, x=1, y=2)
    assert reads(session.click(x=0, y=0, to_x=1, button="right")) == [
        r"b'\x1b[13;2u'",
        r"b'\x1b[105;5u'",
        r"b'\x1b[200~a\rb\x1b[201~'",
        r"b'\x1b[<64;2;3M'",
        r"b'\x1b[<2;1;1M'",
        r"b'\x1b[<34;2;1M'",
        r"b'\x1b[<2;2;1m'",
    ]


def test_click_and_resize_in_curses(launch):
    session = launch(app("menu"))
    assert 'highlight: [4,4 6×1] "Medlar"' in session.click("Medlar").text
    assert "picked nothing, 40 wide" in session.resize(40, 10).text
    with pytest.raises(TextmcpError, match=r"(?s)TX108 'Pear' is not on the screen.*Orchard"):
        session.click("Pear")
    with pytest.raises(TextmcpError, match="TX101 40,0 is off the screen"):
        session.click(x=40, y=0)


@pytest.mark.parametrize(
    "call",
    [
        lambda session: session.press("down*99999999"),
        lambda session: session.type("x" * 10_001),
        lambda session: session.paste("x" * 2_000_001),
        lambda session: session.resize(1001, 20),
        lambda session: session.scroll(10**9),
    ],
)
def test_input_past_a_limit_is_refused(launch, call):
    session = launch(app("reads"))
    with pytest.raises(TextmcpError, match=r"TX101|TX117"):
        call(session)
    assert reads(session.read_frame()) == []
