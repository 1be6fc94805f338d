"""Records traces/ from real programs: `python -m tests.settle.record_traces [NAME...]`.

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

from tests.settle.scenarios import SCENARIOS, TRACES
from textmcp import Session


def record(name):
    command, calls, start = SCENARIOS[name]
    log, lines = logging.getLogger("textmcp.settle"), BufferingHandler(sys.maxsize)
    log.setLevel(logging.DEBUG)
    log.addHandler(lines)
    with tempfile.TemporaryDirectory() as root, Session.launch(command, root=root) as session:
        assert calls or start.answer in session.read_frame(settle_ms=0).frame.text
        for call in calls:
            reply = session.press(call.keys, settle_ms=10_000)
            assert reply.status == "idle" and (call.answer or "") in reply.frame.text, reply.text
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
