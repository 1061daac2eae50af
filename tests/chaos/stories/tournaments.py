"""Rated tournaments follow one another, Swiss and knock-out in turn. Each round must agree with its rooms."""

import asyncio
import collections
import itertools

from tests.chaos.ledger import events_of, require
from tests.chaos.stage import RATED, players_in

_OF_A_MATCH = {"clock": RATED["clock"], "start_within": 3600}


class Tournaments:
    name = "tournaments"

    def __init__(self, stage):
        self._stage = stage
        self._entrants = [f"entrant-{number}" for number in range(stage.settings.entrants)]
        self._systems = itertools.cycle(["swiss", "knockout"])
        self._matches = {}
        """By tournament, the rooms in which its entrants have played."""

    def summary(self):
        matches = sum(map(len, self._matches.values()))
        return f"{len(self._matches)} of {len(self._entrants)} entrants, with {matches:,} matches"

    async def play(self):
        await self._stage.repeat(self._hold_one)

    async def audit(self, rooms):
        for tournament in self._matches:
            check(await self._stage.record(tournament), (await self._state(tournament))["game"], rooms)

    async def _hold_one(self):
        stage = self._stage
        options = {"system": next(self._systems), "players": len(self._entrants), "rated": True}
        tournament = await stage.start("tournament", options | {"options": _OF_A_MATCH}, self._entrants)
        matches = self._matches[tournament] = set()
        async with asyncio.TaskGroup() as group:
            while (state := await self._state(tournament))["room"]["status"] != "finished":
                for pairing in state["game"]["pairings"]:
                    if (room := pairing["room"]) and room not in matches:
                        matches.add(room)
                        players = [self._entrants[seat] for seat in pairing["seats"]]
                        group.create_task(stage.play(room, players, moves=stage.rng.randrange(1, 4)))
                await asyncio.sleep(0.2)

    async def _state(self, tournament):
        return (await self._stage.backend.get(tournament))["state"]


def check(record, view, rooms):
    """Every match has been won by one of its players."""
    tournament, entrants = record["room"]["id"], players_in(record["room"])
    matches = [pairing for pairing in view["pairings"] if pairing["room"]]

    def hold(claim, why):
        require(claim, f"tournament {tournament}: {why}")

    paired = sorted(match["room"] for match in matches)
    opened = sorted(room["id"] for room in rooms.values() if room.get("parent") == tournament)
    hold(paired == opened, f"its pairings and its rooms differ in {set(paired) ^ set(opened)}")
    hold(paired == sorted(e["room"] for e in events_of(record, "match_finished")), "a match did not end once")
    for match in matches:
        room, seats = rooms[match["room"]], match["seats"]
        hold(players_in(room) == [entrants[seat] for seat in seats], f"others played in {match}")
        result = {
            "winners": [seats[each] for each in room["result"]["winners"]],
            "how": room["result"]["how"],
        }
        hold(match["result"] == result, f"{match} really ended as {result}")

    rounds, due = list(range(1, view["rounds"] + 1)), list(range(len(entrants)))
    hold(
        [event["round"] for event in events_of(record, "round_started")] == rounds,
        "a round did not start once",
    )
    points = collections.Counter()
    for number in rounds:
        pairings = [pairing for pairing in view["pairings"] if pairing["round"] == number]
        seats = sorted(seat for pairing in pairings for seat in pairing["seats"])
        hold(seats == due, f"round {number} has the seats {seats}, and not {due}")
        winners = sorted(seat for pairing in pairings for seat in pairing["result"]["winners"])
        points.update(winners)
        due = winners if record["room"]["options"]["system"] == "knockout" else due
    hold(len({frozenset(match["seats"]) for match in matches}) == len(matches), "two entrants met twice")
    hold(
        all(row["points"] == points[row["seat"]] for row in view["standings"]), "its standings do not add up"
    )
