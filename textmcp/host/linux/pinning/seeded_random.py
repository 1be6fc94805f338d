"""Random bytes that depend only on the seed, on who asks, and on what they have asked before."""

from collections import Counter
from hashlib import shake_128


class Dice:
    """Each purpose has a sequence of its own, so a draw for one never shifts those for another."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._draws: Counter[str] = Counter()

    def draw(self, purpose: str, size: int) -> bytes:
        self._draws[purpose] += 1
        return shake_128(self._key + f" {purpose} {self._draws[purpose]}".encode()).digest(size)

    def split(self, purpose: str) -> "Dice":
        return Dice(self.draw(purpose, 16))
