"""What a node does unasked: timers and absences."""

import asyncio
import contextlib

import pytest

from astragal.config import Settings
from astragal.game import Seat
from astragal.node.bots import BotPool
from astragal.node.node import open_node
from astragal.room import absence
from astragal.room.creating import RoomSpec
from tests.e2e.games.tables import Relay
from tests.node.test_service import Member
from tests.support.waiting import eventually


@pytest.fixture
async def new_node(redis_url, prefix):
    async with contextlib.AsyncExitStack() as stack:

        async def new(game=Relay):
            settings = Settings(redis_url=redis_url, prefix=prefix)
            node = await stack.enter_async_context(open_node(settings, {game.name: game}))
            await node.context.heartbeat.beat()
            return node

        yield new


async def start_relay(node, second):
    spec = RoomSpec(definition=node.context.definition("relay"), options={}, host=Seat("ann", "Ann"))
    joined = await node.rooms.join((await node.rooms.create(spec)).room.config.id, second)
    assert joined.room.status == "playing"
    return joined


async def test_a_timer_that_fires_too_soon_sets_itself_again(new_node, monkeypatch):
    monkeypatch.setattr(absence, "AWAY_AFTER", 1000)
    node = await new_node()
    room, version, *_ = await start_relay(node, Member("bob"))
    store, at = node.context.store, room.state.at
    keys = store.keys.of_room(room.config.id)
    await store.indexes.reset_timer(keys, version, at)

    async def set_again():
        ((_, due),) = await store.indexes.due({keys.shard: 1}, at + 2000)
        return due > at + 1 and due

    running = asyncio.create_task(node.run(BotPool({}, {}, 1)))
    try:
        assert await eventually(set_again) >= round(at + 1000, 3)
    finally:
        running.cancel()


async def test_a_return_that_the_game_fails_on_does_not_keep_another_node_busy(new_node, monkeypatch):
    heard = []

    class Fragile(Relay):
        name = "relay"

        def on_presence(self, table, seat, online):
            heard.append(online)
            assert not online

    monkeypatch.setattr(absence, "AWAY_AFTER", 0.01)
    own, other, bob = await new_node(Fragile), await new_node(Fragile), Member("bob")
    room = (await start_relay(own, bob)).room.config.id
    own.rooms.dismiss(bob, room)
    await eventually(lambda: len(heard) >= 2 and room not in own.rooms.live)
    await own.rooms.join(room, bob)
    await eventually(lambda: not own.context.tasks)
    for _ in range(20):
        await other.rooms.show(room)
        await asyncio.sleep(0)
    assert True not in heard
    own.rooms.live.absences.notice(own.rooms.live[room])
    await eventually(lambda: True in heard)


async def test_a_duty_that_fails_ends_the_others(new_node, monkeypatch):
    async def fail():
        raise RuntimeError

    node = await new_node()
    monkeypatch.setattr(node.memory, "run", fail)
    with pytest.raises(ExceptionGroup):
        await node.run(BotPool({}, {}, 1))
    assert not [task for task in asyncio.all_tasks() if task.get_coro().__qualname__ == "Heartbeat.run"]


async def test_a_node_that_has_closed_reports_no_more_absences(redis_url, prefix, monkeypatch):
    monkeypatch.setattr(absence, "AWAY_AFTER", 1000)
    async with open_node(Settings(redis_url=redis_url, prefix=prefix), {"relay": Relay}) as node:
        await node.context.heartbeat.beat()
        room = (await start_relay(node, Member("bob"))).room.config.id
        live = node.rooms.live[room]
    node.rooms.live.evict(live)
    assert all(handle.cancelled() for handle in node.rooms.live.absences._pending.values())


@pytest.mark.parametrize(
    ("since_the_update", "times_due", "is_checked"), [(1, 10, False), (1, 11, True), (61, 1, True)]
)
async def test_a_room_in_play_is_checked_after_a_minute_without_updates_and_seldom_otherwise(
    new_node, monkeypatch, since_the_update, times_due, is_checked
):
    node = await new_node()
    room = (await start_relay(node, Member("bob"))).room
    await eventually(lambda: not node.context.tasks)
    live = node.rooms.live[room.config.id]
    fresh_at = live.cache.fresh_at
    monkeypatch.setattr(node.context.heartbeat, "now", lambda: room.state.at + since_the_update)
    for _ in range(times_due):
        live.check_unless_moving()
    await eventually(lambda: not node.context.tasks)
    assert (live.cache.fresh_at > fresh_at) == is_checked
