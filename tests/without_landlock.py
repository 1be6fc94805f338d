"""Run a command as on a kernel that has no Landlock.

A seccomp filter answers Landlock's system calls with an error, for the command and all that it
starts. A filter cannot be removed, so this needs a process of its own.
"""

import ctypes
import errno
import os
import struct
import sys

LANDLOCK_CALLS = CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
LOAD_NUMBER, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def without_landlock(*command, calls=LANDLOCK_CALLS):
    """Return a command line that runs `command` with these system calls failing with ENOSYS."""
    return [sys.executable, __file__, ",".join(map(str, calls)), *map(str, command)]


def _refuse(calls):
    steps = [(LOAD_NUMBER, 0, 0, 0)]
    for number in calls:
        steps += [(JUMP_IF_EQUAL, 0, 1, number), (RETURN, 0, 0, FAIL_WITH | errno.ENOSYS)]
    steps.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None)
    assert libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    assert libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) == 0


if __name__ == "__main__":
    _refuse(map(int, sys.argv[1].split(",")))
    os.execvp(sys.argv[2], sys.argv[2:])
