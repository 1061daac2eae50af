"""Dice that anyone can check: every draw follows from a committed seed and the players' entropy.

>>> seed = bytes(32)
>>> mix = stir(FIRST_MIX, "anything a player likes")
>>> draw(seed, mix, 0, below=16) == draw(seed, mix, 0, below=16)
True
"""

import hmac
from hashlib import sha256

__all__ = ["FIRST_MIX", "commitment", "draw", "stir"]

FIRST_MIX = bytes(32)


def commitment(seed: bytes) -> str:
    """What a room shows of its seed before play: the SHA-256, in hex."""
    return sha256(seed).hexdigest()


def stir(mix: bytes, entropy: str) -> bytes:
    """The mix after a player's entropy has gone into it."""
    return sha256(mix + entropy.encode()).digest()


def draw(seed: bytes, mix: bytes, number: int, below: int) -> int:
    """The room's draw of this number: a whole number from 0 to `below` - 1."""
    if type(below) is not int or below < 1:
        raise ValueError(f"a draw must be below a whole number of at least 1, not {below!r}")
    return int.from_bytes(hmac.digest(seed, mix + number.to_bytes(8), "sha256")) % below
