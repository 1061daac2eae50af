"""Tournaments on real nodes, through the SDK and the terminal."""

import asyncio
import contextlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

from astragal.api.tokens import issue
from astragal.game import Game
from astragal.registry import load_games
from astragal_client import AsyncBackend, BadRequest, Client, NotPlaying, UnknownGame
from tests.e2e.games import serving
from tests.e2e.games.worldly import Verdict
from tests.support.backend import BACKEND, SECRET
from tests.support.nodes import Node, fresh_prefix, run_astragal
from tests.support.terminals import Terminal
from tests.support.waiting import CLOCK_DEADLINE, DEADLINE, eventually

GAMES = (*serving(Verdict), "--game=examples/hearts.py:Hearts")


@pytest.fixture(scope="module")
def server(redis_url):
    with Node(*GAMES, redis_url=redis_url, prefix=fresh_prefix(), env={"ASTRAGAL_SECRET": SECRET}) as node:
        yield node


@contextlib.asynccontextmanager
async def entered(urls, count, **options):
    """Each entrant's `Room` of a tournament of Verdict that has started."""
    async with contextlib.AsyncExitStack() as stack:
        clients = [
            await stack.enter_async_context(Client(urls[n % len(urls) :] + urls, name=f"P{n}"))
            for n in range(count)
        ]
        first = await clients[0].create("tournament", {"game": "verdict", "players": count, **options})
        rooms = [first, *[await client.join(first.id) for client in clients[1:]]]
        await first.until(lambda: first.status == "playing")
        yield clients, rooms


async def let_the_lower_seat_win(tournament):
    players = [seat["player"] for seat in tournament.state["room"]["seats"]]
    async for match in tournament.matches():
        async for state in match.states():
            if match.status == "playing" and match.seat == 0:
                entrants = [players.index(seat["player"]) for seat in state["room"]["seats"]]
                await match.act({"type": "end", "winners": [entrants.index(min(entrants))]})


@pytest.mark.parametrize(
    ("options", "error", "why"),
    [
        ({"game": "chess"}, UnknownGame, "no game 'chess'"),
        ({"game": "hearts"}, BadRequest, "2 players cannot have a room of hearts"),
        ({"options": {"first_to": 0}}, BadRequest, "room of ur: options.*first_to"),
        ({"options": {"bot": "easy"}}, BadRequest, "a seat that the options have filled"),
        ({"rated": True}, BadRequest, "only quickplay and a backend's rooms"),
        ({"fill": {"level": "deep", "after": 0}}, BadRequest, "ur has no bot level 'deep'"),
        ({"game": "verdict", "fill": {"level": "easy", "after": 0}}, BadRequest, "it has no bots"),
    ],
)
async def test_create_checks_the_game_of_the_matches(server, options, error, why):
    async with Client(server.url) as client:
        with pytest.raises(error, match=why):
            await client.create("tournament", options)


async def test_a_swiss_of_32_goes_on_while_a_node_is_killed(start_node):
    nodes = start_node(*GAMES), start_node(*GAMES)
    async with entered([node.url for node in nodes], 32, system="swiss") as (clients, rooms):
        hall = rooms[1]
        async with asyncio.TaskGroup() as players:
            for room in rooms:
                players.create_task(let_the_lower_seat_win(room))
            await hall.until(lambda: hall.state["game"] and hall.state["game"]["round"] == 3)
            nodes[0].kill()

        view = hall.state["game"]
        assert hall.result["winners"] == [0] and view["standings"][0]["points"] == 5
        assert len({frozenset(each["seats"]) for each in view["pairings"]}) == len(view["pairings"]) == 80
        told = [event["room"] for event in await hall.history() if event.type == "match_finished"]
        assert sorted(told) == sorted(each["room"] for each in view["pairings"])
        for pairing in view["pairings"]:
            match, seats = await clients[1].join(pairing["room"]), pairing["seats"]
            assert [seat["name"] for seat in match.state["room"]["seats"]] == [f"P{seat}" for seat in seats]
            assert [seats[match.result["winners"][0]]] == pairing["result"]["winners"] == [min(seats)]


async def test_absence_stalls_nothing(server):
    # A stall of 2 s counts as an outage, which gives more time, and a shorter one leaves enough.
    async with entered([server.url], 4, options={"start_within": 2.5}) as (_, rooms):
        async for _match in rooms[2].matches():
            pass
        results = [each["result"] for each in rooms[2].state["game"]["pairings"]]
        assert results == [{"winners": winners, "how": "no_show"} for winners in ([], [2], [2])]
        assert rooms[2].result["ranks"] == [2, 3, 1, 3]


async def test_a_bot_beats_one_who_does_not_come(server):
    async with Client(server.url) as ada:
        room = await ada.create("tournament", {"players": 2, "options": {"start_within": 0.1}})
        await room.start(fill="easy")
        assert (await eventually(lambda: room.result, CLOCK_DEADLINE))["winners"] == [1]


async def test_a_withdrawal_ends_the_match_in_play(server):
    async with entered([server.url], 2) as (_, rooms):
        matches = [await anext(room.matches()) for room in rooms]
        await rooms[0].resign()
        assert await eventually(lambda: matches[1].result) == {
            "winners": [matches[1].seat],
            "how": "withdrawn",
        }
        assert (await eventually(lambda: rooms[1].result))["ranks"] == [2, 1]
        with pytest.raises(NotPlaying):
            await rooms[1].resign()


def test_the_terminal_leads_an_entrant_through_a_round_robin_of_bots(server, run, tmp_path):
    options = ("-o", "system=round_robin", "-o", "players=3", "-o", "options.rules.pieces=1")
    arguments = ("--url", server.url, "--name", "Ada", "--game", "tournament", "--bot", "easy", *options)
    ada = run(Terminal("play", *arguments, home=tmp_path))
    watcher = run(Terminal("watch", ada.link, home=tmp_path))
    watcher.end_input()
    ada.type(*["1"] * 500)
    assert (ada.wait(), watcher.wait()) == (0, 0), ada.output[-2000:]
    assert ada.output.count("Dice verified") == 2
    for terminal in (ada, watcher):
        assert re.search(r"Round 3 of 3: ur, round robin\n(.+\n){2}rank .*\n +1 ", terminal.output)


def test_the_terminal_withdraws_from_within_a_match(server, run, tmp_path):
    arguments = (
        "--url",
        server.url,
        "--name",
        "Ada",
        "--game",
        "tournament",
        "--bot",
        "easy",
        "-o",
        "players=2",
    )
    ada = run(Terminal("play", *arguments, home=tmp_path))
    ada.expect("Your move")
    ada.type("pairings", "withdraw")
    ada.expect(r"round\n +1 +Ada - Computer \(easy\) #1: in play")
    ada.expect(r"Finished: Computer \(easy\) wins by withdrawal(.|\n)*\(you\) withdrawn")
    verified = run_astragal(
        "verify", re.findall(r"http://\S+/r/\w+", ada.output.partition("Round 1 of 1")[2])[0]
    )
    assert verified.returncode == 0, verified


def test_the_manuals_entrant(server):
    (code,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/tournaments.md").read_text(), re.S
    )
    done = subprocess.run([sys.executable, "-c", code, server.url], capture_output=True, timeout=DEADLINE)
    assert done.stdout.count(b"'rank'") == 3, done.stderr


def test_a_users_game_displaces_ours():
    class Joust(Game):
        name = "tournament"

    assert load_games([Joust])["tournament"] is Joust


async def test_an_entrant_who_is_elsewhere_is_invited_to_their_match(server):
    async with Client(server.url) as ada:
        notices = []
        ada.on_notice(notices.append)
        room = await ada.create("tournament", {"players": 2})
        await room.start(fill="easy")
        match = room.state["game"]["pairings"][0]["room"]
        await eventually(lambda: ("invited", match) in [(each["kind"], each["room"]) for each in notices])
        listed = {each["id"]: (each["status"], each["seat"]) async for each in ada.my_rooms()}
        assert listed[match] == ("waiting", 0)


async def test_a_backends_rated_tournament_rates_its_matches_and_not_itself(server):
    players = ["rated-ada", "rated-bob", "rated-cy"]
    options = {"system": "round_robin", "players": 3, "rated": True}

    async def lose_in_the_first_seat(player):
        async with Client(server.url, token=issue(SECRET, player)) as client:
            async for match in (await client.join(made["id"])).matches():
                await match.until(lambda: match.status != "waiting")  # noqa: B023
                if match.seat == 0:
                    await match.resign()
                await match.until(lambda: match.result)  # noqa: B023

    async def games():
        profiles = [await backend.player(player) for player in players]
        return [
            {ladder: each["games"] for ladder, each in profile["ratings"].items()} for profile in profiles
        ]

    async def has_rated_all():
        return await games() == [{"ur": 2}] * 3

    async with AsyncBackend(server.http, token=BACKEND) as backend:
        seats = [{"player": player} for player in players]
        made = await backend.create("tournament", options, seats=seats, start=True)
        await asyncio.gather(*map(lose_in_the_first_seat, players))
        await eventually(has_rated_all)
        assert (await backend.get(made["id"]))["state"]["room"]["result"]["ranks"] == [1, 1, 1]
