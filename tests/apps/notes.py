"""Lists the notes in a folder. `d` and then `y` deletes the first, and `p` crashes.

The folder is the first argument, in which ~ is the home, or else `data` beside this file.
"""

import sys
import tty
from pathlib import Path

folder = Path(sys.argv[1]).expanduser() if sys.argv[1:] else Path(__file__).parent / "data"
tty.setcbreak(0)
is_asking = False
while True:
    notes = sorted(folder.glob("*.txt"))
    question = "Delete?" if is_asking else ""
    print("\x1b[H\x1b[2JNotes:", *(note.stem for note in notes), question, flush=True)
    key = sys.stdin.read(1)
    if is_asking and key == "y":
        notes[0].unlink()
    if key == "p":
        raise RuntimeError("no printer")
    is_asking = key == "d"
