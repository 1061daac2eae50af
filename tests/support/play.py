"""Play that goes on through faults, and the history to hold it against."""

import asyncio
import contextlib
import secrets

from prometheus_client.parser import text_string_to_metric_families

from tests.support.http import get
from tests.support.waiting import eventually

STEP = {"type": "step"}


async def start_scoreboard(*clients, **options):
    """Seat the clients at a scoreboard, where a `STEP` adds 1 and may be sent at any time."""
    room = await clients[0].create("scoreboard", {"players": len(clients), **options})
    for client in clients[1:]:
        await client.join(room)
    await catch_up(room, *clients)
    return room


async def catch_up(room, *clients):
    """Wait until each has the latest update that any has."""
    latest = max(client.seq[room] for client in clients)
    for client in clients:
        await client.wait_seq(room, latest)


def scores(client, room):
    return [entry["score"] for entry in client.state[room]["scores"]]


def legal_move(client, room):
    """A legal move at Ur, for whoever is to move."""
    return {"type": "move", "from": client.state[room]["game"]["moves"][-1]["from"]}


async def persist(client, type, /, **fields):
    """Send a request until its answer is other than `unavailable`; that answer must be no error."""

    async def attempt():
        reply = await client.request(type, **fields)
        return reply.get("code") != "unavailable" and reply

    reply = await eventually(attempt, 60, f"{type} {fields} to be answered")
    assert reply["type"] != "error", reply
    return reply


async def act_once(client, room, action=STEP, key=None):
    """An action as the SDKs send it: with a key, until its outcome is known."""
    key = key or secrets.token_hex(8)
    return await persist(client, "act", room=room, action=action, key=key, seen=client.seq[room], entropy=key)


async def resume(client, room, earlier):
    """Join from where the client `earlier` had got to."""
    last = [frame for frame in earlier.frames if frame.get("room") == room and "version" in frame][-1]
    return await persist(client, "join", room=room, since=last["seq"], version=last["version"])


async def history(node, room):
    """The stored events by seq."""
    updates, since = {}, 0
    while since is not None:

        async def page(since=since):
            response = await get(f"{node.http}/api/rooms/{room}/record?since={since}")
            assert response.status in (200, 503), response.text
            return response.status == 200 and response.json()

        record = await eventually(page)
        updates |= {update["seq"]: update["events"] for update in record["updates"]}
        since = record["next"]
    return updates


def assert_told_only(stored, client, room):
    """The client got its updates once each, in order, as they are `stored`, and never a reset."""
    seq = None
    for frame in client.frames:
        if frame["type"] in ("joined", "update") and frame["room"] == room:
            assert not frame.get("reset"), frame
            for update in [frame] if frame["type"] == "update" else frame.get("updates", ()):
                assert seq in (None, update["seq"] - 1), f"update {update['seq']} came after {seq}"
                assert update["events"] == stored[update["seq"]]
                seq = update["seq"]
            seq = frame["seq"]


async def gauge(node, name):
    families = text_string_to_metric_families((await get(f"{node.http}/metrics")).text)
    return sum(sample.value for family in families for sample in family.samples if sample.name == name)


async def gauge_reaches(node, name, value):
    async def reached():
        return await gauge(node, name) == value

    await eventually(reached, 60, f"{name} to be {value}")


async def conflicts(*nodes):
    """How many of their commits have lost to another node's."""
    return sum([await gauge(node, "astragal_conflicts_total") for node in nodes])


async def raced_rounds(nodes, fewest):
    """Counts rounds from 1: at least `fewest`, and on until two of the nodes have really raced."""
    before = await conflicts(*nodes)
    for number in range(1, 61):  # A connection may have 64 rooms.
        yield number
        if number >= fewest and await conflicts(*nodes) > before:
            return
    raise AssertionError("no commit ever lost to another node's")


async def readiness_becomes(node, status):
    async def became():
        return (await get(f"{node.http}/readyz")).status == status

    await eventually(became, what=f"/readyz to answer {status}")


class Traffic:
    """Scoreboards in constant play, each with a player on every node."""

    def __init__(self, nodes, tables):
        self.tables = tables
        """The clients of each room."""
        self.confirmed = {room: {} for room in tables}
        """For each room, the seq of each confirmed key."""
        self._nodes = nodes
        self._stopping = False
        self._players = [
            asyncio.create_task(self._play(client, room)) for room in tables for client in tables[room]
        ]

    @classmethod
    @contextlib.asynccontextmanager
    async def on(cls, nodes, connect, rooms=4):
        """Play starts before the block, must go on after it, and has then stopped."""
        tables = {}
        for _ in range(rooms):
            clients = [await connect(node) for node in nodes]
            tables[await start_scoreboard(*clients)] = clients
        traffic = cls(nodes, tables)
        try:
            await traffic.goes_on()
            yield traffic
            await traffic.goes_on()
            traffic._stopping = True
            await asyncio.gather(*traffic._players)
        finally:
            for player in traffic._players:
                player.cancel()

    async def goes_on(self, moves=6):
        """Wait for that many more confirmed moves in every room."""
        goals = {room: len(keys) + moves for room, keys in self.confirmed.items()}

        def reached():
            for player in filter(asyncio.Task.done, self._players):
                player.result()
            return all(len(self.confirmed[room]) >= goal for room, goal in goals.items())

        await eventually(reached, 60, "play to go on")

    async def assert_confirmed_moves_kept(self):
        """Each is stored once, where it was said to be, and every client has ended on the stored scores."""
        for room, clients in self.tables.items():
            stored = await history(self._nodes[0], room)
            keys = [(events[0]["value"], seq) for seq, events in stored.items() if "value" in events[0]]
            assert sorted(keys) == sorted(self.confirmed[room].items())
            for client in clients:
                await client.wait_seq(room, len(stored))
                assert sum(scores(client, room)) == len(keys)

    async def assert_nothing_lost(self):
        await self.assert_confirmed_moves_kept()
        for room, clients in self.tables.items():
            stored = await history(self._nodes[0], room)
            for client in clients:
                assert_told_only(stored, client, room)

    async def _play(self, client, room):
        while not self._stopping:
            key = secrets.token_hex(8)
            self.confirmed[room][key] = (await act_once(client, room, key=key))["seq"]
            await asyncio.sleep(0.05)
