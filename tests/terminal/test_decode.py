from contextlib import suppress
from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from textmcp.core.errors import TextmcpError
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.input.decoder import (
    MAX_PENDING,
    FocusInput,
    InputDecoder,
    KeyInput,
    PasteInput,
    ReplyInput,
    UnknownInput,
)
from textmcp.terminal.input.key_encoding import FOCUS_KEYS, NAMED_KEYS, Key, Modifier, encode_key
from textmcp.terminal.input.key_names import PASTE_START, encode_paste
from textmcp.terminal.input.modes import InputModes, MouseEncoding, MouseTracking
from textmcp.terminal.input.mouse import BUTTONS, encode_click, encode_wheel

quick = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def decode(data, modes=None, size=1):
    decoder = InputDecoder(modes)
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    events = [event for chunk in chunks for event in decoder.feed(chunk)]
    return events + decoder.flush()


def test_keys():
    events = decode("aé\r\x7f\x03\x08\x1f\x1bx\x1bOA\x1b[1;5C\x1b[1~\x1b\x1b[A\x1b".encode())
    assert " ".join(str(event.key) for event in events) == (
        "a é enter backspace ctrl+c ctrl+h ctrl+_ alt+x up ctrl+right home escape up escape"
    )


def test_escape_waits_for_a_flush():
    decoder = InputDecoder()
    assert decoder.feed(b"\x1b") == [] and decoder.pending
    assert decoder.flush() == [KeyInput(b"\x1b", Key("escape"))] and not decoder.pending


def test_kitty_keys_follow_the_keyboard_layout():
    events = decode(b"\x1b[55:47;2u\x1b[97;65;65u\x1b[97;133u\x1b[97;1:3u")
    assert [(str(event.key), event.released) for event in events] == [
        ("/", False),
        ("A", False),
        ("ctrl+a", False),
        ("a", True),
    ]
    assert decode(b"\x1b[57441;2u") == [UnknownInput(b"\x1b[57441;2u")]  # This is shift alone.


@pytest.mark.parametrize(
    "modes",
    [
        InputModes(),
        InputModes(application_cursor=True, application_keypad=True),
        *(InputModes(modify_other_keys=level) for level in (1, 2)),
        *(InputModes(kitty_flags=flags) for flags in (1, 3, 5, 8, 31)),
    ],
)
def test_a_decoded_key_is_sent_as_it_came(modes):
    names = [name for name in (*NAMED_KEYS, *"aAiOP1![]_/é世") if name not in FOCUS_KEYS]
    for name, bits in product(names, range(16)):
        key = Key.of(name, Modifier(bits))
        with suppress(TextmcpError):
            data = encode_key(key, modes)
            if data.startswith(b"\x1b[") and data.endswith(b"R"):
                continue  # A modified F3 is also a cursor report.
            (event,) = (event for event in decode(data, size=99) if not event.released)
            if not name.startswith("kp"):  # The keypad may send plain digits.
                assert encode_key(event.key, modes) == data
                assert event.key == key or not modes.kitty_flags


def test_replies_are_not_keys():
    queries = "[c [>c [=c [>q [5n [6n [?6n [?1$p [4$p [?u [?4m [18t [?996n ]11;?\a P$qm P+q436f"
    terminal = Terminal()
    replies = [terminal.feed(f"\x1b{query}\x1b\\".encode()) for query in queries.split()]
    replies += [b"\x1b[1;2R", b"\x1b_Gi=1;OK\x1b\\", b"\x1b]52;c;bHM=\x1b\\", b"\x1b[48;1;2;3;4t"]
    assert decode(b"".join(replies)) == [ReplyInput(reply) for reply in replies]


def test_focus():
    assert decode(b"\x1b[I\x1b[O") == [FocusInput(b"\x1b[I", True), FocusInput(b"\x1b[O", False)]


@quick
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"], include_characters="\n\t")))
def test_paste(text):
    data = encode_paste(text, InputModes(bracketed_paste=True))
    assert decode(data) == [PasteInput(data, text)]


def test_a_flush_gives_out_a_paste_so_far():
    decoder = InputDecoder()
    assert decoder.feed(b"\x1b[200~a\x1b[20") == []
    assert decoder.flush() == [PasteInput(b"\x1b[200~a", "a", complete=False)]
    assert decoder.feed(b"1~b") == [PasteInput(b"\x1b[201~", ""), KeyInput(b"b", Key("b"))]


def test_a_long_paste_comes_in_parts():
    text = "世" * MAX_PENDING
    events = decode(encode_paste(text, InputModes(bracketed_paste=True)), size=65_536)
    assert len(events) > 1 and "".join(event.text for event in events) == text


@quick
@given(
    st.sampled_from(MouseEncoding),
    st.sampled_from(BUTTONS),
    st.tuples(st.integers(0, 222), st.integers(0, 222)),
)
def test_mouse(encoding, button, cell):
    modes = InputModes(mouse_tracking=MouseTracking.BUTTONS, mouse_encoding=encoding)
    data = encode_click(modes, *cell, button) + encode_wheel(modes, *cell, 1, -1)
    press, release, down, left = events = decode(b"".join(data), modes)
    assert {(event.x, event.y) for event in events} == {cell}
    assert (press.action, press.button, release.action) == ("press", button, "release")
    assert (down.action, down.rows, left.cols) == ("wheel", 1, -1)


@quick
@given(
    st.lists(
        st.sampled_from([bytes([byte]) for byte in b"\x1b\x1b\x1b[[]OPM<1;:u~\a\\"]) | st.binary()
    )
)
def test_any_bytes_in_any_chunking(parts):
    data = b"".join(parts)
    assume(PASTE_START not in data)
    events = decode(data)
    assert b"".join(event.raw for event in events) == data
    assert events == decode(data, size=len(data) + 1)
