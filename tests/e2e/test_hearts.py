"""Hearts and the server's own bots, over real sockets."""

import asyncio

import pytest

from tests.support.examples import EXAMPLES
from tests.support.nodes import Node, fresh_prefix


@pytest.fixture(scope="module")
def node(redis_url):
    flags = ["--game", EXAMPLES / "hearts.py:Hearts", "--game", EXAMPLES / "tictactoe.py:TicTacToe"]
    with Node(*flags, redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


async def play_out(client, room):
    """Play the first legal action until the room finishes, and return its result."""
    while True:
        await client.until(
            lambda: client.seat(room) in client.state[room]["turn"] or client.state[room]["room"]["result"]
        )
        if result := client.state[room]["room"]["result"]:
            return result
        action = (await client.ask("legal", room=room))["actions"][0]
        assert (await client.act(room, action))["type"] == "update"


async def test_a_bot_takes_over_from_one_who_is_away_and_from_one_who_resigns(node, connect):
    ada, bo, cy = [await connect(node) for _ in range(3)]
    room = await ada.create("hearts", {"target": 30})
    for client in (bo, cy):
        await client.join(room)
    await ada.act(room, {"type": "start", "fill": "random"})
    await bo.drop()
    await cy.act(room, "resign")
    await ada.wait_event(room, "handed_to_bot", seat=1, timeout=120)
    await ada.until(lambda: ada.state[room]["turn"] == [0])
    assert [seat.get("bot") for seat in ada.state[room]["room"]["seats"]] == [None, "easy", "easy", "random"]

    bo = await connect(node, token=bo.token)
    assert len((await bo.join(room))["state"]["game"]["hand"]) == 10
    assert (await bo.act(room, "reclaim"))["type"] == "update"
    results = await asyncio.gather(play_out(ada, room), play_out(bo, room))
    assert results[0] == results[1]
    assert (results[0]["how"], results[0]["ranks"][2]) == ("lowest", 4)
    assert len(ada.events(room, "played")) == 52 * results[0]["data"]["rounds"]


async def test_a_bot_plays_on_for_one_whose_time_ran_out(node, connect):
    ada = await connect(node)
    room = await ada.create("hearts", {"target": 1, "clock": {"initial": 1}})
    await ada.act(room, {"type": "start", "fill": "easy"})
    await ada.wait_event(room, "finished", timeout=120)
    result = ada.state[room]["room"]["result"]
    assert (result["how"], result["ranks"][0]) == ("lowest", 4)


async def test_search_fills_a_seat_and_beats_a_careless_player(node, connect):
    ada = await connect(node)
    room = await ada.create("tictactoe")
    await ada.act(room, {"type": "start", "fill": "search"})
    assert (await play_out(ada, room))["winners"] == [1]
