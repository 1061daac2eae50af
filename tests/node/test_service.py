"""The room service, used with no socket."""

import asyncio
import json

import pytest

from astragal.config import Settings
from astragal.game import Seat
from astragal.node.node import open_node
from astragal.refusal import Refused
from astragal.registry import load_games
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.room.errors import Duplicate
from tests.support.proxy import Proxy
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually

STEP = {"type": "step"}


class Member:
    def __init__(self, player):
        self.player = self.name = player
        self.closed = False
        self.rooms = {}
        self.messages = []

    def send(self, message):
        self.messages.append(json.loads(message))

    send_later = send


@pytest.fixture
def link(run):
    return run(Proxy(run(RedisServer())))


@pytest.fixture
async def node(link):
    async with open_node(Settings(redis_url=link.url), load_games()) as node:
        await node.context.heartbeat.listen_only()
        yield node


async def scoreboard(node, players):
    definition = node.context.definition("scoreboard")
    spec = RoomSpec(definition=definition, options={"players": players}, host=Seat("ann", "Ann"))
    return (await node.rooms.create(spec)).room.config.id


async def test_a_room_is_created_joined_played_and_closed(node):
    rooms, bob, room = node.rooms, Member("bob"), await scoreboard(node, 2)
    assert (await rooms.join(room, bob)).seat == 1
    change = await rooms.act(room, Act("ann", STEP, key="once"))
    assert [score.score for score in change.room.state.scores] == [1, 0]
    with pytest.raises(Duplicate):
        await rooms.act(room, Act("ann", STEP, key="once"))
    await rooms.close(room)
    with pytest.raises(Refused, match="has finished"):
        await rooms.act(room, Act("bob", STEP))
    assert [message["seq"] for message in bob.messages] == [3, 4]
    assert (await rooms.show(room))["state"]["room"]["result"] == {"winners": [], "how": "closed"}


async def test_a_node_finds_a_players_connections(node):
    phone, laptop = Member("ann"), Member("ann")
    for member in (phone, laptop, Member("bob")):
        node.rooms.connect(member)
    assert node.rooms.connections_of("ann") == (phone, laptop)
    node.rooms.disconnect(phone)
    assert node.rooms.connections_of("ann") == (laptop,)
    assert node.rooms.connections_of("nobody") == ()


async def test_play_goes_on_while_a_resume_reads_and_the_resume_misses_nothing(node, link):
    room = await scoreboard(node, 1)
    await node.rooms.act(room, Act("ann", STEP))
    await node.rooms.record(room, 0)
    trap = link.trap("\r\nhistory", reply=True)
    resuming = asyncio.create_task(node.rooms.join(room, Member("bob"), since=0))
    await eventually(lambda: trap.sprung)
    await node.rooms.act(room, Act("ann", STEP))
    assert not resuming.done()
    trap.release()
    joined = await resuming
    assert [update.seq for update in joined.missed.updates] == [1, 2, 3] == [1, 2, joined.room.state.seq]


async def test_a_request_can_be_given_a_timeout(node, link):
    room, watcher = await scoreboard(node, 1), Member("bob")
    await node.rooms.join(room, watcher)
    await node.rooms.act(room, Act("ann", STEP))
    trap = link.trap("\r\ncommit", reply=True)

    async def act():
        async with asyncio.timeout(None) as timeouts[0]:
            await node.rooms.act(room, Act("ann", STEP))

    timeouts = [None]
    acting = asyncio.create_task(act())
    await eventually(lambda: trap.sprung)
    timeouts[0].reschedule(0)
    with pytest.raises(TimeoutError):
        await acting
    await eventually(lambda: [message["seq"] for message in watcher.messages] == [2, 3])
