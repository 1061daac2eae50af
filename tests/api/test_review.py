"""The review of a finished room, from real nodes."""

import asyncio
import random
from unittest.mock import Mock

import pytest
import redis
from click.testing import CliRunner

from astragal.cli.review import report
from astragal.cli.review import review as review_command
from astragal.store.keys import Keys
from astragal_client import Client, IllegalAction, Unavailable
from tests.support.client import play_move, play_to_the_end, start_ur
from tests.support.http import get
from tests.support.nodes import refusal, run_astragal
from tests.support.waiting import eventually

ENDING = "4xx2/1l1d1d2/4xxl1 l 1 4 1 4"
ANN_AND_BOB = {"seats": [{"name": "Ann"}, {"name": "Bob"}], "options": {"rules": "finkel"}}


def review_of(node, room, **options):
    return get(f"{node.http}/api/rooms/{room}/review", **options)


@pytest.fixture
async def pair(server, connect):
    return await connect(server, "Ann"), await connect(server, "Bob")


async def finished(pair, **options):
    room = await start_ur(*pair, position=ENDING, **options)
    await play_to_the_end(room, *pair, rng=random.Random(1))
    return room


@pytest.mark.parametrize("rules", ["finkel", "masters"])
async def test_a_review_has_every_move_and_adds_up_to_the_result(server, pair, rules):
    room = await finished(pair, rules=rules)
    review = (await review_of(server, room)).json()
    record = (await get(f"{server.http}/api/rooms/{room}/record")).json()
    moved = [(u["seq"], e["seat"], e["from"]) for u in record["updates"] for e in u["events"] if "to" in e]
    assert [(move["seq"], move["seat"], move["from"]) for move in review["moves"]] == moved
    (game,), (light, dark) = review["games"], review["seats"]
    total = game["opening"] + light["luck"] - light["loss"] - dark["luck"] + dark["loss"]
    assert total == pytest.approx(int(record["room"]["result"]["winners"] == [0]), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"), [({"rules": {"pieces": 3}}, "Finkel's or Masters' rules"), ({"gear": True}, "gear")]
)
async def test_other_rules_and_gear_are_refused(server, pair, options, cause):
    room = await start_ur(*pair, **options)
    await pair[0].act(room, "resign")
    reply = await review_of(server, room)
    assert (reply.status, reply.json()["reason"]) == (409, "no_review")
    assert cause in reply.json()["message"]


async def test_there_is_none_during_play_nor_of_another_game(server, pair):
    room = await start_ur(*pair)
    await play_move(room, *pair)
    assert (await review_of(server, room)).json()["reason"] == "not_finished"
    assert (await review_of(server, await pair[0].create("scoreboard"))).json()["reason"] == "no_review"
    assert (await review_of(server, "0" * len(room))).status == 404


async def test_a_private_rooms_review_is_for_its_players_even_once_it_is_kept(server, pair, connect):
    room, stranger = await finished(pair, private=True), await connect(server)
    assert (await review_of(server, room, token=pair[1].token)).status == 200
    assert (await review_of(server, room)).status == 401
    assert (await review_of(server, room, token=stranger.token)).status == 403


async def test_one_node_writes_it_and_the_others_wait_for_that(server, pair):
    room = await finished(pair)
    keys = Keys(server.prefix)
    key = keys.of(keys.of_room(room).shard, f"review:{room}")
    with redis.from_url(server.redis_url) as store:

        def polls():
            return store.info("commandstats")["cmdstat_get"]["calls"]

        async def wait_behind(claim):
            store.set(key, claim)
            began, waiting = polls(), asyncio.gather(review_of(server, room), review_of(server, room))
            await eventually(lambda: polls() > began + 2)
            return waiting

        waiting = await wait_behind("the claim of another node")
        store.set(key, '{"by": "another node"}')
        assert [reply.json() for reply in await waiting] == [{"by": "another node"}] * 2

        waiting = await wait_behind("the claim of a node that has died")
        store.pexpire(key, 1)
        first, second = await waiting
        assert first.json()["moves"]
        assert first.body == second.body == store.get(key)
        assert 0 < store.ttl(key) <= 24 * 3600
        assert b"Ann" not in first.body


async def test_the_sdk_brings_its_token(server, pair):
    private, playing = await finished(pair, private=True), await start_ur(*pair)
    async with Client(server.url, token=pair[0].token) as client:
        review = await (await client.join(private)).review()
        assert review == (await review_of(server, private, token=pair[0].token)).json()
        with pytest.raises(IllegalAction, match="once it has finished"):
            await (await client.join(playing)).review()


async def test_the_command_prints_it_or_says_why_not(server, pair):
    room = await finished(pair, private=True)
    command = ("review", f"{server.http}/r/{room}")
    shown = await asyncio.to_thread(run_astragal, *command, "--token", pair[0].token)
    review = (await review_of(server, room, token=pair[0].token)).json()
    assert shown.stdout.splitlines() == list(report(review, ANN_AND_BOB))
    assert "--token" in await asyncio.to_thread(refusal, *command)


def test_the_command_asks_again_while_the_review_is_being_worked_out(monkeypatch):
    answers = [Unavailable("the review is still being worked out: ask again"), {"moves": []}]
    monkeypatch.setattr("astragal.cli.review.fetch_record", Mock(return_value={"room": ANN_AND_BOB}))
    monkeypatch.setattr("astragal.cli.review.fetch_review", Mock(side_effect=answers))
    assert CliRunner().invoke(review_command, ["0" * 12]).output == "No move was played.\n"


def test_the_report():
    def move(seat, chance, loss=0, **more):
        return {"seat": seat, "roll": 2, "from": "d2", "best": "hand", "chance": chance, "loss": loss, **more}

    moves = [
        move(0, 0.5),
        move(1, 0.1, 0.3, taken_back=True),
        move(1, 0.75),
        move(0, 0.25, 0.031),
        move(0, 1),
    ]
    seats = [{"luck": 0.4, "loss": 0.031}, {"luck": -0.1, "loss": 0}]
    games = [{"opening": 0.531, "closing": 1}]
    assert list(report({"moves": moves, "seats": seats, "games": games}, ANN_AND_BOB)) == [
        "Ann was luckier; Bob played better.",
        "",
        "Ann's chance of winning, move by move, with ^ at a mistake:",
        "100% ▔   █",
        "         █",
        " 50% ▁   █",
        "      █  █",
        "      █▄▄█",
        "  0% ▁████",
        "        ^",
        "From 53.1% to 100.0%: +50.0% by luck, -3.1% by play.",
        "",
        "Ann: luck +40.0%, gave away 3.1%",
        "  move 3: d2 → f2, where start → c1 was better by 3.1%",
        "",
        "Bob: luck -10.0%, gave away 0.0%",
    ]
