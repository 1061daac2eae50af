"""What there is of a player outside any one room: their name, rooms and notices, bans and mutes, erasure."""

import asyncio
import contextlib

from astragal.node.node import Node
from astragal.node.relay import Consumer
from astragal.redis.errors import Damaged
from astragal.refusal import Refused, log_if_fault
from astragal.room.events import Event, players_of
from astragal.room.room import Room
from astragal.room.state import FORMAT
from astragal.services.players.erasure import Erasure
from astragal.services.players.my_rooms import MyRooms, StoredRoom
from astragal.services.players.news import Item, News, Notice
from astragal.services.players.restrictions import Restrictions
from astragal.store.players import Place

_NOTICES = ("invited", "started", "turn", "finished")
_PLACES: dict[str, Place] = {
    "created": "seated",
    "seating": "seated",
    "started": "seated",
    "turn": "still_seated",
    "finished": "finished",
    "expired": "gone",
    "deleted": "gone",
}


class Players:
    def __init__(self, node: Node) -> None:
        self._context = node.context
        self._news = News(node)
        self.restrictions = Restrictions(node, self._news)
        self.erasure = Erasure(node)
        self.rooms = MyRooms(node.context, self.erasure)
        self.consumer = Consumer("players", tuple(_PLACES), self._follow)

    async def run(self) -> None:
        await self._news.run(self.restrictions.hear_of_ban)

    async def name(self, player: str) -> str | None:
        return await self._context.store.players.name(player)

    def note_entry(self, room: Room, player: str, name: str) -> None:
        """Keep a seated player's name, and list the room: one of an older release has told nobody."""
        found = StoredRoom(room.config, room.state)

        async def note(each: str) -> None:
            with contextlib.suppress(Refused):  # The next entry does it.
                place, given = found.place_for(each), name if each == player else ""
                await self.rooms.place(each, room.config.id, place, found.at(), given)

        for each in players_of(room.config, room.state):
            if each == player or room.config.format < FORMAT:
                self._context.tasks.spawn(note(each))

    async def _follow(self, event: Event) -> None:
        """The lists come first, since a client that gets a notice goes and reads its own."""
        players, place = event.concerns(), _place(event)
        places: dict[str, Place] = dict.fromkeys(players, place) | dict.fromkeys(event.left, "left")
        await asyncio.gather(*(self._place(event, *each) for each in places.items()))
        kind, told = ("invited", event.invited) if event.type == "created" else (event.type, players)
        if told and kind in _NOTICES and place != "left":
            await self._news.tell(Item([Notice(player, kind, event.room, event.game) for player in told]))

    async def _place(self, event: Event, player: str, place: Place) -> None:
        try:
            name = next((seat.name for seat in event.seats or () if seat and seat.player == player), "")
            await self.rooms.place(player, event.room, place, event.at, name)
        except Damaged as error:  # One player's keys must not hold up everyone's lists.
            log_if_fault(error, f"listing room {event.room}")


def _place(event: Event) -> Place:
    if event.result is not None and event.result.how == "merged":
        return "left"
    return "finished" if event.type == "seating" and event.status == "finished" else _PLACES[event.type]
