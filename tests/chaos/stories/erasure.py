"""A player is erased during a rated match, as it ends, or once it is archived, while the other chats."""

import asyncio
import collections
import itertools
import json
import time

from tests.chaos.ledger import events_of, require
from tests.chaos.rig import ARCHIVE_AFTER
from tests.chaos.stage import RATED, Feed, name_of

_WITNESS = "witness"


class Erasure:
    name = "erasure"

    def __init__(self, stage):
        self._stage = stage
        self._players = (f"leaver-{number}" for number in itertools.count())
        self._rooms = {}
        """Of each player who has been erased."""
        self._slowest = 0

    def summary(self):
        return f"{len(self._rooms)} players erased, the slowest in {self._slowest:.1f} s"

    async def play(self):
        await self._stage.repeat(self._come_and_go, at_once=2)

    async def audit(self, rooms):
        stage = self._stage
        told = collections.defaultdict(list)
        for route in ("events", "results"):
            for each in await Feed(stage, route).catch_up():
                told[each["room"]].append(each)
        for player, room in self._rooms.items():
            check_record(player, await stage.record(room))
            check_traces(player, {"events and results": told[room], "list of rooms": rooms[room]})
            listed = await stage.every(stage.backend.rooms_of, "rooms", player, status="finished")
            listed += await stage.every(stage.backend.rooms_of, "rooms", player)
            check(await stage.backend.player(player), listed, await stage.backend.gear(player, "ur"))

    async def _come_and_go(self):
        stage, player = self._stage, next(self._players)
        room = await stage.start("ur", RATED, [player, _WITNESS])
        with stage.player(player) as leaver:
            await leaver.do(room, type="chat", text=_secret_of(player))
        await stage.hasty_backend.grant(player, "ur", money=1)
        stage.erased.add(player)
        with stage.player(_WITNESS) as witness:
            if stage.rng.random() < 0.3:
                await self._erase(player)
                await witness.do(room, type="resign")
                await witness.do(room, type="chat", text="farewell")
            else:
                await witness.do(room, type="resign")
                await asyncio.sleep(stage.rng.choice([0, 1, 3]) * ARCHIVE_AFTER)
                await asyncio.gather(self._erase(player), witness.do(room, type="chat", text="farewell"))
                check_record(player, await stage.record(room))
        self._rooms[player] = room

    async def _erase(self, player):
        began = time.monotonic()
        await self._stage.backend.erase(player)
        self._slowest = max(self._slowest, time.monotonic() - began)


def _secret_of(player):
    return f"Secret of {player}."


def check_traces(player, places):
    for place, shown in places.items():
        for trace in (name_of(player), _secret_of(player)):
            require(trace not in json.dumps(shown), f"{trace!r} is still in the {place}: {shown}")


def check_record(player, record):
    room, said = record["room"]["id"], [event["text"] for event in events_of(record, "chat")]
    check_traces(player, {f"record of room {room}": record})
    require(said == ["(erased)", "farewell"], f"room {room}: its chat is {said}")


def check(profile, listed, gear):
    require(not (profile["name"] or profile["ratings"]), f"an erased player has the profile {profile}")
    require(not listed, f"{profile['player']} still has a list of rooms: {listed}")
    require(not gear["kit"]["money"], f"{profile['player']} still has gear: {gear}")
