"""Record traces/ from real programs: `python -m tests.settle.record_traces [NAME...]`.

A trace is what TEXTMCP_DEBUG logs. One is kept only if each reply held its answer. Some need Go
or fish 4.
"""

import json
import logging
import lzma
import os
import sys
import tempfile
from logging.handlers import BufferingHandler
from pathlib import Path

from tests.support import APPS, app, bash, python, vim
from textmcp import Session

TRACES = Path(__file__).with_name("traces")
ANSWERS = [("x", f"answer {number}") for number in (1, 2, 3)]
SLOW_START = "from time import sleep\n{}\ninput('ready')"
SETTLE = "instant cpu sleep half child request sync debounce spinner poll nap"
WORKERS = """
    thread_sleep thread_cpu thread_child thread_steps timer_thread short_steps new_event_loops
    game_loop blink blink_debounce spinner_debounce throttle long_timeout same_frame
    kept_connection tick_thread tick_pool tick_child slow_tick_pool slow_tick_polling_pool
"""
BUILD_GO = 'go build -o app "$1" && exec ./app "$2"'
SLEEP = [("s l e e p space 0 . 3 ; e c h o space $ ( ( 6 * 7 ) ) enter", "42")]

# By name: the command, and the keys of each call with a text that its frame must show.
SCENARIOS = {
    **{mode: (app("settle", mode), ANSWERS) for mode in SETTLE.split()},
    **{mode: (app("workers", mode), ANSWERS) for mode in WORKERS.split()},
    **{mode: (app("workers", mode), ANSWERS[:1]) for mode in ("stream", "endless_spinner")},
    **{
        f"node_{mode}": (["node", APPS / "workers.js", mode], ANSWERS) for mode in ("child", "file")
    },
    **{
        f"go_{mode}": (["sh", "-c", BUILD_GO, "sh", APPS / "timers.go", mode], ANSWERS)
        for mode in ("100ms", "500ms", "stopped", "ticker")
    },
    "late_debounce": (app("workers", "late_debounce"), [("x", ""), ("x", ""), ("x", "answer 1")]),
    "fish": (["fish"], [(key, "") for key in "echo"]),
    "start_pause": (python(SLOW_START.format("print('loading'); sleep(1.2)")), []),
    "start_progress": (python(SLOW_START.format("for n in range(3): print(n); sleep(0.2)")), []),
    "start_naps": (python(SLOW_START.format("for n in range(20): sleep(0.02)")), []),
    "bash": (bash(), SLEEP),
    "tmux": (["tmux", "-S", "socket", "-f", "/dev/null", "new", *bash()], SLEEP),
    "less": (["sh", "-c", "seq 500 | less"], [("space", "60"), ("G", "500")]),
    "vim": (vim(), [("i", "INSERT"), ("o k escape", "ok"), ("y y p", "ok\nok")]),
    "fzf": (["sh", "-c", "seq 500 | fzf"], [("4", "176/500"), ("2", "23/500")]),
}


def record(name):
    command, calls = SCENARIOS[name]
    log, lines = logging.getLogger("textmcp.settle"), BufferingHandler(sys.maxsize)
    log.setLevel(logging.DEBUG)
    log.addHandler(lines)
    with tempfile.TemporaryDirectory() as root, Session.launch(command, root=root) as session:
        for keys, answer in calls:
            reply = session.press(keys, settle_ms=10_000)
            assert reply.status == "idle" and answer in reply.frame.text, reply.text
        assert calls or "ready" in session.read_frame(settle_ms=0).frame.text
        log.removeHandler(lines)
    messages = (line.args[1] for line in lines.buffer if line.levelno == logging.DEBUG)
    # Microseconds are enough, and pack far better.
    fields = (json.loads(text, parse_float=lambda n: round(float(n), 6)) for text in messages)
    with lzma.open(TRACES / f"{name}.jsonl.xz", "wt") as file:
        file.writelines(f"{json.dumps(line)}\n" for line in fields)


if __name__ == "__main__":
    os.environ["TEXTMCP_NO_BRIDGE"] = "1"
    for name in sys.argv[1:] or SCENARIOS:
        print(name)
        record(name)
