"""`timed_cat.py FILE RESULT raw|cooked` times how long the terminal takes to parse `cat FILE`."""

import os
import subprocess
import sys
import time
import tty
from pathlib import Path

# A terminal answers this only after all that came before. No capture asks at this position.
QUESTION, ANSWER = b"\x18\x1b[?6l\x1b[27;93H\x1b[6n", b"\x1b[27;93R"

file, result, mode = sys.argv[1:]
(tty.setraw if mode == "raw" else tty.setcbreak)(0)
began = time.monotonic()
subprocess.run(["cat", file], check=True)
os.write(1, QUESTION)
replies = b""
while ANSWER not in replies:
    data = os.read(0, 4096)
    if not data:
        sys.exit()
    replies += data
Path(result).write_text(str(time.monotonic() - began))
