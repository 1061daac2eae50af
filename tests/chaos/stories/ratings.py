"""A few players are in several rated matches at once, so that their results race. Each must count once."""

import collections

from tests.chaos.ledger import require
from tests.chaos.stage import RATED, players_in

_PLAYERS = [f"regular-{number}" for number in range(4)]


class Ratings:
    name = "ratings"

    def __init__(self, stage):
        self._stage = stage
        self._ladder = []

    def summary(self):
        games = sum(row["games"] for row in self._ladder)
        return f"{len(self._ladder)} players on the ladder, with {games:,} games between them"

    async def play(self):
        await self._stage.repeat(self._play_a_match, at_once=3)

    async def audit(self, rooms):
        """The other stories' rated rooms count too."""
        stage = self._stage
        self._ladder = await stage.every(stage.backend.leaderboard, "players", "ur")
        check(rooms, stage.erased, self._ladder)
        for player in _PLAYERS:
            check_list(
                rooms, player, await stage.every(stage.backend.rooms_of, "rooms", player, status="finished")
            )

    async def _play_a_match(self):
        stage, players = self._stage, self._stage.rng.sample(_PLAYERS, 2)
        room, ending = await stage.start("ur", RATED, players), stage.rng.random()
        if ending < 0.1:
            await stage.delete(room)
        elif ending < 0.3:
            await stage.hasty_backend.finish(room, stage.rng.choice([[], [0], [1]]))
        else:
            await stage.play(room, players, moves=stage.rng.randrange(4))


def check(rooms, erased, ladder):
    rated = [room for room in rooms.values() if room["game"] == "ur" and room["options"].get("rated")]
    played = collections.Counter(
        player for room in rated for player in players_in(room) if player not in erased
    )
    counted = {row["player"]: row["games"] for row in ladder}
    for player in {*played, *counted}:
        games = counted.get(player, 0)
        require(
            games == played[player], f"{player} has {games} games on the ladder, for {played[player]} played"
        )


def check_list(rooms, player, listed):
    own, ids = (
        {room["id"] for room in rooms.values() if player in players_in(room)},
        [r["id"] for r in listed],
    )
    require(
        sorted(ids) == sorted(own),
        f"{player} has {len(ids)} rooms listed for {len(own)}: see {own ^ set(ids)}",
    )
