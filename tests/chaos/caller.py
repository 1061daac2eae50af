"""A client that retries as the protocol says, each time on any node.

It is not the SDK, which would quietly repair the gaps and repeats that this run looks for.
"""

import asyncio
import ipaddress

import orjson
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from tests.chaos.ledger import Broken

_SOCKET = {"ping_interval": 3, "ping_timeout": 2, "open_timeout": 2, "close_timeout": 0, "compression": None}
_ADDRESSES = ipaddress.ip_network("198.18.0.0/15")


class Unavailable(Exception):
    pass


SETBACKS = (Unavailable, OSError, WebSocketException)


class Caller:
    """Without a `token` it is a guest."""

    def __init__(self, urls, rng, counts, token=None):
        self._urls = urls
        self._rng = rng
        self._counts = counts
        self._token = token
        self._headers = {"X-Forwarded-For": str(_ADDRESSES[rng.randrange(_ADDRESSES.num_addresses)])}
        self._socket = None
        self._requests = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    async def insist(self, *requests, refusals=()):
        """The last one's reply. After a setback it begins again. Only these `refusals` are no finding."""
        while True:
            try:
                return [await self._ask(request, refusals) for request in requests][-1]
            except SETBACKS as setback:
                await self._recover(setback)

    async def do(self, room, **action):
        return await self.insist({"type": "join", "room": room}, self.act(room, action))

    def act(self, room, action):
        key = self.fresh()
        return {"type": "act", "room": room, "action": action, "key": key, "entropy": key}

    def fresh(self):
        return f"{self._rng.getrandbits(64):016x}"

    def hang_up(self):
        if self._socket is not None:
            self._socket.transport.abort()
        self._socket = None

    async def _ask(self, request, refusals=()):
        if self._socket is None:
            await self._connect()
        self._requests += 1
        await self._socket.send(orjson.dumps(request | {"id": self._requests}), text=True)
        while "id" not in (reply := await self._read()):
            pass
        if reply["id"] != self._requests:
            raise Broken(f"{request} got the reply to another request: {reply}")
        if reply.get("code") in ("unavailable", "rate_limited"):
            self._counts[reply["code"]] += 1
            await asyncio.sleep(reply.get("retry_after", 0))
            if request["type"] == "hello":
                self.hang_up()
            raise Unavailable
        if reply["type"] == "error" and reply["code"] not in refusals:
            raise Broken(f"{request} was refused: {reply}")
        return reply

    async def _connect(self):
        self._socket = await connect(
            self._rng.choice(self._urls), proxy=None, additional_headers=self._headers, **_SOCKET
        )
        self._counts["connections"] += 1
        welcome = await self._ask({"type": "hello"} | ({"token": self._token} if self._token else {}))
        self._token = welcome["token"]

    async def _read(self):
        return orjson.loads(await self._socket.recv(decode=False))

    async def _recover(self, setback):
        if not isinstance(setback, Unavailable) or self._rng.random() < 0.5:
            self.hang_up()
        await asyncio.sleep(self._rng.uniform(0.02, 0.4))
