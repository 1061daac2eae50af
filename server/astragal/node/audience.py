"""The members of one room on this node, and sending to them."""

import time

from astragal.node import messages
from astragal.node.member import Caller, Member
from astragal.room.room import Room
from astragal.room.update import Update

_CROWD = 16
_PRESENCE_PAUSE = 1.0
_NEVER_TOLD = (b"", 0.0)


class Audience:
    __slots__ = ("_id", "_opening", "members", "players")

    def __init__(self, room_id: str) -> None:
        self.members: dict[Member, tuple[bytes, float]] = {}
        """With the presence that each was last sent, and when."""
        self.players: dict[str, int] = {}
        """The number of members that each player has."""
        self._id = room_id
        self._opening = messages.update_opening(room_id)

    def admit(self, member: Member) -> None:
        if member not in self.members:
            self.members[member] = _NEVER_TOLD
            self.players[member.player] = self.players.get(member.player, 0) + 1
            member.rooms[self._id] = None

    def dismiss(self, member: Member) -> None:
        if self.members.pop(member, None) is not None:
            self.players[member.player] -= 1
            if not self.players[member.player]:
                del self.players[member.player]
            del member.rooms[self._id]

    def send_update(
        self, room: Room, before: Room | None, update: Update, version: bytes, caller: Caller | None = None
    ) -> None:
        """Send the update that made `room`: with the sections changed since `before`, or with all."""
        sender = None if caller is None else caller.member
        alike = not (update.hidden or room.views.game_by_seat)
        public = self._update_for(None, room, before, update, version)
        seated = room.players() if len(self.members) > _CROWD else None
        for member in self.members:
            if member is sender:
                continue
            if seated is not None and member.player not in seated:
                member.socket.send_later(public)
            elif alike or (seat := room.seat_of(member.player)) is None:
                member.socket.send(public)
            else:
                member.socket.send(self._update_for(seat, room, before, update, version))
        if caller is None or sender is None:
            return
        if alike and sender in self.members:
            caller.reply(public)
        else:
            known = before if sender in self.members else None
            caller.reply(self._update_for(room.seat_of(sender.player), room, known, update, version))

    def _update_for(
        self, seat: int | None, room: Room, before: Room | None, update: Update, version: bytes
    ) -> bytes:
        state = room.views.whole(seat) if before is None else room.views.changes(before.views, seat)
        events = update.public if seat is None else update.events_for(seat)
        return messages.update(self._opening, update.seq, version, events, state)

    def send_events(self, room: Room, update: Update, version: bytes) -> None:
        """Send an update that a later one has overtaken, so it has no state."""
        by_seat: dict[int | None, bytes] = {}
        for member in self.members:
            seat = room.seat_of(member.player) if update.hidden else None
            if seat not in by_seat:
                message = messages.update(self._opening, update.seq, version, update.events_for(seat), b"{}")
                by_seat[seat] = message
            member.socket.send(by_seat[seat])

    def send_reset(self, room: Room, version: bytes) -> None:
        for member in self.members:
            member.socket.send(messages.joined(room, version, room.seat_of(member.player), messages.RESET))
            self.members[member] = _NEVER_TOLD

    def send_gone(self) -> None:
        for member in list(self.members):
            member.socket.send(messages.gone(self._id))
            self.dismiss(member)

    def greet(self, member: Member, presence: bytes) -> None:
        member.socket.send(presence)
        self.members[member] = (presence, time.monotonic())

    def send_presence(self, presence: bytes) -> bool:
        """Tell those who have heard otherwise. False if some must wait, having heard too recently."""
        now, everyone = time.monotonic(), True
        news = (presence, now)
        for member, (told, told_at) in self.members.items():
            if told == presence:
                continue
            if now - told_at < _PRESENCE_PAUSE:
                everyone = False
            else:
                member.socket.send_later(presence)
                self.members[member] = news
        return everyone
