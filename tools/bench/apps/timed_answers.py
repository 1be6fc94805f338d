"""`timed_answers.py STAMPS APP MODE` runs the settle app, and logs the time of each answer."""

import os
import runpy
import sys
import time

stamps = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
write = os.write


def stamping_write(descriptor: int, data: bytes) -> int:
    if b"wer " in data:  # The mode `half` writes "answer" in two pieces.
        write(stamps, f"{time.monotonic()}\n".encode())
    return write(descriptor, data)


os.write = stamping_write
del sys.argv[:2]
runpy.run_path(sys.argv[0], run_name="__main__")
