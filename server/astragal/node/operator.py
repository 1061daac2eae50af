"""An operator's way into the stored rooms. It is no node: it takes no lease and fires no timers."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack
from typing import Any, Self

import msgspec

from astragal.config import Settings
from astragal.game import Game
from astragal.node import records
from astragal.node.context import Context
from astragal.node.node import Node
from astragal.refusal import Refused
from astragal.room import acting
from astragal.room.terms import room_section
from astragal.store.errors import Unavailable
from astragal.store.store import open_store


class Operator:
    def __init__(self, settings: Settings, games: Mapping[str, type[Game]]) -> None:
        self._settings = settings
        self._games = games
        self._exits = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as exits:
            store = await exits.enter_async_context(open_store(self._settings))
            self._node = Node(Context(self._settings, store, self._games))
            await self._node.context.heartbeat.listen_only()
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._exits.aclose()

    async def secret(self) -> str:
        """The secret that signs tokens."""
        return (*self._settings.secrets, self._node.context.heartbeat.secret)[0]

    async def rooms(self) -> AsyncIterator[dict[str, Any]]:
        """Every room's `room` section, with its `seq` and the time `at` of its last update."""
        context = self._node.context
        async for room_id in context.store.room_ids():
            try:
                charter, state = await records.peek(context, room_id)
            except Unavailable:
                raise
            except Refused as refusal:
                if refusal.code != "no_room":
                    yield {"id": room_id, "game": "?", "status": "unreadable", "seats": []}
            else:
                section = msgspec.json.decode(msgspec.json.encode(room_section(charter, state.lineup)))
                yield {**section, "seq": state.seq, "at": state.at}

    async def show(self, room_id: str) -> dict[str, Any]:
        """The room as a spectator sees it."""
        live = self._node.open(room_id)
        room = await live.jobs.ask(live.replica.sync)
        return {"seq": room.state.seq, "at": room.state.at, **msgspec.json.decode(room.views.whole(None))}

    async def close(self, room_id: str) -> None:
        live = self._node.open(room_id)
        await live.jobs.ask(lambda: live.play(lambda room: acting.close, settle=False))
