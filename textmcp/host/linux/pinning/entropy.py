"""The kernel's sources of randomness, answered from the seed."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count

from textmcp.host.linux.pinning.seccomp import Trap, equals
from textmcp.host.linux.pinning.seeded_random import Dice
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.pins import CannotPin

DEVICES = (b"/dev/urandom", b"/dev/random")
UUID_FILE = b"/proc/sys/kernel/random/uuid"
MAX_DRAW = 2**25 - 1  # the most that getrandom promises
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
        data = call.dice.draw(f"getrandom {size} {flags & 0xFF}", min(size, MAX_DRAW))
        call.memory.write(address, data)
        call.answer(len(data))


def _open(call: TrappedCall, argument: int) -> None:
    path = call.memory.read(call.arguments[argument], len(UUID_FILE) + 1).partition(b"\0")[0]
    if path in DEVICES:
        dice = call.dice.split("device")
        _serve(call, argument, (dice.draw("read", PIPE_SIZE) for _ in count()))
    elif path == UUID_FILE:
        _serve(call, argument, _uuid(call.dice))


def _uuid(dice: Dice) -> Iterator[bytes]:
    from uuid import UUID

    yield f"{UUID(bytes=dice.draw('uuid', 16), version=4)}\n".encode()


def _serve(call: TrappedCall, argument: int, chunks: Iterator[bytes]) -> None:
    """Have it open a pipe in the file's place. That needs a name only until then."""
    path = f"/dev/shm/textmcp-{os.urandom(8).hex()}"
    with suppress(OSError):
        os.mkfifo(path)
    if not os.access(f"/proc/{call.tid}/root{path}", os.F_OK):
        with suppress(OSError):
            os.unlink(path)  # noqa: PTH108
        raise CannotPin("reads a random device, which takes a /dev/shm that it shares with textmcp")
    both_ends = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    os.fchmod(both_ends, 0o644)  # the app may have become another user
    first = next(chunks)
    rest = chain([first[os.write(both_ends, first) :]], chunks)

    def keep_it_full(result: int) -> int:
        pipe = os.open(path, os.O_WRONLY)
        os.close(both_ends)
        os.unlink(path)  # noqa: PTH108
        threading.Thread(target=_pour, args=(rest, pipe), daemon=True).start()
        return result

    call.amend(argument, f"{path}\0".encode(), keep_it_full)


def _pour(chunks: Iterator[bytes], pipe: int) -> None:
    # A signal cuts a write short, and each stop of the app sends one. A buffered file goes on.
    with suppress(BrokenPipeError), os.fdopen(pipe, "wb") as file:
        file.writelines(chunks)
