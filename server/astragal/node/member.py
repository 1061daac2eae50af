"""A node's view of a connection."""

from typing import Protocol

from astragal.refusal import Refused


class Member(Protocol):
    player: str
    name: str
    closed: bool
    rooms: dict[str, None]
    """The rooms that it is in, oldest first. The rooms keep this up to date."""

    def frame(self, message: bytes) -> bytes:
        """The message as it travels, which is the same for every member."""

    def write(self, frame: bytes) -> None:
        """Send without waiting."""


class Caller(Protocol):
    """A member's request, which gets exactly one answer."""

    @property
    def member(self) -> Member: ...

    def reply(self, message: bytes) -> None: ...

    def refuse(self, refusal: Refused) -> None: ...
