"""Tests how routine motion is told from late answers, over sessions too long to run for real."""

import pytest

from textmcp.settle.late_changes import LateChanges
from textmcp.settle.screen_changes import ScreenChanges
from textmcp.terminal.emulator import Terminal

KEYS = [2.0 * number for number in range(1, 11)]
REPLY_DELAY = 0.3


def late_keys(draws):
    """Play `draws`, pairs of a time and output, among KEYS.

    Return for each key whether a late change was found before it, and if the app then seems slow.
    """
    terminal, late, found, is_idle = Terminal(80, 24), LateChanges(), [], True
    changes = ScreenChanges(terminal.frame(), 0.0)
    events = [*draws, *((at, "key") for at in KEYS), *((at + REPLY_DELAY, "reply") for at in KEYS)]
    for at, event in sorted(events):
        if event == "key":
            late.check(at)
            changes.note_input(at)
            late.note_input()
            found.append((bool(late.take_note()), late.is_slow(changes, at)))
            is_idle = False
        elif event == "reply":
            late.note_idle_reply(changes)
            is_idle = True
        else:
            terminal.feed(event.encode())
            changes.see(terminal.frame(), at, unprompted=is_idle)
    return found


@pytest.mark.parametrize("delay", [0.5, 0.95, 1.5])
def test_an_answer_that_is_always_late_never_becomes_routine(delay):
    answers = [(at + delay, f"\x1b[Hanswer {number}") for number, at in enumerate(KEYS)]
    assert late_keys(answers)[1:] == [(True, True)] * 9


@pytest.mark.parametrize("shape", ["alarm 10:{:02}", "delay {}s", "at 3:1{}"])
def test_a_late_answer_that_looks_like_a_clock_is_known_by_its_delay(shape):
    answers = [(at + 0.6, "\r" + shape.format(n)) for n, at in enumerate(KEYS[:-1], 1)]
    assert late_keys([(0.0, shape.format(0)), *answers])[2:] == [(True, True)] * 8


@pytest.mark.parametrize("period", [0.1, 1.0])
@pytest.mark.parametrize("first", [0.0, 2.35, 2.9])
def test_a_clock_is_never_late(period, first):
    ticks = [(first + n * period, f"\r{10 + n * period:.1f}s") for n in range(1, int(20 / period))]
    assert late_keys([(0.0, "10.0s"), *ticks]) == [(False, False)] * 10


@pytest.mark.parametrize("period", [0.7, 1.3])
def test_a_monitor_that_redraws_by_itself_is_soon_neither_late_nor_slow(period):
    loads = [(n * period, f"\x1b[2J\x1b[{1 + n % 20};1Hload {n}") for n in range(int(22 / period))]
    assert late_keys(loads)[-4:] == [(False, False)] * 4


def test_a_monitor_whose_period_each_key_restarts_is_soon_neither_late_nor_slow():
    times = [at + delay for at in KEYS for delay in (0.5, 1.0, 1.5)]
    loads = [(at, f"\x1b[2J\x1b[{1 + n % 20};1Hload {n}") for n, at in enumerate(times)]
    assert late_keys(loads)[2:] == [(False, False)] * 8


def test_a_slow_start_is_no_motion():
    start = [(1.2, "title"), (1.4, "\r\nmenu"), (1.9, "\r\nready")]
    assert late_keys([*start, (2.6, "\r\nanswer")])[1] == (True, True)


def test_a_late_answer_in_two_parts_and_a_notice_that_expires_are_no_motion():
    parts = [(2.5, "matches"), (2.6, "\r\npreview\r\nsaved"), (3.9, "\r\x1b[K")]
    assert late_keys(parts)[1] == (True, True)


def test_typing_at_a_blinking_cursor_is_an_answer():
    terminal = Terminal(80, 24)
    terminal.feed(b"plum")
    changes = ScreenChanges(terminal.frame(), 0.0)
    for at, output in ((0.5, b"\x1b[7m \x1b[m\b"), (1.0, b" \b")):
        terminal.feed(output)
        changes.see(terminal.frame(), at, unprompted=True)
    changes.note_input(1.1)
    terminal.feed(b"s")
    changes.see(terminal.frame(), 1.2, unprompted=False)
    assert changes.answered_at == 1.2
