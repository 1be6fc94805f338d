"""Says what each trace in traces/ is of, and what is true of it.

The truth is read from each program's source, and never from a trace: which keys it gets, what it
answers, and how long it waits before it can answer.
"""

from pathlib import Path
from typing import NamedTuple

from tests.support import APPS, app, bash, python, vim

TRACES = Path(__file__).with_name("traces")


class Call(NamedTuple):
    keys: str  # The start has none.
    answer: str | None  # The frame must show this text. None means that nothing is drawn.
    delay: float = 0.0  # The answer comes at least this many seconds after the last key.


class Scenario(NamedTuple):
    command: list
    calls: list[Call]
    start: Call = Call("", "")


def answers(delay, count=3):
    return [Call("x", f"answer {number}", delay) for number in range(1, count + 1)]


def slow_start(source, delay):
    command = python(f"from time import sleep\n{source}\ninput('ready')")
    return Scenario(command, [], Call("", "ready", delay))


# These give the delay of each mode of the programs in tests/apps/.
SETTLE = {
    "instant": 0,
    "cpu": 0.3,
    "sleep": 0.6,
    "half": 0.4,
    "child": 0.4,
    "request": 0.4,
    "sync": 0.3,
    "debounce": 0.3,
    "spinner": 0,
    "poll": 0,
    "nap": 0,
}
WORKERS = {
    "thread_sleep": 0.3,
    "thread_cpu": 0.2,
    "thread_child": 1.1,
    "thread_steps": 0.3,
    "timer_thread": 0.3,
    "short_steps": 0.3,
    "new_event_loops": 0,
    "game_loop": 0,
    "blink": 0,
    "blink_debounce": 0.3,
    "spinner_debounce": 0.3,
    "throttle": 0.13,
    "long_timeout": 0,
    "same_frame": 0,
    "kept_connection": 0.3,
    "tick_thread": 0.1,
    "tick_pool": 0.1,
    "tick_child": 0.25,
    "slow_tick_pool": 0.5,
    "slow_tick_polling_pool": 0.5,
}
NODE = {"child": 0.3, "file": 0}
GO = {"100ms": 0.1, "500ms": 0.5, "stopped": 0, "ticker": 0}

BUILD_GO = ["sh", "-c", 'go build -o app "$1" && exec ./app "$2"', "sh", APPS / "timers.go"]
SLEEP = Call("s l e e p space 0 . 3 ; e c h o space $ ( ( 6 * 7 ) ) enter", "42", 0.3)

SCENARIOS = {
    **{mode: Scenario(app("settle", mode), answers(delay)) for mode, delay in SETTLE.items()},
    **{mode: Scenario(app("workers", mode), answers(delay)) for mode, delay in WORKERS.items()},
    **{
        f"node_{mode}": Scenario(["node", APPS / "workers.js", mode], answers(delay))
        for mode, delay in NODE.items()
    },
    **{f"go_{mode}": Scenario([*BUILD_GO, mode], answers(delay)) for mode, delay in GO.items()},
    "stream": Scenario(app("workers", "stream"), answers(2.0, count=1)),
    "endless_spinner": Scenario(app("workers", "endless_spinner"), answers(0, count=1)),
    "late_debounce": Scenario(
        app("workers", "late_debounce"), [Call("x", None), Call("x", None), *answers(0.3, count=1)]
    ),
    "start_pause": slow_start("print('loading'); sleep(1.2)", 1.2),
    "start_progress": slow_start("for n in range(3): print(n); sleep(0.2)", 0.6),
    "start_naps": slow_start("for n in range(20): sleep(0.02)", 0.4),
    "fish": Scenario(["fish"], [Call(key, key) for key in "echo"]),
    "bash": Scenario(bash(), [SLEEP]),
    "tmux": Scenario(["tmux", "-S", "socket", "-f", "/dev/null", "new", *bash()], [SLEEP]),
    "less": Scenario(["sh", "-c", "seq 500 | less"], [Call("space", "60"), Call("G", "500")]),
    # vim holds a lone Escape back for its ttimeoutlen of 100 ms.
    "vim": Scenario(
        vim(), [Call("i", "INSERT"), Call("o k escape", "ok", 0.1), Call("y y p", "ok\nok")]
    ),
    "fzf": Scenario(["sh", "-c", "seq 500 | fzf"], [Call("4", "176/500"), Call("2", "23/500")]),
}
