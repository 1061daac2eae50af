"""A node: the rooms that it has in use, and their upkeep."""

import asyncio
import itertools
import time
from collections.abc import Iterator
from functools import partial

import orjson

from astragal.node import requests
from astragal.node.bots import BotPool
from astragal.node.context import Context
from astragal.node.live_room import LiveRoom
from astragal.node.lobby import Lobby
from astragal.node.member import Caller, Member
from astragal.node.presence import NO_OTHERS
from astragal.node.quickplay import Quickplay
from astragal.node.timers import Timers
from astragal.room.acting import Act
from astragal.room.founding import Plan
from astragal.room.ids import clean_id, derived_id, random_id
from astragal.room.room import Room
from astragal.shards import SHARDS

_ROUND_PAUSE = 0.25
_ROUNDS_A_SURVEY = 4
_SHARDS_SWEPT_A_ROUND = 4


class Node:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.rooms: dict[str, LiveRoom] = {}
        self.changed_presence: set[LiveRoom] = set()
        self.lobby = Lobby(context)
        self.quickplay = Quickplay(context, self.open)
        context.heartbeat.on_lapse = self._doubt_everything

    def open(self, room_id: str) -> LiveRoom:
        """The room of this id as a person typed it. Give it a job at once: an idle, empty one is dropped."""
        live = self.rooms.get(room_id)
        if live is None:
            room_id = clean_id(room_id)
            live = self.rooms.get(room_id) or self.rooms.setdefault(room_id, LiveRoom(self, room_id))
        return live

    def create(self, caller: Caller, plan: Plan, key: str | None) -> None:
        if key is None:
            room_id = random_id()
        else:
            request = orjson.dumps(["create", caller.member.player, key])
            room_id = derived_id(self.context.heartbeat.secret.encode(), request)
        live = self.open(room_id)
        live.jobs.add(requests.create(live, caller, plan), caller.refuse)

    def join(self, caller: Caller, room_id: str, request: requests.Join) -> None:
        live = self.open(room_id)
        live.jobs.add(requests.join(live, caller, request), caller.refuse)

    def act(self, caller: Caller, room_id: str, command: Act) -> None:
        live = self.rooms.get(room_id) or self.open(room_id)
        live.jobs.add(live.play(command.for_any_room, caller), caller.refuse)

    def leave(self, caller: Caller, room_id: str) -> None:
        live = self.open(room_id)
        live.jobs.add(requests.leave(live, caller), caller.refuse)

    def dismiss(self, member: Member, room_id: str) -> None:
        """Stop a member's updates. Its seat stays its own."""
        self.rooms[room_id].dismiss(member)

    def is_finished(self, room_id: str) -> bool:
        room = self.rooms[room_id].replica.room
        return room is not None and room.state.lineup.status == "finished"

    async def found(self, room_id: str, plan: Plan) -> None:
        live = self.open(room_id)
        await live.jobs.ask(partial(requests.found, live, plan))

    async def review(self, live: LiveRoom, room: Room) -> None:
        await self.quickplay.review(live, room)

    def evict(self, live: LiveRoom) -> None:
        if self.rooms.get(live.keys.id) is live:
            del self.rooms[live.keys.id]
            self.context.store.feed.unfollow(live.keys)
        self.changed_presence.discard(live)

    async def run(self, bots: BotPool) -> None:
        """Until cancelled: keep the lease, fire timers, and look after presence and expiry."""
        timers = Timers(self.context, self.rooms, self.open, bots)
        self.context.on_timer = timers.expect
        await asyncio.gather(self.context.heartbeat.run(), timers.run(), self._upkeep(), self._sweep())

    def busy(self) -> bool:
        return any(live.jobs.busy for live in self.rooms.values())

    async def _upkeep(self) -> None:
        for round_number in itertools.count():
            await asyncio.sleep(_ROUND_PAUSE)
            if round_number % _ROUNDS_A_SURVEY == 0:
                for live in list(self._rooms_in_doubt()):
                    live.doubt()
            changed, self.changed_presence = self.changed_presence, set()
            for live in changed:
                if live.replica.attendance() != live.replica.announced:
                    live.doubt()
                if live.audience.members and not live.audience.send_presence(live.presence()):
                    self.changed_presence.add(live)

    def _rooms_in_doubt(self) -> Iterator[LiveRoom]:
        now, heartbeat, feed = time.monotonic(), self.context.heartbeat, self.context.store.feed
        yield from (self.rooms[room_id] for room_id in feed.unheard())
        for live in self.rooms.values():
            others = live.replica.others
            if now >= live.check_at or (others is not NO_OTHERS and others.lapsed(heartbeat)):
                yield live

    async def _sweep(self) -> None:
        shards, indexes = itertools.cycle(SHARDS), self.context.store.indexes
        while True:
            await asyncio.sleep(_ROUND_PAUSE)
            some = itertools.islice(shards, _SHARDS_SWEPT_A_ROUND)
            sweeps = (indexes.sweep(shard, self.context.settings.results_ttl) for shard in some)
            await asyncio.gather(*sweeps, return_exceptions=True)

    def _doubt_everything(self) -> None:
        for live in self.rooms.values():
            live.doubt()
