"""Following every thread of an app, and leaving all as it was but its clock and its luck.

A thread's dice come from those of the thread that started it, by how many that had started before.
So they depend neither on its id, nor on which of two threads runs first.
"""

import os
import resource
import signal
import stat
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from textmcp.host.elf import Elf
from textmcp.host.linux.pinning import ptrace, seccomp
from textmcp.host.linux.pinning.bash_random import pin_bash
from textmcp.host.linux.pinning.entropy import entropy_traps
from textmcp.host.linux.pinning.go_random import pin_go
from textmcp.host.linux.pinning.ptrace import ProcessMemory, Registers, words
from textmcp.host.linux.pinning.seeded_random import Dice
from textmcp.host.linux.pinning.startup import AT_RANDOM, Startup
from textmcp.host.linux.pinning.trapped_call import TrappedCall, hide_interruption
from textmcp.host.linux.pinning.vdso import pin_vdso
from textmcp.host.linux.pinning.walltime import WallTime
from textmcp.host.linux.syscalls import read_file
from textmcp.host.pins import CannotPin, Pins

RETURNED = signal.SIGTRAP | 0x80  # the stop at the end of a system call
BIRTHS = (ptrace.EVENT_FORK, ptrace.EVENT_VFORK, ptrace.EVENT_CLONE)
ADDR_NO_RANDOMIZE, QUERY = 0x40000, 0xFFFFFFFF
GONE = (ProcessLookupError, FileNotFoundError)  # a thread may be killed at any moment
NO_FILTER = 126  # an exit status
SHUT = "keeps its memory shut, as a set-uid or unreadable program does"


@dataclass
class Image:
    """The program that a process runs."""

    memory: ProcessMemory | None = None  # if we can reach it
    clock_at: int | None = None  # the address of its copy of the clock's base
    shares_dice: bool = False  # among its threads, because its work moves from one to another


@dataclass
class Tracee:
    pid: int
    dice: Dice
    on_return: Callable[[], None] | None = None


class Tracer:
    def __init__(self, pins: Pins, warn: Callable[[str, str], None]) -> None:
        """`warn` takes a level and a message."""
        self._pins, self._warn = pins, cache(warn)  # each is said once
        self._time = WallTime(pins.clock) if pins.clock else None
        self._traps = self._time.traps() if self._time else []
        self._traps += entropy_traps() if pins.seed is not None else []
        self._handlers = {seccomp.NUMBERS[trap.name]: trap.handle for trap in self._traps}
        self._threads: dict[int, Tracee] = {}
        self._images: dict[int, Image] = {}
        self._early: dict[int, int] = {}  # threads that stopped before their parent told of them
        self._root = Tracee(os.getpid(), Dice(str(pins.seed).encode()))
        self._has_started = False
        self._file_limits = resource.getrlimit(resource.RLIMIT_NOFILE)

    def fork(self) -> int:
        """As os.fork. The child is traced, and is to exec while the parent calls `await_exec`."""
        gate, opener = os.pipe()
        if not (pid := os.fork()):
            os.close(opener)
            os.read(gate, 1)
            self._prepare_child()
            return 0
        os.close(gate)
        try:
            ptrace.seize(pid)
        except OSError as error:
            os.kill(pid, signal.SIGKILL)
            raise CannotPin(f"ptrace is not allowed here ({error.strerror})") from None
        finally:
            os.close(opener)
        most_files = self._file_limits[1]  # each process takes one
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self._threads[pid] = Tracee(pid, self._root.dice.split("app"))
        self._images[pid] = Image()
        return pid

    def await_exec(self, pid: int) -> None:
        while pid in self._threads and not self._has_started:
            status = os.waitpid(pid, 0)[1]
            if os.WIFEXITED(status) and os.WEXITSTATUS(status) == NO_FILTER:
                raise CannotPin("seccomp filters are not allowed here")
            self.see(pid, status)

    def see(self, tid: int, status: int) -> bool:
        """Take up what waitpid has said of a thread. Returns whether job control has stopped it."""
        has_stopped = False
        if not os.WIFSTOPPED(status):
            self._forget(tid)
        elif tid not in self._threads:
            self._early[tid] = status
        else:
            with suppress(*GONE):
                has_stopped = self._resume(tid, status >> 16, os.WSTOPSIG(status)) == ptrace.LISTEN
        for orphan in list(filter(_is_orphan, self._early)):  # killed, its parent will never tell
            self._adopt(orphan, self._root)
        return has_stopped

    def set_clock(self, base: int) -> None:
        assert self._time
        clock = self._time.clock._replace(base=base)
        self._time.clock, self._pins = clock, self._pins._replace(clock=clock)
        for image in self._images.values():
            self._tell_time(image)

    def close(self) -> None:
        """Leave this process as it was, since another app may inherit from it."""
        resource.setrlimit(resource.RLIMIT_NOFILE, self._file_limits)

    def _prepare_child(self) -> None:
        if self._pins.seed is not None:  # many a hash is that of an address
            ptrace.libc.personality(ptrace.libc.personality(QUERY) | ADDR_NO_RANDOMIZE)
        try:
            seccomp.install(self._traps)
        except OSError:
            os._exit(NO_FILTER)

    def _resume(self, tid: int, event: int, number: int) -> int:
        thread, how, passed_signal = self._threads[tid], ptrace.CONT, 0
        if event == ptrace.EVENT_SECCOMP:
            thread.on_return = self._handle_call(tid, thread)
            how = ptrace.SYSCALL if thread.on_return else how
        elif number == RETURNED and thread.on_return:
            thread.on_return()
        elif event in BIRTHS:
            self._adopt(ptrace.event_message(tid), thread)
        elif event == ptrace.EVENT_EXEC:
            self._pin_program(tid)
        elif event == ptrace.EVENT_STOP:  # by job control, or else the first of a new thread
            how = ptrace.CONT if number == signal.SIGTRAP else ptrace.LISTEN
        else:
            hide_interruption(tid)
            passed_signal = number
        ptrace.request(how, tid, 0, passed_signal)
        return how

    def _handle_call(self, tid: int, thread: Tracee) -> Callable[[], None] | None:
        if not (memory := self._images[thread.pid].memory):
            if self._has_started:  # until then it is our own Python, which may import a module
                self._miss(tid, SHUT)
            return None
        call = TrappedCall(tid, memory, thread.dice)
        try:
            if handle := self._handlers.get(call.number):
                handle(call)
        except CannotPin as cause:
            self._miss(tid, str(cause))
        except (OSError, OverflowError, struct.error):
            pass  # a bad address, which the kernel will refuse
        return call.on_return

    def _adopt(self, tid: int, parent: Tracee) -> None:
        image = self._images.get(parent.pid, Image())
        if os.access(f"/proc/{parent.pid}/task/{tid}", os.F_OK):
            dice = parent.dice if image.shares_dice else parent.dice.split("thread")
            self._threads[tid] = Tracee(parent.pid, dice)
        else:
            self._threads[tid] = Tracee(tid, parent.dice.split("process"))
            self._images[tid] = copy = Image(None, image.clock_at, image.shares_dice)
            with suppress(OSError):  # that matters only once it makes a call
                copy.memory = ProcessMemory(tid)
            self._tell_time(copy)  # it may have been set since the fork
        if tid in self._early:
            self.see(tid, self._early.pop(tid))

    def _forget(self, tid: int) -> None:
        self._threads.pop(tid, None)
        self._early.pop(tid, None)
        if self._time:
            self._time.forget(tid)
        if (image := self._images.pop(tid, None)) and image.memory:
            image.memory.close()

    def _pin_program(self, pid: int) -> None:
        # Whichever thread called exec has taken the id of its process.
        dice = self._threads[caller := ptrace.event_message(pid)].dice
        self._forget(caller)
        self._forget(pid)
        self._threads[pid], self._images[pid] = Tracee(pid, dice), Image()
        try:
            self._patch(pid, self._images[pid], dice)
        except PermissionError:
            self._miss(pid, SHUT)
        except GONE:
            pass
        except (OSError, struct.error) as error:
            self._miss(pid, f"can't be patched ({error})")
        except CannotPin as cause:
            self._miss(pid, str(cause))
        self._has_started = True

    def _patch(self, pid: int, image: Image, dice: Dice) -> None:
        if not (registers := Registers(pid)).is_64_bit:
            raise CannotPin("is a 32-bit program")
        memory = image.memory = ProcessMemory(pid)
        startup = Startup(registers, memory)
        image.clock_at = pin_vdso(startup, memory, self._pins)
        if self._pins.seed is not None:
            memory.write(startup.value(AT_RANDOM), dice.draw("start", 16))
            program = Elf.of_file(f"/proc/{pid}/exe")
            pin_bash(program, startup, memory)
            image.shares_dice = program.is_go
            if program.is_go and not pin_go(program, startup, memory, dice):
                self._warn(
                    "warning",
                    f"{_name(pid)} is not built by Go 1.22 or later for x86-64, so the seed may"
                    " not fix its math/rand, or the order of its maps.",
                )
        if _has_lost_privileges(pid):
            raise CannotPin("is a set-uid or set-gid program, and runs without its privileges")

    def _tell_time(self, image: Image) -> None:
        if image.memory and image.clock_at and self._pins.clock:
            with suppress(OSError):  # it is ending
                image.memory.write(image.clock_at, words(self._pins.clock.base))

    def _miss(self, pid: int, cause: str) -> None:
        """The app itself is refused. It is too late for that when a child is out of reach."""
        cause = f"{_name(pid)} {cause}"
        if not self._has_started:
            os.kill(pid, signal.SIGKILL)
            raise CannotPin(cause)
        self._warn("error", f"The {self._pins} can't be fixed for all of the app: {cause}.")


def _is_orphan(tid: int) -> bool:
    with suppress(*GONE):
        status = read_file(f"/proc/{tid}/status")
        return b"Tgid:\t%d\n" % tid in status and b"PPid:\t%d\n" % os.getpid() in status
    return False


def _has_lost_privileges(pid: int) -> bool:
    program, process = (os.stat(f"/proc/{pid}/{name}") for name in ("exe", ""))  # noqa: PTH116
    is_other_user = program.st_mode & stat.S_ISUID and program.st_uid != process.st_uid
    is_other_group = program.st_mode & stat.S_ISGID and program.st_gid != process.st_gid
    is_restrained = b"NoNewPrivs:\t1" in read_file(f"/proc/{pid}/status")
    return bool(is_other_user or is_other_group) and is_restrained and process.st_uid != 0


def _name(pid: int) -> str:
    return " ".join(read_file(f"/proc/{pid}/comm").decode(errors="replace").split())
