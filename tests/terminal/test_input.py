from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textmcp.core.errors import Code, TextmcpError
from textmcp.terminal.input.key_encoding import NAMED_KEYS, Key, Modifier, encode_key
from textmcp.terminal.input.key_names import MAX_KEYS, encode_paste, keys_for_text, parse_keys
from textmcp.terminal.input.modes import InputModes, MouseEncoding, MouseTracking
from textmcp.terminal.input.mouse import encode_click, encode_drag, encode_wheel

quick = settings(derandomize=True, deadline=None, database=None, max_examples=200)

LEGACY = InputModes()


def names(keys):
    return " ".join(map(str, keys))


def refusal(code, function, *arguments):
    with pytest.raises(TextmcpError) as caught:
        function(*arguments)
    assert caught.value.code == code
    return caught.value.message


@pytest.mark.parametrize(
    ("keys", "canonical"),
    [
        ("down*2  Enter", "down down enter"),
        (["g g", "G", " "], "g g G space"),
        ("+ * ctrl++ **2 +*2 - _", "+ * ctrl++ * * + + - _"),
        ("Esc Return PgUp Page_Down ArrowDown", "escape enter pageup pagedown down"),
        ("Shift+Ctrl+Option+F2 cmd+k meta+x", "ctrl+alt+shift+f2 super+k alt+x"),
        ("shift+g shift+1 alt+G Ctrl+C ctrl+shift+A", "G ! alt+G ctrl+c ctrl+shift+a"),
        ("backtab plus é 👩‍🌾", "shift+tab + é 👩‍🌾"),
    ],
)
def test_parse(keys, canonical):
    assert names(parse_keys(keys)) == canonical


@pytest.mark.parametrize(
    ("word", "suggestion"),
    [
        ("entr", "enter"),
        ("C-x", "ctrl+x"),
        ("^C", "ctrl+c"),
        ("crtl+k", "ctrl+k"),
        ("<CR>", "enter"),
    ],
)
def test_an_unknown_key_gets_a_suggestion(word, suggestion):
    message = refusal(Code.UNKNOWN_KEY, parse_keys, word)
    assert f"Did you mean '{suggestion}'?" in message and "use type" in message


def test_limits():
    assert len(parse_keys(f"a*{MAX_KEYS}")) == MAX_KEYS
    for keys in (f"a a*{MAX_KEYS}", "a*" + "9" * 5000, "a " * 1_000_000):
        refusal(Code.OVER_LIMIT, parse_keys, keys)
    refusal(Code.BAD_ARGUMENT, parse_keys, "a*0")
    assert len(refusal(Code.UNKNOWN_KEY, parse_keys, "x" * 1_000_000)) < 300


def test_every_name_parses_back():
    for name, bits in product([*NAMED_KEYS, *"aA1!+*-éÉßİ世"], range(16)):
        key = Key.of(name, Modifier(bits))
        assert parse_keys(str(key)) == [key]


@quick
@given(st.lists(st.sampled_from(["ctrl", "shift", "up", *"+*-3 "]) | st.text(max_size=2)))
def test_any_text_parses_or_is_refused(parts):
    try:
        keys = parse_keys("".join(parts))
    except TextmcpError:
        return
    assert parse_keys(names(keys)) == keys


ENCODINGS = [
    (LEGACY, "a G space enter tab backspace escape", "aG \r\t\x7f^"),
    (LEGACY, "ctrl+c ctrl+space ctrl+] alt+x ctrl+alt+a alt+enter", "\x03\x00\x1d^x^\x01^\r"),
    (LEGACY, "up home f1 f5 delete shift+tab kp1", "^[A^[H^OP^[15~^[3~^[Z1"),
    (LEGACY, "ctrl+left shift+f1 alt+pageup f13", "^[1;5D^[1;2P^[5;3~^[1;2P"),
    (InputModes(application_cursor=True), "up end shift+up", "^OA^OF^[1;2A"),
    (InputModes(application_keypad=True), "kp1 kpenter 1", "^Oq^OM1"),
    (InputModes(newline=True, backarrow_sends_backspace=True), "enter backspace", "\r\n\b"),
    (InputModes(modify_other_keys=1), "ctrl+a ctrl+1", "\x01^[27;5;49~"),
    (InputModes(modify_other_keys=2), "A ctrl+i shift+enter", "A^[27;5;105~^[27;2;13~"),
    (InputModes(modify_other_keys=2), "ctrl+shift+a shift+tab enter", "^[27;6;65~^[Z\r"),
    (InputModes(kitty_flags=1), "a A enter escape ctrl+i", "aA\r^[27u^[105;5u"),
    (InputModes(kitty_flags=1), "shift+enter alt+G super+k", "^[13;2u^[103;4u^[107;9u"),
    (InputModes(kitty_flags=1, application_cursor=True), "up f1 f3", "^[A^[P^[13~"),
    (InputModes(kitty_flags=3), "a up enter", "a^[97;1:3u^[A^[1;1:3A\r"),
    (InputModes(kitty_flags=5), "ctrl+!", "^[49:33;6u"),
    (InputModes(kitty_flags=8), "a A enter", "^[97u^[97;2u^[13u"),
    (InputModes(kitty_flags=25), "a A space ctrl+a", "^[97;;97u^[97;2;65u^[32;;32u^[97;5u"),
    (InputModes(focus_events=True), "blur focus", "^[O^[I"),
]


@pytest.mark.parametrize(("modes", "keys", "sent"), ENCODINGS)
def test_encode(modes, keys, sent):
    data = b"".join(encode_key(key, modes) for key in parse_keys(keys))
    assert data.decode().replace("\x1b", "^") == sent


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("shift+enter", "Press enter instead"),
        ("ctrl+i", "Press tab instead"),
        ("ctrl+1", "Press 1 instead"),
        ("ctrl+shift+a", "Press ctrl+a instead"),
        ("cmd+k", "Press k instead"),
        ("focus", "did not ask"),
    ],
)
def test_unsendable(key, advice):
    assert advice in refusal(Code.UNSENDABLE, encode_key, *parse_keys(key), LEGACY)


def test_text_is_typed_by_grapheme():
    keys = keys_for_text("A e\u0301👩‍🌾\t\r\n\n\r")
    assert names(keys) == "A space e\u0301 👩‍🌾 tab enter enter enter"
    assert "`press`" in refusal(Code.BAD_ARGUMENT, keys_for_text, "a\x1b")
    refusal(Code.BAD_ARGUMENT, keys_for_text, "\ud800")


@quick
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])))
def test_typed_text_arrives_unchanged(text):
    keys = keys_for_text(text)
    for modes in (LEGACY, InputModes(modify_other_keys=2), InputModes(kitty_flags=1)):
        assert b"".join(encode_key(key, modes) for key in keys) == text.encode()


def test_paste():
    assert encode_paste("a\r\nb\n\tc", LEGACY) == b"a\rb\r\tc"
    pasted = encode_paste("a\x1b[201~\x9b\x03b", InputModes(bracketed_paste=True))
    assert pasted == b"\x1b[200~a[201~b\x1b[201~"


def mouse(tracking=1000, encoding=1006):
    return InputModes(
        mouse_tracking=MouseTracking(tracking), mouse_encoding=MouseEncoding(encoding)
    )


@pytest.mark.parametrize(
    ("modes", "events"),
    [
        (mouse(), [b"\x1b[<2;101;2M", b"\x1b[<2;101;2m"]),
        (mouse(encoding=0), [b'\x1b[M"\x85"', b'\x1b[M#\x85"']),
        (mouse(encoding=1005), [b'\x1b[M"\xc2\x85"', b'\x1b[M#\xc2\x85"']),
        (mouse(encoding=1015), [b"\x1b[34;101;2M", b"\x1b[35;101;2M"]),
        (mouse(encoding=1016), [b"\x1b[<2;805;25M", b"\x1b[<2;805;25m"]),
        (mouse(tracking=9), [b"\x1b[<2;101;2M"]),
    ],
)
def test_click(modes, events):
    assert encode_click(modes, 100, 1, "right") == events


def test_drag_reports_motion_only_if_asked():
    press, release = b"\x1b[<0;1;1M", b"\x1b[<0;3;1m"
    moves = [b"\x1b[<32;2;1M", b"\x1b[<32;3;1M"]
    assert encode_drag(mouse(), 0, 0, 2, 0, "left") == [press, release]
    assert encode_drag(mouse(1002), 0, 0, 2, 0, "left") == [press, *moves, release]


def test_wheel():
    assert encode_wheel(mouse(), 0, 0, 2, -1) == [b"\x1b[<65;1;1M"] * 2 + [b"\x1b[<66;1;1M"]
    pager = InputModes(alt_screen=True, application_cursor=True)
    assert encode_wheel(pager, 0, 0, -2, 0) == [b"\x1bOA"] * 2
    assert "scrollback" in refusal(Code.UNSENDABLE, encode_wheel, LEGACY, 0, 0, 1, 0)


def test_unsendable_mouse():
    refusal(Code.UNSENDABLE, encode_click, LEGACY, 0, 0, "left")
    refusal(Code.UNSENDABLE, encode_click, mouse(encoding=0), 223, 0, "left")
    refusal(Code.UNSENDABLE, encode_drag, mouse(tracking=9), 0, 0, 1, 1, "left")
