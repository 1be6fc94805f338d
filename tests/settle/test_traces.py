"""Tries the rules of settling on what was seen of real programs.

record_traces.py made the traces, and scenarios.py says what is true of each.
"""

import lzma
import os
import subprocess
from itertools import groupby

import pytest

from tests.settle.scenarios import SCENARIOS, TRACES
from tests.support import app, python
from textmcp.host.process_probe import ThreadState, Wait
from textmcp.host.psutil_probe import CpuMeter
from textmcp.settle.evidence import Observation, Speaker, Statement, Stimulus
from textmcp.settle.judge import Stage, judge
from textmcp.settle.settling_state import Memory, Rest
from textmcp.settle.trace import rejudge

LOOP = Wait(1, 1, "app", ThreadState.POLLING, listens=True, timeout=0.2, deadline=9.2)
TICKING = Observation(waits=(LOOP,), speaker=Speaker(1, draws=False), progresses_until=10, at=9.1)
ANSWERED = TICKING._replace(answered_at=9.05)


def verdicts_on(*looks):
    memory, verdicts = Memory(Stimulus(9.0)), []
    for look in looks:
        verdict, memory = judge(memory, look)
        verdicts.append(verdict)
    return verdicts


def trace_lines(name):
    with lzma.open(TRACES / f"{name}.jsonl.xz", "rt") as lines:
        return list(lines)


def looks_by_input(lines):
    """Return the looks and their verdicts, in a list for the start and for each key after it."""
    groups = groupby(rejudge(lines), lambda look: look[0])
    return {stimulus: [look[1:] for look in looks] for stimulus, looks in groups}


def answers(name):
    return list(looks_by_input(trace_lines(name)).values())


def reasons(looks):
    return {verdict.reason for _, verdict in looks if not verdict.is_provisional}


def check_trace(lines, scenario):
    """Assert that a trace holds each answer of its scenario, and is idle only after each."""
    inputs = list(looks_by_input(lines).items())
    # Only the last key of a call must end idle, so the others have None here.
    calls = [scenario.start]
    for call in scenario.calls:
        calls += [None] * call.keys.count(" ") + [call]
    assert len(inputs) == len(calls), "a key is missing"
    for (stimulus, looks), call in zip(inputs, calls, strict=True):
        last, last_verdict = looks[-1]
        idle = [seen for seen, verdict in looks if verdict.stage == Stage.IDLE]
        assert all(seen.at > last.answered_at for seen in idle), "it drew after it was idle"
        if call is None:
            continue
        if call.answer is not None:
            assert holds_answer(last, stimulus, call), "the answer is missing"
            assert all(holds_answer(seen, stimulus, call) for seen in idle), "it was idle too soon"
        assert last_verdict.stage == Stage.IDLE, "it never became idle"


def holds_answer(seen, stimulus, call):
    # What a program draws as it starts answers no input, and so is only a change.
    drawn_at = seen.changed_at if stimulus.kind == "start" else seen.answered_at
    return drawn_at > stimulus.at + call.delay


@pytest.mark.parametrize("name", SCENARIOS)
def test_it_is_idle_once_it_has_answered_and_not_before(name):
    check_trace(trace_lines(name), SCENARIOS[name])


@pytest.mark.parametrize("name", ["instant", "debounce", "tick_thread", "start_naps", "vim"])
def test_a_trace_that_is_cut_short_fails(name):
    lines = trace_lines(name)
    last_input = max(number for number, line in enumerate(lines) if '"stimulus"' in line)
    idle = next(n for n in range(last_input, len(lines)) if '"verdict": "idle"' in lines[n])
    for end in (last_input, last_input + 1, (last_input + idle) // 2, idle):
        with pytest.raises(AssertionError):
            check_trace(lines[:end], SCENARIOS[name])


def test_a_trace_that_ends_idle_before_the_answer_is_due_fails():
    """Rules that missed a debounce would record this: each key is drawn at once, and then idle."""
    with pytest.raises(AssertionError, match="the answer is missing"):
        check_trace(trace_lines("instant"), SCENARIOS["debounce"])


@pytest.mark.parametrize("name", ["instant", "long_timeout", "less", "bash"])
def test_no_time_is_waited_out_where_the_evidence_is_clear(name):
    waited = {reason for looks in answers(name)[1:] for reason in reasons(looks)}
    assert not waited & {"timer", "drawing", "still drawing", "may still draw"}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("sync", "synchronized update"),
        ("debounce", "timer"),
        ("tick_thread", "may still draw"),
        ("game_loop", "nothing drawn yet"),
        ("poll", "drawing"),
        ("kept_connection", "waiting on a socket"),
        ("stream", "still drawing"),
        ("bash", "sleep is sleeping"),
        ("start_naps", "starting"),
    ],
)
def test_the_reason_while_it_is_busy(name, reason):
    assert reason in reasons(answers(name)[-1])


@pytest.mark.parametrize(
    ("told", "stage"),
    [
        (Statement(has_routine=False), Stage.IDLE),
        (Statement(), Stage.WATCHED),
        (Statement(busy="task load"), Stage.WORKING),
        (Statement(timer=0.2), Stage.DELAYED),
        (Statement(timer=0.6), Stage.TIMING),
        (Statement(timer=4, has_routine=False), Stage.IDLE),
        (Statement(repeats=True), Stage.TIMING),
        (Statement(is_silent=True), Stage.DELAYED),
    ],
)
def test_a_bridge_speaks_for_the_timers_of_its_event_loop(told, stage):
    verdicts = verdicts_on(ANSWERED, ANSWERED, ANSWERED._replace(statement=told))
    assert [verdict.asks for verdict in verdicts] == [False, True, False]
    assert verdicts[-1].stage == stage


def test_a_loop_that_has_drawn_nothing_may_take_the_key_up_on_its_next_tick():
    told_nothing = TICKING._replace(statement=Statement())
    assert verdicts_on(TICKING, TICKING, told_nothing)[-1].stage == Stage.DELAYED


def test_a_quick_spinner_keeps_only_an_app_without_a_bridge_busy():
    spins = ANSWERED._replace(waits=(LOOP._replace(timeout=0.03),), changed_at=9.1)
    later = spins._replace(statement=Statement(), changed_at=9.4, at=9.4)
    assert verdicts_on(spins, spins, later)[-1].stage == Stage.IDLE
    unbridged = (look._replace(speaker=None) for look in (spins, spins, later))
    assert verdicts_on(*unbridged)[-1].reason == "drawing"


def test_a_bridge_is_asked_again_if_the_answer_began_after_it_spoke():
    assert verdicts_on(TICKING, TICKING, ANSWERED._replace(statement=Statement()))[-1].asks


@pytest.mark.parametrize(("name", "is_awaited"), [("go_stopped", False), ("late_debounce", True)])
def test_a_timer_is_awaited_even_if_it_has_drawn_nothing_but_not_once_it_is_stopped(
    name, is_awaited
):
    assert ("timer" in reasons(answers(name)[-1])) == is_awaited


def test_a_threads_timer_that_ends_with_a_spinners_tick_is_no_routine():
    sleeper = Wait(1, 2, "app", ThreadState.SLEEPING, timeout=0.15, deadline=LOOP.deadline + 0.002)
    seen = Observation(waits=(LOOP._replace(wakes=1), sleeper), answered_at=9.01, at=9.05)
    memory = Memory(Stimulus(9.0), Rest(8.99, {1: LOOP}))
    assert judge(judge(memory, seen)[1], seen)[0].stage == Stage.DELAYED


@pytest.mark.parametrize(("at", "stage"), [(9.8, Stage.WATCHED), (10.1, Stage.IDLE)])
def test_the_watch_begins_when_the_last_known_work_ends(at, stage):
    still = ANSWERED._replace(progresses_until=0)
    pending = [still._replace(statement=Statement(timer=0.6), at=at) for at in (9.1, 9.7)]
    fired = still._replace(statement=Statement(), at=at)
    assert verdicts_on(still, still, *pending, fired)[-1].stage == stage


def test_an_idle_thread_whose_wait_ran_out_has_no_timer_of_the_inputs():
    """Its next wait seems shorter if it is seen late, as on a loaded machine."""
    reader = Wait(1, 1, "app", ThreadState.READING, listens=True)
    idle = Wait(1, 2, "app", ThreadState.LOCKED, timeout=1, deadline=9.2)
    memory = Memory(Stimulus(9.0), Rest(8.99, {1: reader, 2: idle}))
    for began_at, stage in ((9.25, Stage.WATCHED), (9.01, Stage.TIMING)):
        again = idle._replace(wakes=1, timeout=0.95, deadline=began_at + 0.95)
        seen = Observation(waits=(reader, again), answered_at=9.01, at=9.3)
        assert judge(judge(memory, seen)[1], seen)[0].stage == stage


@pytest.mark.parametrize(
    ("milliseconds", "expected"),
    [
        pytest.param([0, 10, 20, 30, 30, 30, 30, 30, 30], ".++++++..", id="computes, then waits"),
        pytest.param([0, 0, 0, 10, 10, 10, 20, 20, 20], "...++++++", id="has a third of a core"),
        pytest.param([0, 0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.4, 1.6], ".........", id="polls"),
    ],
)
def test_cpu_time_read_every_10_ms_tells_who_computes(milliseconds, expected):
    meter = CpuMeter()
    found = (meter.is_computing(n * 0.0101, used / 1000) for n, used in enumerate(milliseconds))
    assert "".join(".+"[is_computing] for is_computing in found) == expected


def test_the_debug_log_says_why_and_can_be_judged_again(tmp_path):
    source = f"import textmcp; textmcp.Session.launch({app('settle', 'sleep')}).press('x')"
    env = os.environ | {"TEXTMCP_DEBUG": "debug.log"}
    subprocess.run(python(source), env=env, cwd=tmp_path, check=True)
    lines = [line.partition(" ")[2] for line in (tmp_path / "debug.log").read_text().splitlines()]
    assert "idle" in lines
    again = [verdict.reason for *_, verdict in rejudge(n for n in lines if n.startswith("{"))]
    assert any(reason.endswith(" is sleeping") for reason in again)
