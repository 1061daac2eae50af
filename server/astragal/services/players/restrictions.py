"""Bans and mutes. The player's shard has the truth, and no node keeps a copy."""

import asyncio
import contextlib
import math

from astragal.node.node import Node
from astragal.redis.errors import Damaged, Unavailable
from astragal.refusal import Refused
from astragal.services.players.news import Item, News
from astragal.store.players import Restriction, RestrictionKind

_RETRY_PAUSE = 0.5
_WORDS: dict[RestrictionKind, str] = {"ban": "banned", "mute": "muted"}


class Restrictions:
    def __init__(self, node: Node, news: News) -> None:
        self._store = node.context.store.players
        self._tasks = node.context.tasks
        self._rooms = node.rooms
        self._news = news
        self._bans_heard = 0

    async def impose(self, player: str, kind: RestrictionKind, restriction: Restriction) -> None:
        """In place of any earlier one."""
        await self._store.restrict(player, kind, restriction)
        if kind == "ban":
            await self._news.tell(Item(banned=player))

    async def lift(self, player: str, kind: RestrictionKind) -> None:
        await self._store.lift(player, kind)

    async def in_force(self, player: str) -> dict[RestrictionKind, Restriction | None]:
        return {kind: await self._store.restriction(player, kind) for kind in _WORDS}

    async def refuse_if(self, player: str, kind: RestrictionKind) -> None:
        if restriction := await self._store.restriction(player, kind):
            raise _refusal(kind, restriction)

    async def admit(self, player: str, name: str, is_guest: bool) -> None:
        """For a `hello`. The connection must then be made known before anything else is awaited."""
        heard = self._bans_heard
        if ban := await self._store.greet(player, name, is_guest):
            raise _refusal("ban", ban)
        if heard != self._bans_heard:  # That may have been their ban, and have come too early to find them.
            self._tasks.spawn(self._expel_if_banned(player))

    def hear_of_ban(self, player: str) -> None:
        self._bans_heard += 1
        self._tasks.spawn(self._expel_if_banned(player))

    async def _expel_if_banned(self, player: str) -> None:
        while self._rooms.connections_of(player):
            with contextlib.suppress(Unavailable, Damaged):
                if await self._store.restriction(player, "ban"):
                    for member in self._rooms.connections_of(player):
                        member.expel(_WORDS["ban"])
                return
            await asyncio.sleep(_RETRY_PAUSE)


def _refusal(kind: RestrictionKind, restriction: Restriction) -> Refused:
    reason, seconds = restriction
    how_long = "" if seconds is None else f" for {math.ceil(seconds)} s more"
    why = f": {reason}" if reason else ""
    return Refused("forbidden", f"you are {_WORDS[kind]}{how_long}{why}", _WORDS[kind])
