"""Players on the SDK, while the nodes under them die."""

import asyncio
import contextlib

import pytest

from astragal_client import Client
from tests.support.sdk import listen, play_ur

ROOMS = 4


@contextlib.asynccontextmanager
async def matches(*nodes):
    """Several long matches in play, each as its two players' and a watcher's `Room`."""
    urls = [node.url for node in nodes]
    async with Client(urls) as ada, Client(urls) as bob, Client(urls) as cy:
        tables = []
        for _ in range(ROOMS):
            room = await ada.create("ur", {"first_to": 99, "rules": {"pieces": 3}})
            watched = await cy.join(room.id, role="spectator")
            tables.append((room, await bob.join(room.id), watched))
        yield (ada, bob, cy), tables


async def play_a_while(tables):
    for room, *_ in tables:
        goal = room.seq + 20
        await room.until(lambda: room.seq >= goal)  # noqa: B023


def kill_the_first(nodes):
    nodes[0].kill()


def restart_each_in_turn(nodes):
    for node in nodes:
        assert node.terminate() == 0, node.log()
        node.start()


@pytest.mark.parametrize("upset", [kill_the_first, restart_each_in_turn])
async def test_no_move_is_lost_or_doubled(start_node, upset):
    nodes = start_node(), start_node()
    # In a group, a player's error ends the test at once; otherwise the others would wait for its move.
    async with matches(*nodes) as (clients, tables), asyncio.TaskGroup() as group:
        statuses = []
        clients[0].on_status(statuses.append)
        heard = [listen(watched) for *_, watched in tables]
        first_heard = [watched.seq + 1 for *_, watched in tables]
        stop = asyncio.Event()
        playing = [[group.create_task(play_ur(room, stop=stop)) for room in rooms[:2]] for rooms in tables]
        await play_a_while(tables)
        await asyncio.to_thread(upset, nodes)
        await play_a_while(tables)
        assert "reconnecting" in statuses
        if upset is kill_the_first:
            assert {client.url for client in clients} == {nodes[1].url}
        stop.set()

        for rooms, events, first, players in zip(tables, heard, first_heard, playing, strict=True):
            light, dark = await asyncio.gather(*players)
            await rooms[2].until(lambda: rooms[2].result)  # noqa: B023
            updates = (await rooms[2].record())["updates"]
            moved = {u["seq"]: u["events"] for u in updates if any(e["type"] == "moved" for e in u["events"])}
            assert len(light) + len(dark) == len(moved)
            assert {update.seq: update.events for update in light + dark} == moved
            assert events == [event for update in updates[first - 1 :] for event in update["events"]]
            for room in rooms:
                assert (await room.check_dice()).throws > 20
