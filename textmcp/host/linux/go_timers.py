"""This module reads the pending timers of a Go program from its memory.

Go's threads sleep only until the nearest timer, even a stopped one, so a renderer's tick hides a
debounce. The runtime keeps a heap of timers in each scheduler (`p`), and a list of the schedulers
(`allp`) among its globals. Programs are often stripped, so both are found by their shape. Each
timer points back at its owner, which proves a find. Without that proof the threads' timeouts stand.
"""

import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from textmcp.host.elf import AT_ENTRY, Elf
from textmcp.host.linux.syscalls import NAMES, read_file
from textmcp.host.process_probe import ThreadState, Wait

MAX_GLOBALS = 4 * 2**20  # More bytes than this would take seconds to search.
MAX_SCHEDULERS = 1024
SCHEDULER_WORDS = 2560  # The heap is at about word 1,700 in Go 1.26.
MAX_TIMERS = 85  # These are the top four levels of a heap, which has the nearest first.
MAX_SEARCHES = 10
UNREADABLE = (OSError, LookupError, OverflowError, struct.error)  # A file may turn empty.


class TimerLayout(NamedTuple):
    """A `TimerLayout` gives the offsets of fields in the Go runtime's `timer` struct, counted in
    8-byte words.

    The field `period` comes right after `when`.
    """

    owner: int
    when: int
    argument: int


BEFORE_1_23 = TimerLayout(owner=0, when=1, argument=5)
SINCE_1_23 = TimerLayout(owner=8, when=2, argument=6)
SINCE_1_25 = TimerLayout(owner=9, when=3, argument=7)
TIMER_WORDS = 10
# Before 1.23 a timer has a status, and if it was moved, a new time. Since then it has flags.
STATUS, NEW_WHEN, STOPPED_STATUSES, MOVED_STATUSES = 8, 7, (3, 4, 5), (7, 8)
FLAGS, STOPPED_FLAG = 1, 0x400


class GoTimers:
    """`GoTimers` finds the pending timers in an app's Go processes, and adds them to the list of
    what the app's threads are waiting for.
    """

    def __init__(self) -> None:
        self._runtimes: dict[tuple[int, str], GoRuntime] = {}

    def reveal(self, waits: Sequence[Wait]) -> tuple[Wait, ...]:
        """Return `waits`, the list of what each thread waits for, with an entry added for each
        pending Go timer.

        The timeouts of Go's threads are cleared, since the timers are more exact.
        """
        known, self._runtimes = self._runtimes, {}
        revealed: list[Wait] = []
        for process, group in groupby(waits, lambda wait: (wait.pid, wait.program)):
            threads = list(group)
            if len(threads) > 2:  # Every Go program has more threads than that.
                self._runtimes[process] = runtime = known.get(process) or GoRuntime(process[0])
                with suppress(*UNREADABLE):
                    threads = runtime.reveal(threads)
            revealed += threads
        return tuple(revealed)


class GoRuntime:
    """A `GoRuntime` reads the pending timers of one Go process from that process's memory.

    It finds none if the process is not a Go program.
    """

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._searches_left = MAX_SEARCHES
        self._searched: set[tuple[int, int]] = set()  # Each is a thread's id and count of wakes.
        self._globals = range(0)
        self._schedulers = 0  # This is the address of the list of schedulers.
        self._heap = 0  # This is the offset of the heap within a scheduler.
        self._layout: TimerLayout | None = None
        self._lengths: dict[tuple[int, int], float] = {}  # The key is a timer's address and time.

    def reveal(self, threads: list[Wait]) -> list[Wait]:
        if self._layout is None and self._searches_left:
            # An empty heap can't be recognized, so each new wait for a timer is worth a search.
            waiting = {(t.tid, t.wakes) for t in threads if self._awaits_timer(t)} - self._searched
            if waiting:
                self._searched |= waiting
                self._searches_left -= 1
                self._search()
        if self._layout is None:
            return threads
        now = time.monotonic()
        timers = []
        for address, when, period in sorted(self._pending(self._layout)):
            # Only a ticker keeps its length. Another's is what was left when it was first seen.
            left = self._lengths.setdefault((address, when), max(when / 1e9 - now, 0.0))
            timers.append(
                Wait(
                    self._pid,
                    address,
                    threads[0].program,
                    ThreadState.TIMER,
                    wakes=when,
                    background=threads[0].background,
                    timeout=period / 1e9 or left,
                    deadline=when / 1e9,
                    repeats=period > 0,
                )
            )
        # One may be missed while the heap is being sorted, so each is remembered past its time.
        self._lengths = {key: left for key, left in self._lengths.items() if key[1] / 1e9 > now - 1}
        return [*map(self._without_timeout, threads), *timers]

    def _awaits_timer(self, thread: Wait) -> bool:
        """Tell whether a thread is in an epoll with a timeout, which is how Go awaits a timer.

        A timeout in `poll` or `select` comes from the app's code, and not from Go's runtime.
        """
        if thread.doing != ThreadState.POLLING or thread.timeout is None:
            return False
        number = read_file(f"/proc/{self._pid}/task/{thread.tid}/syscall").split()[0]
        return number.isdigit() and NAMES.get(int(number)) == "epoll_wait"

    def _without_timeout(self, thread: Wait) -> Wait:
        if thread.doing in (ThreadState.LOCKED, ThreadState.SLEEPING) or self._awaits_timer(thread):
            return thread._replace(timeout=None, deadline=0.0)
        return thread

    def _pending(self, layout: TimerLayout) -> Iterator[tuple[int, int, int]]:
        """Yield the address, due time and period of each of the app's pending timers."""
        for address in self._addresses(layout):
            timer = self._words(address, TIMER_WORDS)
            when, period = timer[layout.when : layout.when + 2]
            if layout == BEFORE_1_23:
                status = timer[STATUS] & 0xFFFFFFFF
                is_stopped = status in STOPPED_STATUSES
                when = timer[NEW_WHEN] if status in MOVED_STATUSES else when
            else:
                is_stopped = bool(timer[FLAGS] & STOPPED_FLAG)
            # The runtime's own timer, for returning memory, is about one of its globals.
            if when and not is_stopped and timer[layout.argument] not in self._globals:
                yield address, when, period

    def _addresses(self, layout: TimerLayout) -> Iterator[int]:
        stride = 1 if layout == BEFORE_1_23 else 2  # Since 1.23 an entry also has the time.
        first, count = self._words(self._schedulers, 2)
        for scheduler in self._words(first, min(count, MAX_SCHEDULERS)):
            first, count = self._words(scheduler + self._heap, 2)
            yield from filter(None, self._words(first, min(count, MAX_TIMERS) * stride)[::stride])

    def _search(self) -> None:
        program = Elf.of_file(f"/proc/{self._pid}/exe")
        section = program.sections.get(".bss")
        if not (program.is_go and section and section.size <= MAX_GLOBALS):
            self._searches_left = 0
            return
        auxiliary = dict(struct.iter_unpack("QQ", read_file(f"/proc/{self._pid}/auxv")))
        start = section.address + auxiliary[AT_ENTRY] - program.entry
        self._globals = range(start, start + section.size)
        for offset, first, count in _slices(self._words(start, section.size // 8), MAX_SCHEDULERS):
            with suppress(*UNREADABLE):
                schedulers = self._words(first, count)
                ids = (self._words(each, 1)[0] & 0xFFFFFFFF for each in schedulers)
                is_numbered = all(found == index for index, found in enumerate(ids))
                # A heap further on than another is that of the next scheduler in memory.
                if is_numbered and (heaps := [h for each in schedulers for h in self._heaps(each)]):
                    self._schedulers = start + offset
                    self._heap, self._layout = min(heaps)
                    return

    def _heaps(self, scheduler: int) -> Iterator[tuple[int, TimerLayout]]:
        for offset, entries, _ in _slices(self._words(scheduler, SCHEDULER_WORDS), 2**20):
            with suppress(*UNREADABLE):
                timer = self._words(self._words(entries, 1)[0], TIMER_WORDS)
                for layout in (BEFORE_1_23, SINCE_1_23, SINCE_1_25):
                    # Since 1.23 the owner is a struct that has a lock, and then the heap.
                    owner = scheduler if layout == BEFORE_1_23 else scheduler + offset - 8
                    if timer[layout.owner] == owner:
                        yield offset, layout

    def _words(self, address: int, count: int) -> tuple[int, ...]:
        data = read_file(f"/proc/{self._pid}/mem", 8 * count, address) if count else b""
        return struct.unpack(f"{count}Q", data)


def _slices(words: Sequence[int], longest: int) -> Iterator[tuple[int, int, int]]:
    """Search the memory `words` for anything that looks like a non-empty Go slice.

    Yield the byte offset of each within `words`, the address of its elements, and its length.
    """
    triples = zip(words, words[1:], words[2:], strict=False)
    for index, (address, length, capacity) in enumerate(triples):
        if 0 < length <= capacity <= longest < address:
            yield 8 * index, address, length
