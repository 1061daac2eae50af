"""Several rooms at a time want the same few kits, while a backend adds to them. No coin is made or lost."""

import asyncio
import collections

from astragal_client.errors import IllegalAction
from tests.chaos.ledger import events_of, require
from tests.chaos.stage import players_in

_OPTIONS = {"gear": True, "kept_gear": True}
_OWNERS_AT_ONCE = 5
_ROOMS_A_NEWCOMER = 8
"""The oldest owner then retires, before there is nothing left to buy."""


class Gear:
    name = "kept gear"

    def __init__(self, stage):
        self._stage = stage
        self._played = []
        self._granted = collections.defaultdict(collections.Counter)
        self._grants = self._refusals = 0

    def summary(self):
        return (
            f"{len(self._played)} matches, {self._refusals} refused as `gear_in_use`, {self._grants} grants"
        )

    async def play(self):
        async with asyncio.TaskGroup() as group:
            for scene in (
                self._arrange_a_match,
                self._invite_to_a_match,
                self._invite_to_a_match,
                self._grant,
            ):
                group.create_task(self._stage.repeat(scene, pause=1))

    async def audit(self, rooms):
        records = collections.defaultdict(list)
        for room in self._played:
            record = await self._stage.record(room)
            for player in players_in(record["room"]):
                records[player].append(record)
        for player in {*records, *self._granted}:
            check(
                player, records[player], self._granted[player], await self._stage.backend.gear(player, "ur")
            )

    def _owners(self, count):
        first = len(self._played) // _ROOMS_A_NEWCOMER
        return [f"owner-{n}" for n in self._stage.rng.sample(range(first, first + _OWNERS_AT_ONCE), count)]

    async def _arrange_a_match(self):
        players = self._owners(2)
        try:
            room = await self._stage.start("ur", _OPTIONS, players)
        except IllegalAction as refusal:
            self._note_refusal(refusal.reason)
        else:
            await self._play(room, players)

    async def _invite_to_a_match(self):
        stage, players = self._stage, self._owners(2)
        room = (await stage.hasty_backend.create("ur", _OPTIONS, seats=players))["id"]
        stage.opened.add(room)
        if all(await asyncio.gather(*(self._sit(player, room) for player in players))):
            await self._play(room, players)
        else:
            await stage.rng.choice([stage.delete, stage.hasty_backend.finish])(room)

    async def _sit(self, player, room):
        with self._stage.player(player) as owner:
            reply = await owner.insist(
                {"type": "join", "room": room, "as": "player"}, refusals=["illegal_action"]
            )
        if reply["type"] == "error":
            self._note_refusal(reply.get("reason"))
        return reply["type"] == "joined"

    def _note_refusal(self, reason):
        require(reason == "gear_in_use", f"a seat was refused as {reason}")
        self._refusals += 1

    async def _play(self, room, players):
        await self._stage.play(room, players, moves=self._stage.rng.randrange(15))
        self._played.append(room)

    async def _grant(self):
        (player,), amounts = self._owners(1), {"money": self._stage.rng.randrange(1, 8), "rep": 1}
        await self._stage.hasty_backend.grant(player, "ur", **amounts)
        self._granted[player].update(amounts)
        self._grants += 1


def check(player, records, granted, shown):
    """A player brings to a room what they took from the one before, and perhaps some of their grants."""
    kit, unseen = collections.Counter(), collections.Counter(granted)

    def compare(found, where):
        for part in ("money", "rep"):
            require(
                0 <= found[part] - kit[part] <= unseen[part], f"{player} had {kit}, and then {found} {where}"
            )
            unseen[part] -= found[part] - kit[part]
            kit[part] = found[part]
        levels = all(kit[kind] == level for kind, level in found["levels"].items())
        require(levels, f"{player} had {kit}, and then {found} {where}")

    for record in sorted(records, key=_start_of):
        seat = players_in(record["room"]).index(player)
        for event in events_of(record, "gear_brought", "earned", "gear_bought"):
            if event["seat"] != seat:
                continue
            if event["type"] == "gear_brought":
                compare(event["kit"], f"in room {record['room']['id']}")
            elif event["type"] == "earned":
                kit.update(money=event["money"], rep=event["rep"])
            else:
                kit.update({"money": -event["cost"], event["kind"]: 1})
    require(not shown["lent_to"], f"{player}'s kit has not come back from room {shown['lent_to']}")
    compare(shown["kit"], "at the end")
    require(not +unseen, f"{player} never got the grants {+unseen}")


def _start_of(record):
    return next(
        each["at"] for each in record["updates"] if any(e["type"] == "started" for e in each["events"])
    )
