"""A bare protocol client that shares no code with the SDK: it never retries, and it keeps every frame."""

import asyncio
import contextlib
import itertools
import json
import random

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from tests.support.waiting import DEADLINE, eventually


class Client:
    """`frames` is all it received; `state[room]` and `seq[room]` are merged from them."""

    def __init__(self, socket):
        self.socket = socket
        self.frames = []
        self.state = {}
        self.seq = {}
        self.player = self.name = self.token = None
        self.closed = False
        self._ids = itertools.count(1)
        self._replies = {}
        self._news = asyncio.Event()
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, url, **options):
        """Connect without saying hello. `options` go to websockets' `connect`."""
        defaults = {"proxy": None, "max_size": None, "open_timeout": DEADLINE, "ping_interval": None}
        return cls(await connect(url, **defaults | options))

    async def hello(self, name=None, token=None):
        fields = {key: value for key, value in {"name": name, "token": token}.items() if value is not None}
        welcome = await self.ask("hello", **fields)
        self.player, self.name, self.token = welcome["player"], welcome["name"], welcome["token"]
        return welcome

    async def request(self, type, /, **fields):
        """Send a request and return its reply, be it an error. Write `as_` for the field `as`."""
        frame = {"type": type, "id": next(self._ids)} | {k.rstrip("_"): v for k, v in fields.items()}
        await self.socket.send(json.dumps(frame))
        await self.until(lambda: frame["id"] in self._replies, what=f"the reply to {frame}")
        return self._replies.pop(frame["id"])

    async def ask(self, type, /, **fields):
        """`request`, which must succeed."""
        reply = await self.request(type, **fields)
        assert reply["type"] != "error", f"{type} {fields} was refused: {reply}"
        return reply

    async def create(self, game="ur", options=None, **fields):
        """Create a room and return its id."""
        return (await self.ask("create", game=game, options=options or {}, **fields))["room"]

    async def join(self, room, **fields):
        return await self.ask("join", room=room, **fields)

    async def act(self, room, action, **fields):
        """The reply to an action, be it an error. An action with no fields may be just its type."""
        action = {"type": action} if isinstance(action, str) else action
        return await self.request("act", room=room, action=action, **fields)

    def seat(self, room):
        players = [seat and seat["player"] for seat in self.state[room]["room"]["seats"]]
        return players.index(self.player) if self.player in players else None

    def received(self, type, room=None):
        return [f for f in self.frames if f["type"] == type and room in (None, f.get("room"))]

    def events(self, room, type=None):
        """The events of the updates that it received live."""
        events = [event for update in self.received("update", room) for event in update["events"]]
        return [event for event in events if type in (None, event["type"])]

    async def until(self, check, timeout=DEADLINE, what=None):
        """Wait for `check()` to be true after some frame, and return its value."""
        try:
            async with asyncio.timeout(timeout):
                while not (value := check()):
                    if self.closed:
                        raise self.socket.protocol.close_exc
                    await self._news.wait()
        except TimeoutError:
            raise AssertionError(f"waited {timeout:g} s for {what or check}: {self.frames[-3:]}") from None
        return value

    async def wait_frame(self, type, timeout=DEADLINE, after=0, **fields):
        """The first frame from `frames[after]` on that has this type and these fields."""
        wanted = {"type": type, **fields}
        return await self.until(lambda: _first(self.frames[after:], wanted), timeout, wanted)

    async def wait_event(self, room, type, timeout=DEADLINE, **fields):
        wanted = {"type": type, **fields}
        return await self.until(lambda: _first(self.events(room), wanted), timeout, wanted)

    async def wait_seq(self, room, seq, timeout=DEADLINE):
        await self.until(lambda: self.seq.get(room, 0) >= seq, timeout, f"seq {seq}")

    async def wait_closed(self, timeout=DEADLINE):
        """The close code."""
        await self.until(lambda: self.closed, timeout, "the socket to close")
        return self.socket.close_code

    async def drop(self):
        """Cut the connection with no closing handshake."""
        self.socket.transport.abort()
        await self._reader

    async def close(self):
        await self.socket.close()
        await self._reader

    async def _read(self):
        try:
            with contextlib.suppress(ConnectionClosed):
                async for text in self.socket:
                    self._take(json.loads(text))
                    self._wake()
        finally:
            self.closed = True
            self._wake()

    def _take(self, frame):
        self.frames.append(frame)
        if frame["type"] in ("joined", "update"):
            room = frame["room"]
            earlier = self.state.get(room, {}) if frame["type"] == "update" else {}
            self.state[room] = earlier | frame["state"]
            self.seq[room] = frame["seq"]
        if frame.get("id") is not None:
            self._replies[frame["id"]] = frame

    def _wake(self):
        self._news.set()
        self._news = asyncio.Event()


def _first(items, wanted):
    return next((item for item in items if wanted.items() <= item.items()), None)


async def close_code_without_hello(node):
    async def attempt():
        """The handshake has the same short deadline, which a stall may miss."""
        with contextlib.suppress(OSError, EOFError, WebSocketException):
            return await (await Client.open(node.url)).wait_closed()

    return await eventually(attempt)


async def start_ur(light, dark, **options):
    """Seat two clients at Ur, and return the room's id once both see it in play."""
    room = await light.create("ur", options)
    await light.wait_seq(room, (await dark.join(room))["seq"])
    return room


async def play_move(room, *clients, rng=random):
    """Have whoever is to move at Ur play at random. Returns the update once all `clients` have it."""
    latest = max(clients, key=lambda client: client.seq[room])
    game = latest.state[room]["game"]
    mover = next(client for client in clients if client.seat(room) == game["turn"])
    update = await mover.act(room, {"type": "move", "from": rng.choice(game["moves"])["from"]})
    assert update["type"] == "update", update
    for client in clients:
        await client.wait_seq(room, update["seq"])
    return update


async def play_to_the_end(room, *clients, rng=random):
    """Play at random until the room finishes, and return its result."""
    while clients[0].state[room]["room"]["status"] != "finished":
        await play_move(room, *clients, rng=rng)
    return clients[0].state[room]["room"]["result"]


async def meet_a_bot(client):
    """Play Ur against a bot until it has moved, which shows that the node's bot process runs."""
    room = await client.create("ur", {"bot": "easy"})
    while not any(event["seat"] == 1 for event in client.events(room, "moved")):
        await client.until(lambda: client.state[room]["game"]["turn"] == 0)
        await play_move(room, client)
