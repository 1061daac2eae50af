"""Reaching a player's connections on every node, for notices and bans."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from astragal.node.node import Node
from astragal.refusal import Refused
from astragal.tasks import until_round

_PAUSE = 0.2
_LONGEST_SILENCE = 10.0
"""Well within the time for which news.lua keeps an item."""


class Notice(NamedTuple):
    player: str
    kind: str
    room: str
    game: str


class Item(msgspec.Struct, omit_defaults=True):
    notices: Sequence[Notice] = ()
    banned: str | None = None


class News:
    def __init__(self, node: Node) -> None:
        self._store = node.context.store.news
        self._rooms = node.rooms

    async def tell(self, item: Item) -> None:
        await self._store.tell(msgspec.json.encode(item))

    async def run(self, on_ban: Callable[[str], None]) -> None:
        """Until cancelled: pass on notices, and name each player who may have been banned."""
        heard_at = time.monotonic()
        while True:
            await asyncio.sleep(until_round(_PAUSE))
            with contextlib.suppress(Refused, msgspec.DecodeError):
                for item in await self._store.unread():
                    self._take(msgspec.json.decode(item, type=Item), on_ban)
                if time.monotonic() - heard_at > _LONGEST_SILENCE:
                    for player in self._rooms.connected_players():
                        on_ban(player)
                heard_at = time.monotonic()

    def _take(self, item: Item, on_ban: Callable[[str], None]) -> None:
        if item.banned is not None:
            on_ban(item.banned)
        for player, kind, room, game in item.notices:
            for member in self._rooms.connections_of(player):
                if room not in member.rooms:
                    member.send(
                        msgspec.json.encode({"type": "notice", "kind": kind, "room": room, "game": game})
                    )
