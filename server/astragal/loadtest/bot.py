"""One connection of a load test. It keeps to the protocol as the SDK does, and checks every `seq`."""

from __future__ import annotations

import asyncio
import time
from typing import Any, Protocol

import msgspec
import orjson

from astragal.loadtest.shared import Shared
from astragal.loadtest.websocket import WebSocket
from astragal_client import callbacks
from astragal_client.connection import UNAVAILABLE_BEFORE_MOVING, backoff, without_none
from astragal_client.room import fresh
from astragal_client.shapes import Message

SILENT_SECONDS = 10


class _Header(msgspec.Struct):
    type: str
    room: str = ""
    seq: int = 0
    version: str = ""


_read_header = msgspec.json.Decoder(_Header).decode


class Owner(Protocol):
    """A bot's table: which room to be in, and whom to tell what it hears."""

    room: str | None
    key: str
    seq: int
    players: list[Bot]

    def opened(self, room: str) -> None: ...
    def arrived(self, bot: Bot) -> None: ...
    def player_saw(self, bot: Bot, current: bool) -> None: ...
    def spectator_saw(self, bot: Bot) -> None: ...
    def time_spectator(self, seq: int, now: float) -> None: ...
    def confirmed(self, seq: int) -> None: ...
    def refused(self) -> None: ...
    def lose_room(self, room: str | None = None) -> None: ...
    def advance(self) -> None: ...


class Bot:
    def __init__(self, shared: Shared, table: Owner, number: int, plays: bool) -> None:
        self.table = table
        self.plays = plays
        self.room: str | None = None
        self.seq = 0
        self.state: dict[str, Any] = {}
        self.seat: int | None = None
        self.present = False
        """Whether this socket is in the table's room."""
        self.legal: list[Message] | None = None
        """What it may play in `state`, once it knows."""
        self._shared = shared
        self._node = number
        self._token = self._shared.plan.new_token()
        self._player = self._version = ""
        self._entropy = fresh()
        self._socket: WebSocket | None = None
        self._greeted = False
        self._pending: Message | None = None
        self._requests = 0
        self._failures = 0
        self._silent_seconds = 0

    def connect(self) -> None:
        urls = self._shared.plan.urls
        receive = self._receive if self.plays else self._receive_as_spectator
        url = urls[self._node % len(urls)]
        self._socket = WebSocket(url, on_open=self._say_hello, on_message=receive, on_close=self._on_close)
        self._silent_seconds = 0
        callbacks.spawn(self._socket.connect(SILENT_SECONDS))

    def enter(self) -> None:
        """Join or resume the table's room; as its first player, create it."""
        table, plan = self.table, self._shared.plan
        if not self._greeted:
            return
        if self.room and self.room != table.room:
            self._write({"type": "leave", "room": self.room})
            self.room, self.present, self._entropy = None, False, fresh()
        if self.room:
            resume = {"since": self.seq, "version": self._version}
            self.request({"type": "join", "room": self.room, "as": "spectator", **resume})
        elif table.room:
            role = "player" if self.plays else "spectator"
            self.request({"type": "join", "room": table.room, "as": role, "entropy": self._entropy})
        elif self is table.players[0]:
            fields = {"game": plan.game, "options": plan.options, "key": table.key, "entropy": self._entropy}
            self.request({"type": "create", **fields})

    def ask_what_is_legal(self) -> None:
        if self.legal is None and self._pending is None:
            self.request({"type": "legal", "room": self.room})

    def request(self, request: Message) -> None:
        self._requests += 1
        request["id"] = self._requests
        self._pending = request
        self._write(request)

    def watch_for_silence(self) -> None:
        """Called once a second: leave a node that owes us something and says nothing."""
        owed = self._pending or not self._greeted or (self.present and self.seq < self.table.seq)
        self._silent_seconds = self._silent_seconds + 1 if owed and self._socket else 0
        if self._silent_seconds > SILENT_SECONDS and self._socket:
            self._shared.stats.error("timeout", f"nothing for {SILENT_SECONDS} s")
            self._socket.abort()

    def _write(self, message: Message) -> None:
        if self._socket:
            self._socket.send(orjson.dumps(message))

    def _say_hello(self) -> None:
        self._silent_seconds = 0
        self.request(without_none({"type": "hello", "name": "Load test", "token": self._token}))

    def _on_close(self, why: str) -> None:
        self._shared.stats.error("connection_lost" if self._greeted else "connect_failed", why)
        self._socket = self._pending = None
        self._greeted = self.present = False
        self._shared.note_lost(self)
        self._node += 1
        self._failures += 1
        delay = backoff((self._failures - 1) // len(self._shared.plan.urls))
        asyncio.get_running_loop().call_later(delay, self.connect)

    def _receive_as_spectator(self, data: bytes) -> None:
        """A spectator needs only the `seq` of an update, which is much cheaper than all of it."""
        header = _read_header(data)
        if header.type != "update":
            self._receive(data)
        elif header.room == self.room:
            self._silent_seconds = 0
            if self._count(header.seq):
                self._version = header.version
                self.table.spectator_saw(self)

    def _receive(self, data: bytes) -> None:
        message = orjson.loads(data)
        kind = message["type"]
        request = self._pending if self._pending and message.get("id") == self._pending["id"] else None
        if request:
            self._pending = None
        if kind != "presence":
            self._silent_seconds = 0
        if kind == "error":
            self._on_error(message, request)
            return
        if request and request["type"] == "act":
            self._failures = 0
            self.table.confirmed(message["seq"])
        if kind == "welcome":
            self._greeted, self._token, self._player = True, message["token"], message["player"]
            self.enter()
        elif kind == "joined" and (request or message["room"] == self.room):
            self._on_joined(message, request)
        elif kind == "gone" and message["room"] == self.table.room:
            self.table.lose_room()
        elif kind == "update" and message["room"] == self.room and self._count(message["seq"]):
            self._version = message["version"]
            self.state.update(message["state"])
            self._forget_legal()
            self.table.player_saw(self, current=bool(message["state"]))
        elif request:
            if kind == "legal" and message["seq"] >= self.seq:
                self.legal = message["actions"]
            self.table.advance()

    def _forget_legal(self) -> None:
        """Asking at once, while the bot thinks, keeps the question out of a move's latency."""
        self.legal = None
        if self._shared.plan.asks:
            seats = self.state["room"]["seats"]
            if any(seats[seat]["player"] == self._player for seat in self.state["turn"]):
                self.ask_what_is_legal()
            else:
                self.legal = []

    def _count(self, seq: int) -> bool:
        """Take the next update's `seq`; False if it goes back."""
        stats = self._shared.stats
        stats.updates += 1
        if seq <= self.seq:
            stats.out_of_order += 1
            return False
        stats.missing += seq - self.seq - 1
        self.seq = seq
        return True

    def _on_joined(self, joined: Message, request: Message | None) -> None:
        table, resumed = self.table, self.room == joined["room"]
        if joined.get("reset"):
            table.lose_room(joined["room"])
        elif resumed:
            missed = joined.get("updates", [])
            if joined.get("truncated") and missed:  # the protocol allows it, and says so
                self.seq = missed[0]["seq"] - 1
            for update in missed:
                if self._count(update["seq"]) and not self.plays:
                    table.time_spectator(self.seq, time.monotonic())
            self._shared.stats.missing += max(0, joined["seq"] - self.seq)
        self.room, self.seq, self._version = joined["room"], joined["seq"], joined["version"]
        if request and request["type"] == "create":
            table.opened(joined["room"])
        if self.room != table.room:
            self.enter()
            return
        if self.plays:
            self.state = joined["state"]
            sitters = [seat and seat["player"] for seat in self.state["room"]["seats"]]
            self.seat = sitters.index(self._player) if self._player in sitters else None
            self._forget_legal()
        self.present, self._failures = True, 0
        self._shared.note_present(self)
        table.arrived(self)

    def _on_error(self, error: Message, request: Message | None) -> None:
        code = error["code"]
        self._shared.stats.error(code, error["message"])
        if request is None:
            return
        if code == "no_room":
            self.table.lose_room(request["room"])
        elif request["type"] == "act" and code not in ("rate_limited", "unavailable"):
            self.table.refused()
        else:
            if code == "unauthorized":  # the server has lost its secret, and so our guest
                self._token = self._shared.plan.new_token()
                request = without_none({**request, "token": self._token})
            self._retry(request, error)

    def _retry(self, request: Message, error: Message) -> None:
        def resend() -> None:
            if self._pending is request:
                self.request(request)

        self._pending = request
        self._failures += error["code"] != "rate_limited"
        if (
            error["code"] == "unavailable"
            and self._failures % UNAVAILABLE_BEFORE_MOVING == 0
            and self._socket
        ):
            self._socket.abort()
        else:
            asyncio.get_running_loop().call_later(error.get("retry_after") or backoff(self._failures), resend)
