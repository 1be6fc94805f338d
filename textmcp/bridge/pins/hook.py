"""This module pins the clock and random seed of a Python program by patching its modules.

It is used where textmcp can't intercept the program's system calls.
"""

from __future__ import annotations

import datetime
import gc
import os
import random
import select
import time
from pathlib import Path
from types import MethodType
from typing import Any


def set_clock(file: Path) -> None:
    """Make the `time` and `datetime` modules read the current time from `file`.

    As for libfaketime, a plain number in the file is a frozen time, and a number that begins with +
    or - is an offset from the real time.
    """
    real_time_ns = time.time_ns

    def time_ns() -> int:
        setting = file.read_text()
        return int(setting.replace(".", "")) + (real_time_ns() if setting[0] in "+-" else 0)

    def default_to_now(name: str, position: int, present: Any) -> None:
        """Make the function `time.<name>` use the pinned time when its time argument is left out.

        `position` is the index of that argument, and `present()` gives the value to use.
        """

        def call(original: Any, *given: Any) -> Any:
            is_missing = given[position:] in ((), (None,))
            return original(*given[:position], present()) if is_missing else original(*given)

        # Like the original, it takes no `self` when it is kept in a class, as logging keeps one.
        setattr(time, name, MethodType(call, getattr(time, name)))

    vars(time).update(time_ns=time_ns, time=lambda: time_ns() / 1e9)
    for name in ("gmtime", "localtime", "ctime"):
        default_to_now(name, 0, time.time)
    default_to_now("asctime", 0, time.localtime)
    default_to_now("strftime", 1, time.localtime)
    # A subclass would break every check of a type, and the class itself refuses new attributes.
    gc.get_referents(vars(datetime.datetime))[0].update(
        now=classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz)),
        utcnow=classmethod(lambda cls: cls.now(datetime.timezone.utc).replace(tzinfo=None)),
    )


def set_seed(file: Path) -> None:
    """Make `random` and `os.urandom` repeatable, by seeding them from the text in `file`."""
    source, real_seed = random.Random(), random.Random.seed

    def begin_process() -> None:
        with file.open("a") as key:  # Each process lengthens it, so no two have the same seed.
            key.write(".")
        source.seed(file.read_text())
        random.seed(source.getrandbits(128))

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        real_seed(self, source.getrandbits(128) if a is None else a, version)

    begin_process()
    os.register_at_fork(after_in_child=begin_process)
    random.Random.seed = seed  # type: ignore[method-assign]
    vars(os)["urandom"] = vars(random)["_urandom"] = source.randbytes


def replace_sleep(_: Path) -> None:
    """Replace `time.sleep`, whose system call fails under libfaketime 0.9.10."""

    def sleep(seconds: float) -> None:
        select.select([], [], [], seconds)

    vars(time)["sleep"] = sleep


for name, pin in (("clock", set_clock), ("seed", set_seed), ("faketime", replace_sleep)):
    if (file := Path(os.environ["TEXTMCP_PINS"], name)).exists():
        pin(file)
