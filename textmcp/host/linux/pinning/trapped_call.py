"""This module lets the tracer fake the result of a system call that it has intercepted, or change
the call's arguments.
"""

import errno
from collections.abc import Callable

from textmcp.host.linux.pinning.ptrace import (
    IS_X86,
    LAYOUT,
    RESTART_UNLESS_HANDLED,
    ProcessMemory,
    Registers,
)
from textmcp.host.linux.pinning.seeded_random import SeededRandom
from textmcp.host.linux.syscalls import NAMES

RED_ZONE = 128  # A function may still be using this many bytes below the stack pointer.


class TrappedCall:
    """A `TrappedCall` is a system call that the tracer has intercepted before the kernel runs it.

    The call runs as usual, unless `answer` fakes its result or `amend` changes an argument.
    """

    def __init__(self, tid: int, memory: ProcessMemory, random: SeededRandom) -> None:
        self.tid, self.memory, self.random = tid, memory, random
        self._registers = registers = Registers(tid)
        self.number = registers[LAYOUT.number]
        self.arguments = [registers[index] for index in LAYOUT.arguments]
        self.on_return: Callable[[], None] | None = None

    def answer(self, result: int) -> None:
        """Skip the call, and give the thread `result` as if the kernel had returned it."""
        self._registers.skip_call(result)

    def amend(self, argument: int, data: bytes, then: Callable[[int], int]) -> None:
        """Make the system call's pointer argument number `argument` point at `data` until the call
        returns.

        `then` is given the call's result, and returns the result that the thread will see.

        The data goes on the thread's stack, since what the argument pointed at may be constant, or
        shared with other threads.
        """
        register = LAYOUT.arguments[argument]
        scratch = (self._registers[LAYOUT.stack] - RED_ZONE - len(data)) & ~15
        self.memory.write(scratch, data)
        self._registers[register] = scratch

        def restore() -> None:
            registers = Registers(self.tid)
            registers[register] = self.arguments[argument]
            registers[LAYOUT.result] = then(registers[LAYOUT.result])

        self.on_return = restore


def hide_interruption(tid: int) -> None:
    """Restart the thread's `epoll_wait`, if it has no timeout and a signal has interrupted it.

    A traced thread is woken even by a signal that it ignores, so the call would fail with EINTR
    only because of tracing. A call with a timeout is left to fail, since restarting it would make
    it last longer.
    """
    registers = Registers(tid)
    is_epoll = (
        IS_X86 and registers.is_64_bit and NAMES.get(registers[LAYOUT.number]) == "epoll_wait"
    )
    is_endless = registers[LAYOUT.arguments[3]] & 0x80000000
    if is_epoll and is_endless and registers[LAYOUT.result] == -errno.EINTR:
        registers[LAYOUT.result] = RESTART_UNLESS_HANDLED
