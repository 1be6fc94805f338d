"""This module makes a Python program read the wall-clock time from a file."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os import O_RDONLY, close, fsencode, read
from os import open as open_file

from . import patching
from .shared_folder import CLOCK, load_library, reporting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SECOND = 10**9
# Linux has CLOCK_REALTIME, and its coarse, alarm and TAI forms, which Python does not all name.
WALL_CLOCKS = (0, 5, 8, 11) if sys.platform == "linux" else (0,)


class FileClock:
    """A `FileClock` tells the time that textmcp has last written to a file.

    As for libfaketime, a plain number there is a frozen time, and one that begins with + or - is an
    offset from the real time. Both are in seconds, with nine decimals.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._real_time_ns = time.time_ns
        self._setting = self._read()

    def time_ns(self) -> int:
        with suppress(OSError):  # The app may be out of descriptors, or have outlived its session.
            self._setting = self._read()
        setting = self._setting
        return int(setting.replace(b".", b"")) + (setting[0] in b"+-") * self._real_time_ns()

    def time(self) -> float:
        seconds, rest = divmod(nanoseconds := self.time_ns(), SECOND)
        return nanoseconds / 1e9 if rest else float(seconds)  # This rounds as `time.time` does.

    def _read(self) -> bytes:
        file = open_file(self._path, O_RDONLY)
        try:
            return read(file, 64)
        finally:
            close(file)


def pin_clock(folder: str) -> None:
    """Make all of the standard library that tells the date use the clock in `folder`."""
    clock = FileClock(f"{folder}/{CLOCK}")
    _pin_time(clock)
    with suppress(ImportError):  # Without this module, `datetime` asks `time`.
        _pin_datetime(clock)
    with suppress(ImportError):  # Without its function, so does `uuid1`.
        vars(__import__("_uuid"))["generate_time_safe"] = None
    if "uuid" in sys.modules:  # A .pth file has imported it before us.
        vars(sys.modules["uuid"])["_generate_time_safe"] = None
    patching.before_import("sqlite3", partial(_pin_sqlite, folder))
    patching.before_import("_time_machine", partial(_give_way, folder))


def replace_sleep() -> None:
    """Replace `time.sleep`, whose system call fails under libfaketime 0.9.10."""
    from select import select

    def sleep(_: object, seconds: float) -> None:
        select([], [], [], seconds)

    patching.replace_functions(time, sleep=sleep)


def _pin_time(clock: FileClock) -> None:
    def seconds() -> int:
        return clock.time_ns() // SECOND

    def local_time(convert: Callable[[int], object] = time.localtime) -> object:
        return convert(seconds())

    def defaulting(position: int, present: Callable[[], object]) -> Callable[..., Any]:
        """Return a handler that gives `present()` for the argument at `position`, if left out."""

        def call(original: Any, *given: Any) -> Any:
            is_missing = len(given) >= position and given[position:] in ((), (None,))
            return original(*given[:position], present()) if is_missing else original(*given)

        return call

    def by_id(present: Callable[[], object]) -> Callable[..., Any]:
        return lambda original, which: present() if which in WALL_CLOCKS else original(which)

    patching.replace_functions(
        time,
        time=lambda _: clock.time(),
        time_ns=lambda _: clock.time_ns(),
        clock_gettime=by_id(lambda: _as_float(*divmod(clock.time_ns(), SECOND))),
        clock_gettime_ns=by_id(clock.time_ns),
        gmtime=defaulting(0, seconds),
        localtime=defaulting(0, seconds),
        ctime=defaulting(0, seconds),
        asctime=defaulting(0, local_time),
        strftime=defaulting(1, local_time),
    )


def _as_float(seconds: int, nanoseconds: int) -> float:
    """Round as `clock_gettime` does, which is not as `time.time` does."""
    return seconds + nanoseconds * 1e-9


def _pin_datetime(clock: FileClock) -> None:
    from _datetime import date, datetime, timezone  # type: ignore[import-not-found]

    from_timestamp = vars(datetime)["fromtimestamp"]  # The real `now` ignores an override of it.

    def now(cls: type, tz: object = None) -> Any:
        return from_timestamp(cls, clock.time_ns() // 1000 / 10**6, tz)

    def utcnow(cls: type) -> Any:
        return now(cls, timezone.utc).replace(tzinfo=None)

    def today(cls: Any) -> Any:
        return cls.fromtimestamp(clock.time())

    patching.replace_class_methods(datetime, now=now, utcnow=utcnow)
    patching.replace_class_methods(date, today=today)


def _pin_sqlite(folder: str) -> None:
    with reporting("The clock is not applied to SQLite", folder):
        from ctypes import CDLL, c_void_p

        find = CDLL(getattr(__import__("_sqlite3"), "__file__", None)).sqlite3_vfs_find
        find.restype = c_void_p
        path = fsencode(f"{folder}/{CLOCK}")
        load_library(folder).textmcp_pin_sqlite(c_void_p(find(None)), path)


def _give_way(folder: str) -> None:
    """Put the real functions back, since time-machine edits them in C and would crash on ours."""
    with reporting("The clock is not applied", folder):
        from datetime import date, datetime

        patching.restore_functions(time)
        patching.restore_methods(date)
        patching.restore_methods(datetime)
        raise RuntimeError("the app sets its own with time-machine")
