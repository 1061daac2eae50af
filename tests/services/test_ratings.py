"""Rated matches, leaderboards and pairing by rating."""

import asyncio
import itertools
import re
import secrets
import time

import pytest

from astragal.api.tokens import issue
from astragal.config import Settings
from astragal.game import Seat
from astragal.games.ur import Ur
from astragal.node.node import open_node
from astragal.room.events import Event
from astragal.room.state import Result
from astragal.services.ratings import PAGE
from astragal.services.services import Services
from astragal.services.skill import Skill, after_match
from astragal.testing import Playtest, Refused
from astragal_client import AsyncBackend, Client
from tests.support.http import get
from tests.support.nodes import Node, fresh_prefix, run_astragal
from tests.support.terminals import Terminal
from tests.support.waiting import CLOCK_DEADLINE, eventually

KEY = "k" * 32
RATED = {"rated": True, "clock": {"per_move": 60}}


@pytest.fixture(scope="module")
def node(redis_url):
    with Node("--secret", KEY, redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


@pytest.fixture
async def backend(node):
    async with AsyncBackend(node.http, token=issue(KEY, "backend", manage=True)) as backend:
        yield backend


@pytest.fixture
async def ratings(node):
    """The service itself, in a process that relays nothing."""
    async with open_node(Settings(redis_url=node.redis_url, prefix=node.prefix), {}) as own:
        await own.context.heartbeat.listen_only()
        yield Services(own).ratings


def people(count):
    return [f"user-{secrets.token_hex(4)}" for _ in range(count)]


def win(winner, loser, ladder="ur", at=1.0):
    seats = (Seat(winner, winner.title()), Seat(loser, loser.title()))
    room = secrets.token_hex(8)
    return Event(
        type="finished", room=room, game="ur", at=at, seats=seats, result=Result((0,), "home"), ladder=ladder
    )


async def open_match(backend, players, options=RATED, start=True):
    seats = [{"player": player, "name": player.title()} for player in players]
    return (await backend.create("ur", options, seats=seats, start=start))["id"]


async def games_of(backend, player, ladder="ur"):
    return (await backend.player(player))["ratings"].get(ladder, {}).get("games", 0)


async def test_a_resignation_and_a_timeout_count_and_a_no_show_or_a_rematch_does_not(node, backend, connect):
    ann, bob = people(2)
    clients = [await connect(node, token=issue(KEY, player)) for player in (ann, bob)]
    no_show = await open_match(backend, [ann, bob], RATED | {"start_within": 0.1})
    room = await open_match(backend, [ann, bob])
    assert (await clients[0].act(room, "takeback"))["reason"] == "no_takebacks"
    await clients[1].act(room, "resign")
    for client in clients:
        rematch = (await client.act(room, "rematch"))["state"]["room"]["next"]
    assert "rated" not in (await clients[1].join(rematch))["state"]["room"]["options"]
    await clients[1].act(rematch, "resign")
    await clients[1].join(no_show)
    await clients[1].until(lambda: clients[1].state[no_show]["room"]["result"], CLOCK_DEADLINE)
    await open_match(backend, [ann, bob], {"rated": True, "rules": "masters", "clock": {"per_move": 1}})
    await eventually(lambda: games_of(backend, ann, "ur-masters"), CLOCK_DEADLINE)

    won, lost = [(await backend.player(player))["ratings"]["ur"] for player in (ann, bob)]
    assert (won["games"], won["rating"], lost["games"], lost["rating"]) == (1, 1103, 1, 945)
    assert won["rank"] < lost["rank"]
    commitment = clients[1].state[room]["room"]["commitment"][:12]
    assert [won["last"], lost["last"]] == [{"commitment": commitment, "change": by} for by in (103, -55)]
    async with Client(node.url) as anyone:
        rows = (await anyone.leaderboard("ur", around=bob))["players"]
    assert {"rank": won["rank"], "player": ann, "name": ann.title(), "rating": 1103, "games": 1} in rows


async def test_the_terminal_shows_a_new_rating_and_the_ladder(node, backend, run, tmp_path):
    ann, bob = people(2)
    room = await open_match(backend, [ann, bob])
    terminal = run(Terminal("play", room, "--url", node.url, "--token", issue(KEY, ann), home=tmp_path))
    terminal.type("resign")
    await asyncio.to_thread(terminal.expect, r"Your rating on ur is 945 \(-55\)")
    printed = await asyncio.to_thread(run_astragal, "leaderboard", "--url", node.url, "--around", ann)
    assert re.search(rf"1103 +1 played +{bob.title()}\n", printed.stdout)
    mine = ("leaderboard", "--mine", "--url", node.url, "--token", issue(KEY, ann))
    assert f"{ann.title()} (you)\n" in (await asyncio.to_thread(run_astragal, *mine)).stdout


async def test_who_may_ask_for_rated(node, backend, connect):
    player = await connect(node)
    assert "only quickplay" in (await player.request("create", game="ur", options={"rated": True}))["message"]
    cup = {"game": "ur", "players": 2, "rated": True}
    assert "only quickplay" in (await player.request("create", game="tournament", options=cup))["message"]
    assert "no ladder" in (await player.request("quickplay", game="scoreboard", options=RATED))["message"]

    ann, bob = people(2)
    tournament = (
        await backend.create("tournament", cup, seats=[{"player": ann}, {"player": bob}], start=True)
    )["id"]
    await player.join(tournament)
    match = player.state[tournament]["game"]["pairings"][0]["room"]
    entrants = [await connect(node, token=issue(KEY, name)) for name in (ann, bob)]
    for entrant in entrants:
        await entrant.join(match)
    await entrant.act(match, "resign")
    await player.wait_event(tournament, "finished")
    assert await eventually(lambda: games_of(backend, ann)) == 1

    for entrant in entrants:
        again = (await entrant.act(tournament, "rematch"))["state"]["room"]["next"]
    match = (await entrant.join(again))["state"]["game"]["pairings"][0]["room"]
    assert "rated" not in (await entrant.join(match))["state"]["room"]["options"]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"clock": None}, "needs a `clock`"),
        ({"bot": "easy"}, "no bots"),
        ({"fill": {"level": "easy", "after": 5}}, "no bots"),
        ({"first": "light"}, "no ladder for this choice of `first`$"),
        ({"gear": True}, "no ladder"),
        ({"rules": {"pieces": 3}}, "no ladder"),
    ],
)
def test_options_that_cannot_be_rated(options, why):
    with pytest.raises(Refused, match=why):
        Playtest(Ur, RATED | options)


def test_ranks_order_any_number_of_players_and_ties_are_alike():
    first, tied, also_tied, last = after_match([Skill()] * 4, Result((0,), "points", ranks=(1, 2, 2, 4)))
    assert first.mu > tied.mu == also_tied.mu > last.mu
    assert [skill.mu for skill in after_match([Skill()] * 2, Result((), "draw"))] == [25, 25]


async def test_each_match_counts_once_however_it_is_repeated_or_raced(ratings):
    hub, *others = people(9)
    matches = [win(hub, other, "races") for other in others]
    await asyncio.gather(*map(ratings.settle, matches * 2))
    assert (await ratings.of_player(hub))["races"]["games"] == 8


async def test_pages_cover_the_ladder_and_equal_ratings_share_a_rank(node, ratings):
    players = people(2 * PAGE + 20)
    await asyncio.gather(
        *(ratings.settle(win(*pair, "wide")) for pair in zip(players[::2], players[1::2], strict=True))
    )
    rows, cursor = [], ""
    while cursor is not None:
        page = (await get(f"{node.http}/api/leaderboards/wide?cursor={cursor}")).json()
        rows, cursor = rows + page["players"], page["cursor"]
    assert sorted(row["player"] for row in rows) == sorted(players)
    assert [row["rank"] for row in rows] == [1] * (PAGE + 10) + [PAGE + 11] * (PAGE + 10)
    around = (await get(f"{node.http}/api/leaderboards/wide?around={rows[70]['player']}")).json()
    assert around["players"] == rows[45:95]
    assert (await get(f"{node.http}/api/leaderboards/wide?around=nobody")).status == 404
    assert (await get(f"{node.http}/api/leaderboards/unknown")).json() == {"players": [], "cursor": None}


async def test_an_erased_player_stays_off_the_ladder_when_an_old_match_comes_late(backend, ratings):
    ann, bob = people(2)
    await ratings.settle(win(ann, bob))
    await backend.erase(ann)
    await ratings.settle(win(ann, bob))
    assert (await games_of(backend, ann), await games_of(backend, bob)) == (0, 2)


async def test_rated_waiters_meet_the_nearest_at_once_and_others_as_the_range_widens(node, ratings, connect):
    strong, alike, newcomer, far = people(4)
    for player in (strong, alike, far):
        for loser in people(2):
            await ratings.settle(win(player, loser))
    assert 150 < await ratings.rating("ur", strong) - await ratings.rating("ur", newcomer) < 250

    friend, clocks = await connect(node), itertools.count(60)
    one, *_, other = clients = [
        await connect(node, token=issue(KEY, player)) for player in (newcomer, strong, alike, far)
    ]

    async def ask_before_the_range_widens():
        """After a stall they start afresh: each clock has a queue of its own."""
        options, began = {"rated": True, "clock": {"per_move": next(clocks)}}, time.monotonic()
        rooms = [
            (await each.ask("quickplay", game="ur", options=options, follow=True))["room"] for each in clients
        ]
        joins = [await friend.request("join", room=rooms[0], **role) for role in ({"as_": "player"}, {})]
        return time.monotonic() - began < 1.5 and (rooms, joins)

    (low, high, near, last), (refusal, watching) = await eventually(ask_before_the_range_widens)
    assert last != low != high == near
    assert (refusal["code"], watching["seat"]) == ("forbidden", None)
    await eventually(
        lambda: "playing" in (one.state[low]["room"]["status"], other.state[last]["room"]["status"])
    )
