"""What gear asks of the game around it."""

from typing import Protocol


class Purse(Protocol):
    """A player's money and standing."""

    def money(self) -> int: ...

    def rep(self) -> int: ...

    def spend(self, n: int, /) -> bool:
        """Take `n`, or take nothing and return False."""


class Pack(Protocol):
    """The items that a player carries."""

    def count(self, item: str, /) -> int: ...

    def add(self, item: str, n: int, /) -> int:
        """Return how many of the `n` it took."""


class World(Protocol):
    """What is on sale."""

    def hidden(self, kind: str, /) -> bool: ...
