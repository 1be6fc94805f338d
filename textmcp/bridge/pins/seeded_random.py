"""This module makes repeatable random bytes from a seed.

Each thread or process can have a separate sequence, so the order in which they run does not change
their bytes. The tracer and the hooks both draw from here, and `hook.cjs` repeats the same steps.
Saved tests hold the values, so these must never change.
"""

from __future__ import annotations

from collections import Counter
from hashlib import shake_128


class SeededRandom:
    """A `SeededRandom` generates repeatable random bytes from a key.

    Each request names a purpose, such as "uuid", and each purpose has a separate sequence. So an
    extra request for one purpose never changes the bytes given for another.
    """

    def __init__(self, key: bytes) -> None:
        self.key = key
        self.draws: Counter[str] = Counter()

    def draw(self, purpose: str, size: int) -> bytes:
        self.draws[purpose] += 1
        return shake_128(self.key + f" {purpose} {self.draws[purpose]}".encode()).digest(size)

    def split(self, purpose: str) -> SeededRandom:
        """Return a new, independent generator, such as for a child process."""
        return SeededRandom(self.draw(purpose, 16))
