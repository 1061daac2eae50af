"""Who is in a room. Each node stores an entry for its own members, which lapses with the node's lease."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import orjson

from astragal.game import Seat
from astragal.node.heartbeat import Heartbeat

# A node that has just started may not be on this node's list of the living yet.
_NEWCOMER_GRACE = 1.5


class Presence(NamedTuple):
    """One node's members: the players who have seats, and how many others there are."""

    players: tuple[str, ...] = ()
    spectators: int = 0

    @classmethod
    def among(cls, present: Collection[str], seats: Iterable[Seat | None]) -> "Presence":
        players = sorted({seat.player for seat in seats if seat is not None and seat.player in present})
        return cls(tuple(players), len(present) - len(players))

    def encode(self) -> str:
        return orjson.dumps(tuple(self)).decode() if self.players or self.spectators else ""


NOBODY = Presence()


class StoredPresence:
    """The entries that are stored with a room."""

    __slots__ = ("_entries",)

    def __init__(self, stored: bytes | None = None, *, without: str | None = None) -> None:
        self._entries: dict[str, tuple[float, Presence]] = {}
        for node, (written, entry) in orjson.loads(stored or b"{}").items():
            if node != without:
                players, spectators, *_later_additions = orjson.loads(entry)
                self._entries[node] = (int(written) / 1000, Presence(tuple(players), spectators))

    def __bool__(self) -> bool:
        return bool(self._entries)

    def lapsed(self, heartbeat: Heartbeat) -> list[str]:
        return [
            node
            for node, (written, _) in self._entries.items()
            if node not in heartbeat.live_nodes and written < heartbeat.heard_at - _NEWCOMER_GRACE
        ]

    def total(self, heartbeat: Heartbeat, own: Presence = NOBODY) -> Presence:
        lapsed = self.lapsed(heartbeat)
        everyone = [own, *(entry for node, (_, entry) in self._entries.items() if node not in lapsed)]
        players = {player for entry in everyone for player in entry.players}
        return Presence(tuple(players), sum(entry.spectators for entry in everyone))


NO_OTHERS = StoredPresence()
