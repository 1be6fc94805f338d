"""Has the app finished with its input? docs/settling.md has the rules in words.

One look races with the app: its threads are read one by one, and any of them may wake another that
was read already. Two looks that show the same, with no output after them, do not. A bridge knows
only of input that has reached it, and is awake while it answers, so it is asked between two such
pairs.
"""

from enum import IntEnum
from typing import NamedTuple

from textmcp.host.probe import Doing
from textmcp.settle import pending
from textmcp.settle.evidence import Observation
from textmcp.settle.memory import Memory, after_look
from textmcp.settle.readiness import unready
from textmcp.settle.routine_ticks import note_ticks
from textmcp.settle.thresholds import LONG_RUN


class Stage(IntEnum):
    """How far the app has come with its input."""

    UNREADY = 0
    WORKING = 1  # it would take another key, but has work pending
    DELAYED = 2  # only timers are left
    UNSURE = 3  # nothing is known to be left, but the screen has not stood still yet
    TIMING = 4  # only timers are left that a person would not wait for between two keys
    IDLE = 5


class Verdict(NamedTuple):
    stage: Stage
    reason: str = ""
    is_provisional: bool = False  # another look, at once, may say more
    asks: bool = False  # and the speaker is to be asked first


PENDING = (
    (pending.is_loading, Verdict(Stage.WORKING, "starting")),
    (pending.awaits_socket, Verdict(Stage.WORKING, "waiting on a socket")),
    (pending.has_unknown_child, Verdict(Stage.WORKING, "child process")),
    (pending.awaits_tick, Verdict(Stage.DELAYED, "timer")),
    (pending.has_short_timer, Verdict(Stage.DELAYED, "timer")),
    (pending.has_timer, Verdict(Stage.TIMING, "timer")),
    (pending.is_streaming, Verdict(Stage.TIMING, "still drawing")),
    (pending.may_yet_draw, Verdict(Stage.UNSURE, "drawing")),
)


def judge(memory: Memory, seen: Observation) -> tuple[Verdict, Memory]:
    """The verdict on this look, and what to remember for the next."""
    before, memory = memory, after_look(memory, seen)
    if seen.statement:
        memory = memory._replace(statement=seen.statement, asked=before.last)
    if memory.asked.answered_at <= memory.stimulus.at < seen.answered_at:
        memory = memory._replace(statement=None)  # the app has taken the input up only since
    if memory.statement and memory.statement.busy:
        verdict = Verdict(Stage.WORKING, memory.statement.busy)
        memory = memory._replace(statement=None, pending_at=seen.at)
    elif reason := unready(memory):
        verdict = Verdict(Stage.UNREADY, reason, is_provisional=memory.statement is not None)
    elif unsteady := _unsteady(before, memory):
        verdict, memory = unsteady, memory._replace(was_ready=True)
    else:
        verdict, memory = _weigh(memory._replace(first_ready=memory.first_ready or seen))
        memory = memory._replace(was_ready=True, statement=None)
    return verdict, _after_verdict(memory, verdict, seen.at)


def _unsteady(before: Memory, memory: Memory) -> Verdict | None:
    seen, ours = memory.last, memory.ours
    if seen.is_synchronizing and not before.rest.is_synchronizing:
        return Verdict(Stage.WORKING, "synchronized update")
    if seen.has_drawn:
        return Verdict(Stage.WORKING, "drawing", is_provisional=True)
    if not before.was_ready or before.ours != ours:
        return Verdict(Stage.WORKING, f"{ours[0].program} is {Doing.RUNNING}", is_provisional=True)
    return None


def _weigh(memory: Memory) -> tuple[Verdict, Memory]:
    """What is pending in an app that is ready."""
    memory = pending.note_calls(memory)
    if memory.last.speaker and not memory.statement:
        return Verdict(
            Stage.WORKING, "event loop is running", is_provisional=True, asks=True
        ), memory
    memory = note_ticks(memory, has_work=pending.has_certain_work(memory))
    verdicts = (verdict for holds, verdict in PENDING if holds(memory))
    return next(verdicts, Verdict(Stage.IDLE)), memory


def _after_verdict(memory: Memory, verdict: Verdict, now: float) -> Memory:
    since = memory.busy_since
    if verdict.is_provisional:
        return memory
    if verdict.stage not in (Stage.UNSURE, Stage.IDLE):
        was_long = since is not None and now - since > LONG_RUN
        calm_since = now if was_long else memory.calm_since
        return memory._replace(busy_since=now if since is None else since, calm_since=calm_since)
    return memory._replace(busy_since=None, at_rest=memory.at_rest or verdict.stage == Stage.IDLE)
