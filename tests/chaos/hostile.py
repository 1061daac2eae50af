"""A player at one address who does all the harm that the default limits allow.

It has a process of its own, so that its work is not measured as the honest players' delay.
"""

import asyncio
import collections
import contextlib
import functools
import itertools
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor

import orjson
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException
from websockets.frames import Frame, Opcode

NAME = "Hostile"
FORWARDED = {"X-Forwarded-For": "192.0.2.66"}
_PACE = 1 / 25
"""Just inside a connection's rate."""
_CHAT = {"type": "chat", "text": "x" * 500}
_ALWAYS = {"op": ">", "value": 0}
_NOISY_BOARD = {"players": 1, "ends": False, "victory": _ALWAYS, "defeat": _ALWAYS}
_FLOODS = [
    Frame(opcode, b"").serialize(mask=True) * 300_000 for opcode in (Opcode.TEXT, Opcode.PING, Opcode.BINARY)
]


class Tab:
    """One connection. It reads only the replies that it waits for, and the updates of `state`'s room."""

    def __init__(self, socket, counts):
        self.socket = socket
        self.token, self.room, self.state = None, None, {}
        self._counts = counts
        self._ids = itertools.count()
        self._replies = {}

    async def send(self, type, **fields):
        await self.socket.send(orjson.dumps({"type": type, **fields}), text=True)
        self._counts["requests"] += 1

    async def ask(self, type, **fields):
        """The reply, once the limits have let the request through."""
        while True:
            self._replies[id := next(self._ids)] = future = asyncio.Future()
            await self.send(type, id=id, **fields)
            if (reply := await future).get("code") not in ("rate_limited", "unavailable"):
                return reply
            await asyncio.sleep(_PACE)

    async def read(self):
        while True:
            text = await self.socket.recv(decode=False)
            self._counts["bytes"] += len(text)
            self._counts["refusals"] += b'"code":"rate_limited"' in text[:60]
            if text.startswith(b'{"id":') or (self.room and text.startswith(b'{"type":"update"')):
                frame = orjson.loads(text)
                if self.room and frame.get("room") == self.room:
                    self.state |= frame["state"]
                if "id" in frame and not (reply := self._replies.pop(frame["id"])).cancelled():
                    reply.set_result(frame)


class Hostile:
    def __init__(self, ports, matches):
        self.counts = collections.Counter()
        self._ports = ports
        self._matches = matches
        self._large_rooms = []
        self._honest_rooms = []

    async def run(self, seconds):
        habits = {
            self.fill: 2,
            self.resume: 40,
            self.fetch: 8,
            self.create: 2,
            self.intrude: 8,
            self.flood: 2,
            self.stall: 20,
            self.echo: 1,
            **{functools.partial(self.oppose, options): 1 for options in self._matches},
        }
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
                for habit in collections.Counter(habits).elements():
                    group.create_task(self._keep_up(habit))

    async def fill(self):
        """Store as much as it can for each request."""
        async with self._tab() as tab:
            room = (await tab.ask("create", game="scoreboard", options=_NOISY_BOARD))["room"]
            self._large_rooms.append(room)
            for action in itertools.cycle([_CHAT, {"type": "step", "times": 100}]):
                await tab.send("act", room=room, action=action)
                await asyncio.sleep(_PACE)

    async def resume(self):
        async with self._tab() as tab:
            while self._large_rooms:
                await tab.send("join", room=random.choice(self._large_rooms), since=0)
                await asyncio.sleep(_PACE)

    async def fetch(self):
        reader, writer = await asyncio.open_connection("127.0.0.1", random.choice(self._ports))
        with contextlib.closing(writer):
            while self._large_rooms:
                path = random.choice([f"/api/rooms/{self._large_rooms[-1]}/record", "/api/rooms", "/"])
                headers = "".join(f"{name}: {value}\r\n" for name, value in FORWARDED.items())
                writer.write(f"GET {path} HTTP/1.1\r\n{headers}\r\n".encode())
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
                self.counts.update(requests=1, bytes=len(body), refusals=b" 429 " in head)
                await asyncio.sleep(_PACE)

    async def create(self):
        """Set the strongest bot thinking, and walk away."""
        async with self._tab() as tab:
            for _ in range(50):
                await tab.send("create", game="ur", options={"bot": "hard", "first": "dark", "listed": True})
                await asyncio.sleep(_PACE)

    async def intrude(self):
        """Crowd the queue of an honest room, as one who has no seat there."""
        async with self._tab() as tab:
            cards = (await tab.ask("rooms", status="playing"))["rooms"]
            self._honest_rooms += [card["id"] for card in cards if card["options"]["clock"]]
            if self._honest_rooms:
                await self._pester(tab, random.choice(self._honest_rooms[-10:]), bursts=3)

    async def flood(self):
        async with self._tab() as tab:
            tab.socket.transport.write(random.choice(_FLOODS))
            await asyncio.sleep(1)

    async def stall(self):
        """Stop halfway through a frame, and read nothing of a busy room."""
        async with self._tab() as tab:
            for room in self._large_rooms[-2:]:
                await tab.send("join", room=room)
            tab.socket.transport.pause_reading()
            tab.socket.transport.write(Frame(Opcode.TEXT, b"x" * 1000).serialize(mask=True)[:500])
            await asyncio.sleep(10)

    async def echo(self):
        """Sit in one room on many tabs, so that each small request is sent on to all of them."""
        async with self._tab() as tab, contextlib.AsyncExitStack() as stack:
            room = (await tab.ask("create", game="scoreboard", options={"players": 1}))["room"]
            for _ in range(100):
                other = await stack.enter_async_context(self._tab(tab.token))
                await other.send("join", room=room)
                other.socket.transport.pause_reading()
            while True:
                await tab.send("act", room=room, action={"type": "step"})
                await asyncio.sleep(_PACE)

    async def oppose(self, options):
        """Play an honest player, slowly, while its other tabs crowd that room's queue on every node."""
        async with self._tab() as tab, asyncio.TaskGroup() as group:
            joined = await tab.ask("quickplay", game="ur", options=options)
            tab.room, tab.state = joined["room"], joined["state"]

            async def pester():
                async with self._tab(tab.token) as other:
                    await self._pester(other, tab.room, bursts=1000)

            others = [group.create_task(self._keep_up(pester)) for _ in range(8)]
            while tab.state["room"]["status"] != "finished":
                await asyncio.sleep(0.2)
                if (game := tab.state["game"]) and game["turn"] == joined["seat"] and game["moves"]:
                    move = {"type": "move", "from": game["moves"][0]["from"]}
                    await tab.ask("act", room=tab.room, action=move)
            for other in others:
                other.cancel()

    async def _pester(self, tab, room, bursts):
        for _ in range(bursts):
            for _ in range(10):
                await tab.send("act", room=room, action=_CHAT)
                await tab.send("act", room=room, action=_CHAT)
                await tab.send("act", room=room, action={"type": "move", "from": 99})
                await tab.send("join", room=room)
                await tab.send("join", room=room, since=0)
            await asyncio.sleep(50 * _PACE)

    async def _keep_up(self, habit):
        while True:
            try:
                await habit()
            except* (OSError, EOFError, WebSocketException):
                self.counts["cuts"] += 1
            await asyncio.sleep(0.2)

    @contextlib.asynccontextmanager
    async def _tab(self, token=None):
        url = f"ws://127.0.0.1:{random.choice(self._ports)}/ws"
        options = {"proxy": None, "compression": None, "max_size": None, "ping_interval": None}
        tab = Tab(await connect(url, additional_headers=FORWARDED, **options), self.counts)
        try:
            async with asyncio.TaskGroup() as group:
                reader = group.create_task(tab.read())
                tab.token = (await tab.ask("hello", token=token, name=NAME))["token"]
                yield tab
                reader.cancel()
        finally:
            tab.socket.transport.abort()


async def attack(ports, matches, seconds):
    """`matches` are the options with which honest players await it. Returns counts of what it did."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    try:
        return await asyncio.wrap_future(pool.submit(_attack, ports, matches, seconds))
    finally:
        pool.shutdown(wait=False)


def _attack(ports, matches, seconds):
    hostile = Hostile(ports, matches)
    asyncio.run(hostile.run(seconds))
    return hostile.counts
