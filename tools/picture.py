"""`python -m tools.picture OUT.gif` records the example app as the README's animation."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from textmcp import Session

CONSOLE = Path(__file__).parent.parent / "examples/console"
READING_TIME = 1.2  # The GIF keeps the session's pauses.

with tempfile.TemporaryDirectory() as folder:
    journal = Path(folder, "console.db")
    with Session.launch(root=CONSOLE, cols=90, rows=20, journal=journal) as console:
        time.sleep(READING_TIME)
        console.click(text="Deployments")
        for key in ("down", "down", "enter"):
            time.sleep(READING_TIME / 2)
            console.press(key)
        time.sleep(READING_TIME)
    subprocess.run(["textmcp", "export", journal, "-o", sys.argv[1], "--overwrite"], check=True)
