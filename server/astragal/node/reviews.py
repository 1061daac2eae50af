"""A finished room's review. One node works it out from the record, in the bots' processes."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, Protocol

import orjson

from astragal.game import Illegal
from astragal.node.bots import BotPool
from astragal.node.node import Node
from astragal.node.records import Reader
from astragal.refusal import Refused, illegal
from astragal.room.errors import GameFault
from astragal.room.thinking import Calculation
from astragal.store.keys import RoomKeys

_KEPT = 24 * 3600
_LEASE = 15
_LONGEST_WAIT = 8
"""Less than the SDKs give a request, so that they hear why and ask again."""
_POLL = 0.1
_PAST_THE_END = 10**15


class Review(Protocol):
    """One room's, still to be written. It is made from the room's options, or refuses them as `Illegal`."""

    async def write(
        self,
        updates: AsyncIterable[Mapping[str, Any]],
        compute: Callable[[Callable[[], Any]], Awaitable[Any]],
    ) -> dict[str, Any]:
        """`compute` calls a function, which it pickles, off the event loop. The result comes back as JSON."""


Reviewers = Mapping[str, Callable[[Mapping[str, Any]], Review]]
"""By game."""


class Reviews:
    def __init__(self, node: Node, pool: BotPool, reviewers: Reviewers) -> None:
        self._context = node.context
        self._store = node.context.store.reviews
        self._record = node.rooms.record
        self._pool = pool
        self._reviewers = reviewers

    async def read(self, room_id: str, reader: Reader, address: str) -> bytes:
        """As JSON, for whoever may read the record. Any work counts against `address`."""
        room = _plain(await self._record(room_id, _PAST_THE_END, reader))["room"]
        review, claim = self._review_of(room), secrets.token_hex(8).encode()
        keys = self._context.store.keys.of_room(room["id"])
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT):
                while not (held := await self._store.claim(keys, claim, _LEASE)).startswith(b"{"):
                    if held == claim:
                        # The work outlives this request, or a busy node might never finish a long match.
                        work = self._write(review, room["game"], keys, claim, self._context.origin(address))
                        return await asyncio.shield(self._context.tasks.spawn(work))
                    await asyncio.sleep(_POLL)
                return held
        raise Refused("unavailable", "the review is still being worked out: ask again", retry_after=1)

    def _review_of(self, room: Mapping[str, Any]) -> Review:
        if room["game"] not in self._reviewers:
            raise illegal("no_review", f"a game of {room['game']} cannot be reviewed")
        try:
            review = self._reviewers[room["game"]](room["options"])
        except Illegal as refusal:
            raise illegal("no_review", str(refusal)) from None
        if room["status"] != "finished":
            raise illegal("not_finished", "a room can be reviewed once it has finished")
        return review

    async def _write(self, review: Review, game: str, keys: RoomKeys, claim: bytes, origin: str) -> bytes:
        async def compute(function: Callable[[], Any]) -> Any:
            async with self._pool.queue.place(origin, "review"):
                thought = await self._pool.think(game, Calculation(function))
            if thought.action is None:
                raise GameFault(game, f"its review failed: {thought.error}") from RuntimeError(
                    thought.traceback
                )
            return thought.action["result"]

        async def hold_claim() -> None:
            while True:
                await asyncio.sleep(_LEASE / 3)
                with contextlib.suppress(Refused):
                    await self._store.claim(keys, claim, _LEASE)

        holding = asyncio.create_task(hold_claim())
        try:
            text = orjson.dumps(await review.write(self._updates(keys.id), compute))
        except Exception:
            await self._store.give_up(keys, claim)
            raise
        finally:
            holding.cancel()
        await self._store.keep(keys, text, _KEPT)
        return text

    async def _updates(self, room_id: str) -> AsyncIterator[dict[str, Any]]:
        since = 0
        while since is not None:
            page = _plain(await self._record(room_id, since))
            for update in page["updates"]:
                yield update
            since = page["next"]


def _plain(page: dict[str, Any]) -> Any:
    """A record is made for sending, with its parts already encoded."""
    return orjson.loads(orjson.dumps(page))
