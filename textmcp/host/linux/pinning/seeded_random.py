"""Makes random bytes that depend only on the seed, on who asks, and on what they asked before."""

from collections import Counter
from hashlib import shake_128


class SeededRandom:
    """Draws repeatable random bytes from a key, with a separate sequence for each purpose.

    A draw for one purpose therefore never shifts those for another.
    """

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._draws: Counter[str] = Counter()

    def draw(self, purpose: str, size: int) -> bytes:
        self._draws[purpose] += 1
        return shake_128(self._key + f" {purpose} {self._draws[purpose]}".encode()).digest(size)

    def split(self, purpose: str) -> "SeededRandom":
        """Return a new, independent generator, such as for a child process."""
        return SeededRandom(self.draw(purpose, 16))
