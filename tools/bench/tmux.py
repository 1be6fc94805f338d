"""Times a detached tmux, on a socket of its own, as the baseline terminal."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tools.bench.harness import COLS, ROWS
from tools.bench.programs import app


def time_in_tmux(file: Path, *, raw: bool) -> float:
    """Return the seconds that tmux takes to read and parse the output of `cat FILE`.

    With `raw`, the pty leaves line feeds alone.
    """
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        result = Path(folder, "seconds")
        tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(Path(folder, "socket"))]
        pane = app("timed_cat", file, result, "raw" if raw else "cooked")
        session = ["new-session", "-d", "-x", str(COLS), "-y", str(ROWS), *pane]
        environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        try:
            subprocess.run([*tmux, *session], env=environment, check=True)
            deadline = time.monotonic() + 120
            while not (result.exists() and (seconds := result.read_text())):
                if time.monotonic() > deadline:
                    raise TimeoutError("tmux did not finish")
                time.sleep(0.02)
            return float(seconds)
        finally:
            subprocess.run([*tmux, "kill-server"], env=environment, capture_output=True)
