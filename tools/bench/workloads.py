"""Makes the output that an emulator is timed on, for a 100x32 grid.

`python workloads.py FOLDER` writes each workload to a file.
"""

import itertools
import random
import sys
from collections.abc import Iterator
from pathlib import Path

CORPUS = Path(__file__).parents[2] / "tests" / "terminal" / "corpus"
WORDS = "pear plum quince medlar damson walnut hazel cherry fig mulberry sloe crate ripe"
SCREENS = "nvim-popup textual-modal mc-menu htop-tree fzf-full dialog-checklist nano-search"


def plain(rng: random.Random) -> Iterator[bytes]:
    """Yield the lines of an endless log without colours."""
    for n in itertools.count():
        words = " ".join(rng.choices(WORDS.split(), k=rng.randint(2, 14)))
        yield f"12:{n // 60 % 60:02}:{n % 60:02} INFO job={n} {words}\r\n".encode()


def wide(rng: random.Random) -> Iterator[bytes]:
    """Yield the lines of an endless log in wide characters, of which some wrap."""
    for n in itertools.count():
        text = "".join(chr(rng.randrange(0x4E00, 0x5200)) for _ in range(rng.randint(10, 70)))
        yield f"job={n} {text}\r\n".encode()


def coloured(rng: random.Random) -> Iterator[bytes]:
    """Yield endless lines of text that change colour at every word."""
    while True:
        colours = [f"3{rng.randrange(8)}", f"1;3{rng.randrange(8)}", f"38;5;{rng.randrange(256)}"]
        words = rng.choices(WORDS.split(), k=rng.randint(4, 13))
        yield (" ".join(f"\x1b[{rng.choice(colours)}m{w}\x1b[0m" for w in words) + "\r\n").encode()


def redraws(rng: random.Random) -> Iterator[bytes]:
    """Yield captures of full-screen programs, over and over. Stock pyte survives these ones."""
    captures = [(CORPUS / f"app-{name}.bin").read_bytes() for name in SCREENS.split()]
    yield from itertools.cycle(captures)


def gradient(rng: random.Random) -> Iterator[bytes]:
    """Yield rows with a new 24-bit colour in every cell, which defeats any cache."""
    for n in itertools.count():
        cells = ("\x1b[38;2;{};{};{}m▀".format(*rng.randbytes(3)) for _ in range(100))
        yield f"\x1b[{n % 32 + 1}H{''.join(cells)}".encode()


def build(size: int = 2_000_000) -> dict[str, bytes]:
    """Return at least `size` bytes of each workload, by name. They are the same on every run."""
    workloads = {}
    for make in (plain, wide, coloured, redraws, gradient):
        data, pieces = bytearray(), make(random.Random(1))
        while len(data) < size:
            data += next(pieces)
        workloads[make.__name__] = bytes(data)
    return workloads


if __name__ == "__main__":
    for name, data in build().items():
        Path(sys.argv[1], f"{name}.bin").write_bytes(data)
