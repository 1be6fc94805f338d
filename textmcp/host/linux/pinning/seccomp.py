"""This module builds the seccomp filter that pauses a traced thread at chosen system calls, so that
the tracer can handle them.

All other calls run as usual.
"""

import ctypes
import struct
from collections.abc import Callable, Iterable
from typing import NamedTuple

from textmcp.host.linux.pinning.ptrace import IS_X86, checked, libc
from textmcp.host.linux.pinning.trapped_call import TrappedCall

# Each call has its number on x86-64, and then on arm64, which lacks the older calls.
_NUMBERS = {
    "open": (2, None),
    "openat": (257, 56),
    "getrandom": (318, 278),
    "time": (201, None),
    "gettimeofday": (96, 169),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "futex": (202, 98),
    "futex_waitv": (449, 449),
    "timer_settime": (223, 110),
    "timerfd_settime": (286, 86),
    "mq_timedsend": (242, 182),
    "mq_timedreceive": (243, 183),
    "seccomp": (317, 277),
    "nanosleep": (35, 101),
    "poll": (7, None),
    "ppoll": (271, 73),
    "select": (23, None),
    "pselect6": (270, 72),
    "epoll_wait": (232, None),
    "epoll_pwait": (281, 22),
    "epoll_pwait2": (441, 441),
    "io_getevents": (208, 4),
    "io_uring_setup": (425, 425),
    "rt_sigtimedwait": (128, 137),
    "semtimedop": (220, 192),
    "alarm": (37, None),
    "getitimer": (36, 102),
    "setitimer": (38, 103),
    "timer_create": (222, 107),
    "timer_gettime": (224, 108),
    "timer_delete": (226, 111),
    "timerfd_gettime": (287, 87),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "pidfd_getfd": (438, 438),
    "read": (0, 63),
    "readv": (19, 65),
    "recvfrom": (45, 207),
    "recvmsg": (47, 212),
    "write": (1, 64),
    "writev": (20, 66),
    "sendto": (44, 206),
    "sendmsg": (46, 211),
    "sendmmsg": (307, 269),
    "sendfile": (40, 71),
    "sched_yield": (24, 124),
    "wait4": (61, 260),
    "waitid": (247, 95),
    "pause": (34, None),
    "rt_sigsuspend": (130, 133),
    "accept": (43, 202),
    "accept4": (288, 242),
    "flock": (73, 32),
    "fcntl": (72, 25),
    "semop": (65, 193),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "bind": (49, 200),
    "connect": (42, 203),
}
NUMBERS = {name: numbers[0 if IS_X86 else 1] for name, numbers in _NUMBERS.items()}
ARCHITECTURE = 0xC000003E if IS_X86 else 0xC00000B7

LOAD, AND, JUMP_IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
ALLOW, TRACE = 0x7FFF0000, 0x7FF00000
NUMBER_AT, ARCHITECTURE_AT, ARGUMENTS_AT = 0, 4, 16  # These are offsets in struct seccomp_data.
SET_MODE_FILTER, KEEP_SPECULATION, PR_SET_NO_NEW_PRIVS = 1, 4, 38
ALL_BITS = 0xFFFFFFFF


class Condition(NamedTuple):
    """A `Condition` is one test in a seccomp filter.

    It compares a system call's number, architecture or argument with `value`, looking only at the
    bits in `mask`.
    """

    offset: int
    value: int
    mask: int = ALL_BITS
    is_equal: bool = True


def equals(argument: int, value: int, mask: int = ALL_BITS) -> Condition:
    return Condition(ARGUMENTS_AT + 8 * argument, value, mask)


def is_set(argument: int, mask: int = ALL_BITS) -> Condition:
    return Condition(ARGUMENTS_AT + 8 * argument, 0, mask, is_equal=False)


class Trap(NamedTuple):
    """A `Trap` names a system call that the tracer intercepts, the conditions that the call's
    arguments must meet, and the function that handles it.

    Traps for the same call must share their handler.
    """

    name: str
    handle: Callable[[TrappedCall], None]
    conditions: tuple[Condition, ...] = ()


def install(traps: Iterable[Trap]) -> None:
    """Install a seccomp filter that pauses this process and its descendants at the system calls in
    `traps`, for the tracer to handle.

    The filter can't be removed.
    """
    code = _compile(traps)
    program = ctypes.create_string_buffer(code)
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(program))
    arguments = (NUMBERS["seccomp"], SET_MODE_FILTER, KEEP_SPECULATION, header)
    if libc.syscall(*arguments):  # Only root may filter and still let children gain privileges.
        checked(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        checked(libc.syscall(*arguments))


def _compile(traps: Iterable[Trap]) -> bytes:
    program = []
    for trap in traps:
        if (number := NUMBERS[trap.name]) is None:
            continue
        call = (Condition(ARCHITECTURE_AT, ARCHITECTURE), Condition(NUMBER_AT, number))
        block = [(RETURN, 0, 0, TRACE)]
        for condition in reversed((*call, *trap.conditions)):
            skips = (0, len(block)) if condition.is_equal else (len(block), 0)
            block[:0] = [
                (LOAD, 0, 0, condition.offset),
                (AND, 0, 0, condition.mask),
                (JUMP_IF_EQUAL, *skips, condition.value),
            ]
        program += block
    return b"".join(struct.pack("HBBI", *step) for step in (*program, (RETURN, 0, 0, ALLOW)))
