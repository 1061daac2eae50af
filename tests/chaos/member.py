"""A player or spectator who retries as the protocol says.

It is not the SDK, which would quietly repair the gaps and repeats that this run looks for.
"""

import asyncio
import contextlib

import orjson
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from tests.chaos.ledger import Broken, Ledger

# Chat out of turn races with the opponent's move, often through another node.
_CHAT_SHARE = 0.08
_SOCKET = {"ping_interval": 3, "ping_timeout": 2, "open_timeout": 2, "close_timeout": 0}


class Unavailable(Exception):
    pass


_SETBACKS = (Unavailable, OSError, WebSocketException)


class Member:
    def __init__(self, urls, rng, counts):
        self._urls = urls
        self._rng = rng
        self._counts = counts
        self._socket = None
        self._token = None
        self._requests = 0
        self._begin(None)

    async def create(self, options):
        """Open a room of Ur, and return its ledger."""
        request = {"type": "create", "game": "ur", "options": options, "key": self._fresh()}
        while True:
            try:
                joined = await self._ask(request)
            except _SETBACKS as setback:
                await self._recover(setback)
            else:
                self._begin(Ledger(joined["room"], joined["state"]["room"]["commitment"]))
                self._seq = joined["seq"]
                self._enter(joined)
                return self._ledger

    async def attend(self, ledger, role):
        """Play or watch until the room has finished."""
        if ledger is not self._ledger:
            self._begin(ledger)
        while self._action or not self._state or self._state["room"]["status"] != "finished":
            try:
                if not self._inside:
                    await self._join(role)
                elif self._action or self._choose():
                    await self._act()
                else:
                    await self._read()
            except _SETBACKS as setback:
                await self._recover(setback)
        ledger.endings.append((self._state["room"], self._state["game"]))
        self._begin(None)
        await self._leave(ledger.room)

    def hang_up(self):
        if self._socket is not None:
            self._socket.transport.abort()
        self._socket, self._inside = None, False

    def _begin(self, ledger):
        self._ledger = ledger
        self._inside = False
        self._seq, self._version, self._seat, self._state = 0, None, None, {}
        self._action = None

    async def _join(self, role):
        request = {"type": "join", "room": self._ledger.room, "as": role, "since": self._seq}
        joined = await self._ask(request | ({"version": self._version} if self._version else {}))
        if joined.get("reset"):
            raise self._ledger.broken(f"update {self._seq}, which a member had, is no longer in its history")
        for update in joined["updates"]:
            self._hear(update)
        if self._seq != joined["seq"]:
            raise self._ledger.broken(f"a member was resumed up to update {self._seq} of {joined['seq']}")
        self._enter(joined)

    def _enter(self, joined):
        self._inside = True
        self._version, self._seat, self._state = joined["version"], joined["seat"], joined["state"]

    async def _leave(self, room):
        # Some move on, or a restarted node would stay empty.
        if self._rng.random() < 0.5:
            with contextlib.suppress(*_SETBACKS):
                await self._ask({"type": "leave", "room": room})
                return
        self.hang_up()

    def _choose(self):
        game = self._state["game"]
        if self._seat is None or game is None:
            return None
        if game["turn"] == self._seat:
            action = {"type": "move", "from": self._rng.choice(game["moves"])["from"]}
        elif self._rng.random() < _CHAT_SHARE:
            action = {"type": "chat", "text": self._fresh()}
        else:
            return None
        key = self._fresh()
        request = {"type": "act", "room": self._ledger.room, "action": action}
        self._action = request | {"key": key, "entropy": key, "seen": self._seq}
        return self._action

    async def _act(self):
        reply = await self._ask(self._action)
        if reply["seq"] > self._seq:
            raise self._ledger.broken(f"update {reply['seq']} was confirmed to a member who never got it")
        action = self._action["action"]
        self._ledger.confirmed[self._action["entropy"]] = (reply["seq"], action)
        self._counts[f"{action['type']}s"] += 1
        self._counts["duplicates"] += "duplicate" in reply
        self._action = None

    async def _ask(self, request):
        if self._socket is None:
            await self._connect()
        self._requests += 1
        await self._socket.send(orjson.dumps(request | {"id": self._requests}), text=True)
        while "id" not in (reply := await self._read()):
            pass
        if reply["id"] != self._requests:
            raise Broken(f"{request} got the reply to another request: {reply}")
        if reply.get("code") == "unavailable":
            self._counts["unavailable"] += 1
            raise Unavailable
        if reply["type"] == "error":
            raise Broken(f"{request} was refused: {reply}")
        return reply

    async def _connect(self):
        self._socket = await connect(self._rng.choice(self._urls), proxy=None, compression=None, **_SOCKET)
        self._counts["connections"] += 1
        welcome = await self._ask({"type": "hello"} | ({"token": self._token} if self._token else {}))
        self._token = welcome["token"]

    async def _read(self):
        frame = orjson.loads(await self._socket.recv(decode=False))
        if self._inside and frame.get("room") == self._ledger.room:
            if frame["type"] == "update":
                self._hear(frame)
                self._version = frame["version"]
                self._state |= frame["state"]
            elif frame["type"] != "presence":
                raise self._ledger.broken(f"a member was pushed `{frame['type']}` after update {self._seq}")
        return frame

    def _hear(self, update):
        self._ledger.tell(self._seq, update["seq"], update["events"])
        self._seq = update["seq"]
        self._counts["deliveries"] += 1

    async def _recover(self, setback):
        if not isinstance(setback, Unavailable) or self._rng.random() < 0.5:
            self.hang_up()
        await asyncio.sleep(self._rng.uniform(0.02, 0.4))

    def _fresh(self):
        return f"{self._rng.getrandbits(64):016x}"
