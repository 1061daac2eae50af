"""The members of one room on this node, and sending to them."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from typing import Protocol

from astragal.node import messages
from astragal.node.messages import RESET, Change, Joined
from astragal.room.config import may_enter
from astragal.room.room import Room
from astragal.room.update import Update

_CROWD = 16
_PRESENCE_PAUSE = 1.0
_NEVER_TOLD = (b"", 0.0)


class Member(Protocol):
    """A player's connection, as a node sees it. Sending never waits."""

    player: str
    name: str
    closed: bool
    rooms: dict[str, None]
    """The rooms that it is in, oldest first. The rooms keep this up to date."""

    def send(self, message: bytes) -> None: ...

    def send_later(self, message: bytes) -> None:
        """As one of a crowd: after those to whom `send` sends."""

    def expel(self, reason: str) -> None:
        """Close the connection."""


class Members:
    __slots__ = ("_id", "_recordings", "_told", "players")

    def __init__(self, room_id: str) -> None:
        self.players: Counter[str] = Counter()
        """The number of members that each player has."""
        self._id = room_id
        self._told: dict[Member, tuple[bytes, float]] = {}
        """The presence that each member was last sent, and when."""
        self._recordings: list[list[Update | None]] = []

    def add(self, member: Member) -> None:
        if member not in self._told:
            self._told[member] = _NEVER_TOLD
            self.players[member.player] += 1
            member.rooms[self._id] = None

    def remove(self, member: Member) -> None:
        if self._told.pop(member, None) is not None:
            self.players[member.player] -= 1
            if not self.players[member.player]:
                del self.players[member.player]
            del member.rooms[self._id]

    @contextlib.contextmanager
    def recording(self) -> Iterator[list[Update | None]]:
        """The updates that are sent meanwhile, for one who is yet to be added. None marks a break."""
        recording: list[Update | None] = []
        self._recordings.append(recording)
        try:
            yield recording
        finally:
            self._recordings = [each for each in self._recordings if each is not recording]

    def send_update(self, change: Change, sender: Member | None = None) -> None:
        """Send it to all but its sender, who gets it as a reply."""
        self._record(change.update)
        seated = change.room.players() if len(self._told) > _CROWD else None
        for member in self._told:
            if member is not sender:
                send = member.send if seated is None or member.player in seated else member.send_later
                send(change.message_for(member.player))
        if change.room.config.private:
            self._remove_outsiders(change.room)

    def send_reset(self, room: Room, version: bytes) -> None:
        self._record(None)
        self._remove_outsiders(room)
        for member in self._told:
            member.send(Joined(room, version, room.seat_of(member.player), RESET).message())
            self._told[member] = _NEVER_TOLD

    def send_gone(self) -> None:
        self._record(None)
        for member in list(self._told):
            member.send(messages.gone(self._id))
            self.remove(member)

    def note_told(self, member: Member, presence: bytes) -> None:
        self._told[member] = (presence, time.monotonic())

    def send_presence(self, presence: bytes) -> bool:
        """Tell those who have heard otherwise. False if some must wait, having heard too recently."""
        now, everyone = time.monotonic(), True
        news = (presence, now)
        for member, (told, told_at) in self._told.items():
            if told == presence:
                continue
            if now - told_at < _PRESENCE_PAUSE:
                everyone = False
            else:
                member.send_later(presence)
                self._told[member] = news
        return everyone

    def _remove_outsiders(self, room: Room) -> None:
        for member in list(self._told):
            if not may_enter(room.config, room.state.seating, member.player):
                self.remove(member)

    def _record(self, update: Update | None) -> None:
        for recording in self._recordings:
            recording.append(update)
