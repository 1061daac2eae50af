import pytest

from tests.support.client import play_move, start_ur
from tests.support.waiting import CLOCK_DEADLINE


@pytest.mark.parametrize("clock", [{"initial": 1, "increment": 0.1}, {"per_move": 1}])
async def test_a_clock_ends_the_game_once_for_members_on_two_nodes(start_node, connect, clock):
    ann, bob = await connect(start_node()), await connect(start_node())
    room = await start_ur(ann, bob, clock=clock)
    assert ann.state[room]["clock"]["running"] == []
    late = (await play_move(room, ann, bob))["state"]["game"]["turn"]
    for client in (ann, bob):
        await client.wait_event(room, "finished", CLOCK_DEADLINE, how="timeout", winners=[1 - late])
        await client.act(room, {"type": "chat", "text": "done"})
        assert len(client.events(room, "finished")) == 1
    assert ann.state[room]["clock"]["left"][late] == 0


async def test_coming_back_does_not_reset_a_clock(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob, clock={"per_move": 600})
    running = (await play_move(room, ann, bob))["state"]["clock"]
    for client in (ann, bob):
        await client.drop()
        assert (await (await connect(server, token=client.token)).join(room))["state"]["clock"] == running
