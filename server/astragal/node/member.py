"""A node's view of a connection."""

from typing import Protocol

from astragal.refusal import Refused


class Outlet(Protocol):
    def send(self, message: bytes) -> None:
        """Send without waiting."""

    def send_later(self, message: bytes) -> None:
        """The same, but as one of a crowd: after those to whom `send` sends."""


class Member(Protocol):
    player: str
    name: str
    closed: bool
    rooms: dict[str, None]
    """The rooms that it is in, oldest first. The rooms keep this up to date."""

    @property
    def socket(self) -> Outlet: ...


class Caller(Protocol):
    """A member's request, which gets exactly one answer."""

    @property
    def member(self) -> Member: ...

    def reply(self, message: bytes) -> None: ...

    def refuse(self, refusal: Refused) -> None: ...
