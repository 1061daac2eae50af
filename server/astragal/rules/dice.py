"""Dice that anyone can check: every draw follows from a committed seed and the players' entropy.

>>> seed = bytes(32)
>>> mix = stir(FIRST_MIX, "anything a player likes")
>>> draw(seed, mix, 0, below=16) == draw(seed, mix, 0, below=16)
True
"""

from astragal.rules._hashing import sha256

__all__ = ["FIRST_MIX", "commitment", "draw", "stir"]

FIRST_MIX = bytes(32)
_BLOCK = 64
_INNER_PAD, _OUTER_PAD = (bytes(byte ^ pad for byte in range(256)) for pad in (0x36, 0x5C))


def commitment(seed: bytes) -> str:
    """What a room shows of its seed before play: the SHA-256, in hex."""
    return sha256(seed).hexdigest()


def stir(mix: bytes, entropy: str) -> bytes:
    """The mix after a player's entropy has gone into it."""
    return sha256(mix + entropy.encode()).digest()


def draw(seed: bytes, mix: bytes, number: int, below: int) -> int:
    """The room's draw of this number: a whole number from 0 to `below` - 1."""
    return Dice(seed).draw(mix, number, below)


class Dice:
    """HMAC-SHA256 as RFC 2104 has it, keyed once. `hmac.digest` gives the same in twice the time."""

    __slots__ = ("_inner", "_outer")

    def __init__(self, seed: bytes) -> None:
        key = (seed if len(seed) <= _BLOCK else sha256(seed).digest()).ljust(_BLOCK, b"\0")
        self._inner, self._outer = sha256(key.translate(_INNER_PAD)), sha256(key.translate(_OUTER_PAD))

    def draw(self, mix: bytes, number: int, below: int) -> int:
        if type(below) is not int or below < 1:
            raise ValueError(f"a draw must be below a whole number of at least 1, not {below!r}")
        inner, outer = self._inner.copy(), self._outer.copy()
        inner.update(mix + number.to_bytes(8))
        outer.update(inner.digest())
        return int.from_bytes(outer.digest()) % below
