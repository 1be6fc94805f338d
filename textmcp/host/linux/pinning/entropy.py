"""This module gives a traced program repeatable bytes, derived from the seed, when the program
calls `getrandom` or reads /dev/urandom.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count

from textmcp.bridge.pins.seeded_random import SeededRandom
from textmcp.host.linux.pinning.seccomp import Trap, equals
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.pins import CannotPin

DEVICES = (b"/dev/urandom", b"/dev/random")
UUID_FILE = b"/proc/sys/kernel/random/uuid"
MAX_DRAW = 2**25 - 1  # getrandom promises no more bytes than this.
PIPE_SIZE = 2**16


def entropy_traps() -> list[Trap]:
    # A filter can't see a path, so every file that is opened just for reading is a stop.
    other_uses = os.O_ACCMODE | os.O_DIRECTORY | os.O_PATH
    return [
        Trap("getrandom", _getrandom),
        Trap("open", lambda call: _open(call, 0), (equals(1, 0, other_uses),)),
        Trap("openat", lambda call: _open(call, 1), (equals(2, 0, other_uses),)),
    ]


def _getrandom(call: TrappedCall) -> None:
    address, size, flags = call.arguments[:3]
    if size > 0:
        data = call.random.draw(f"getrandom {size} {flags & 0xFF}", min(size, MAX_DRAW))
        call.memory.write(address, data)
        call.answer(len(data))


def _open(call: TrappedCall, argument: int) -> None:
    path = call.memory.read(call.arguments[argument], len(UUID_FILE) + 1).partition(b"\0")[0]
    if path in DEVICES:
        random = call.random.split("device")
        _open_pipe_instead(call, argument, (random.draw("read", PIPE_SIZE) for _ in count()))
    elif path == UUID_FILE:
        _open_pipe_instead(call, argument, _uuid(call.random))


def _uuid(random: SeededRandom) -> Iterator[bytes]:
    from uuid import UUID

    yield f"{UUID(bytes=random.draw('uuid', 16), version=4)}\n".encode()


def _open_pipe_instead(call: TrappedCall, argument: int, chunks: Iterator[bytes]) -> None:
    """Redirect a traced program's `open` call to a pipe that we fill with `chunks`.

    `argument` is the index of the call's path argument. The pipe's name is removed once the call
    returns.
    """
    path = f"/dev/shm/textmcp-{os.urandom(8).hex()}"
    with suppress(OSError):
        os.mkfifo(path)
    if not os.access(f"/proc/{call.tid}/root{path}", os.F_OK):
        with suppress(OSError):
            os.unlink(path)  # noqa: PTH108
        raise CannotPin("reads a random device, which takes a /dev/shm that it shares with textmcp")
    both_ends = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    os.fchmod(both_ends, 0o644)  # The app may have become another user.
    first = next(chunks)
    rest = chain([first[os.write(both_ends, first) :]], chunks)

    def keep_it_full(result: int) -> int:
        pipe = os.open(path, os.O_WRONLY)
        os.close(both_ends)
        os.unlink(path)  # noqa: PTH108
        threading.Thread(target=_write_all, args=(rest, pipe), daemon=True).start()
        return result

    call.amend(argument, f"{path}\0".encode(), keep_it_full)


def _write_all(chunks: Iterator[bytes], pipe: int) -> None:
    # A signal cuts a write short, and each stop of the app sends one. A buffered file goes on.
    with suppress(BrokenPipeError), os.fdopen(pipe, "wb") as file:
        file.writelines(chunks)
