"""Shows each read from the terminal, after writing its argument to it."""

import os
import sys
import tty

tty.setraw(0)
os.write(1, "".join(sys.argv[1:]).encode() + b"ready\r\n")
while data := os.read(0, 4096):
    os.write(1, f"{data!r} ".encode())
