"""This module finds the generator that the tracer would have given a process.

The tracer splits a child's generator off its parent's. Here the parent describes its own in a
variable, as `PID,KEY,PURPOSE=DRAWS,...`, and the child does the splitting. A PID of 0 means that
the generator passes on whole, as it does to the app itself and across an exec. `hook.cjs` reads and
writes the same variable.
"""

from __future__ import annotations

import os

from .seeded_random import SeededRandom

VARIABLE = "TEXTMCP_SEED"
WHOLE = 0


def describe(random: SeededRandom, pid: int) -> str:
    draws = (f"{purpose}={count}" for purpose, count in list(random.draws.items()))
    return ",".join([str(pid), random.key.hex(), *draws])


def inherit(description: str, folder: str) -> SeededRandom:
    """Return this process's generator, given the `description` that it was started with."""
    pid, key, *draws = description.split(",")
    random = SeededRandom(bytes.fromhex(key))
    random.draws.update({name: int(count) for name, count in (each.split("=") for each in draws)})
    if int(pid) == WHOLE and claim(random, folder):
        return random
    if int(pid) != os.getppid():  # A program without a hook, such as a shell, stands between.
        random = random.split("process")
    while not claim(child := random.split("process"), folder):
        pass
    return child


def claim(random: SeededRandom, folder: str) -> bool:
    """Take `random` for this process, and return False if another process has taken it already.

    A shell gives all its children the same description, and they must not draw the same values.
    """
    try:
        os.mkdir(f"{folder}/{random.draw('claim', 16).hex()}")  # noqa: PTH102
    except FileExistsError:
        return False
    except OSError:
        pass  # The process may not write there. Most likely it is the only one.
    return True
