"""Bots that wait for their turn to think, and bots that fail."""

import json
import re

import pytest

from tests.e2e.games import serving
from tests.e2e.games.timed import Relay
from tests.support.nodes import Node, fresh_prefix
from tests.support.waiting import CLOCK_DEADLINE


@pytest.fixture(scope="module")
def node(redis_url):
    with Node(*serving(Relay), "--trusted-proxy", "1", redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


async def set_a_bot_thinking(client, level, **options):
    room = await client.create("relay", {"bot": level, **options})
    await client.act(room, "go")
    return room


async def test_a_crowd_of_bots_delays_no_other_and_waiting_is_not_charged(node, connect, tmp_path):
    async def player_at(address):
        return await connect(node, additional_headers={"X-Forwarded-For": address})

    gate, busy = tmp_path / "gate", [await player_at("192.0.2.1") for _ in range(10)]
    neighbour, stranger = await player_at("192.0.2.1"), await player_at("192.0.2.2")
    held = await set_a_bot_thinking(busy[0], str(gate))
    own = [await set_a_bot_thinking(busy[0], "move") for _ in range(10)]
    neighbours = await set_a_bot_thinking(neighbour, "move")
    rest = [await set_a_bot_thinking(player, "move") for player in busy[1:]]
    strangers = await set_a_bot_thinking(stranger, "move", clock={"initial": 600})
    began = stranger.state[strangers]["clock"]["at"]

    # A timer that was set later rings while the bots still wait.
    timed = await neighbour.create("relay", {"fuse": 0.5})
    await stranger.join(timed)
    await neighbour.wait_event(timed, "rang")
    gate.touch()

    await stranger.wait_event(strangers, "went", seat=1)
    clock = stranger.state[strangers]["clock"]
    assert 600 - clock["left"][1] < clock["at"] - began - 0.4
    for room in own:
        await busy[0].wait_event(room, "went", seat=1)
    order = re.findall(r"thought for (\w+)", node.log())
    assert order[:3] == [held, strangers, neighbours]
    assert set(order[3:]) == {*own, *rest}
    assert "192.0.2" not in json.dumps(stranger.frames)


@pytest.mark.parametrize("level", ["raise", "cheat", "hang"])
async def test_a_bot_that_keeps_failing_loses_on_time(node, connect, level):
    ann = await connect(node)
    room = await set_a_bot_thinking(ann, level, clock={"initial": 0.5})
    await ann.wait_event(room, "finished", CLOCK_DEADLINE, how="timeout", winners=[0])
