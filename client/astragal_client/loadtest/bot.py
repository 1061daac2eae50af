"""One connection of a load test. It keeps to the protocol as the SDK does, and checks every `seq`."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING, Any

import msgspec
import orjson

from astragal_client import callbacks
from astragal_client.connection import UNAVAILABLE_BEFORE_MOVING, backoff, without_none
from astragal_client.loadtest.wire import Wire
from astragal_client.room import fresh
from astragal_client.shapes import Message

if TYPE_CHECKING:
    from astragal_client.loadtest.table import Table

SILENT_SECONDS = 10


class _Heading(msgspec.Struct):
    type: str
    room: str = ""
    seq: int = 0
    version: str = ""


_read_heading = msgspec.json.Decoder(_Heading).decode


class Bot:
    def __init__(self, table: Table, number: int, plays: bool) -> None:
        self.table = table
        self.plays = plays
        self.room: str | None = None
        self.seq = 0
        self.state: dict[str, Any] = {}
        self.seat: int | None = None
        self.present = False
        """Whether this socket is in the table's room."""
        self._crowd = table.crowd
        self._node = number
        self._token = self._crowd.plan.new_token()
        self._player = self._version = ""
        self._entropy = fresh()
        self._wire: Wire | None = None
        self._greeted = False
        self._request: Message | None = None
        self._requests = 0
        self._failures = 0
        self._silent_seconds = 0

    def connect(self) -> None:
        urls = self._crowd.plan.urls
        receive = self._receive if self.plays else self._glance
        url = urls[self._node % len(urls)]
        self._wire = Wire(url, on_open=self._say_hello, on_message=receive, on_close=self._on_close)
        self._silent_seconds = 0
        callbacks.spawn(self._wire.connect(SILENT_SECONDS))

    def enter(self) -> None:
        """Join or resume the table's room; as its first player, create it."""
        table, plan = self.table, self._crowd.plan
        if not self._greeted:
            return
        if self.room and self.room != table.room:
            self._write({"type": "leave", "room": self.room})
            self.room, self.present, self._entropy = None, False, fresh()
        if self.room:
            resume = {"since": self.seq, "version": self._version}
            self.ask({"type": "join", "room": self.room, "as": "spectator", **resume})
        elif table.room:
            role = "player" if self.plays else "spectator"
            self.ask({"type": "join", "room": table.room, "as": role, "entropy": self._entropy})
        elif self is table.players[0]:
            fields = {"game": plan.game, "options": plan.options, "key": table.key, "entropy": self._entropy}
            self.ask({"type": "create", **fields})

    def ask(self, request: Message) -> None:
        self._requests += 1
        request["id"] = self._requests
        self._request = request
        self._write(request)

    def watch_for_silence(self) -> None:
        """Called once a second: leave a node that owes us something and says nothing."""
        owed = self._request or not self._greeted or (self.present and self.seq < self.table.seq)
        self._silent_seconds = self._silent_seconds + 1 if owed and self._wire else 0
        if self._silent_seconds > SILENT_SECONDS and self._wire:
            self._crowd.tally.error("timeout", f"nothing for {SILENT_SECONDS} s")
            self._wire.abort()

    def _write(self, message: Message) -> None:
        if self._wire:
            self._wire.send(orjson.dumps(message))

    def _say_hello(self) -> None:
        self.ask(without_none({"type": "hello", "name": "Load test", "token": self._token}))

    def _on_close(self, why: str) -> None:
        self._crowd.tally.error("connection_lost" if self._greeted else "connect_failed", why)
        self._wire = self._request = None
        self._greeted = self.present = False
        self._crowd.note_lost(self)
        self._node += 1
        self._failures += 1
        delay = backoff((self._failures - 1) // len(self._crowd.plan.urls))
        asyncio.get_running_loop().call_later(delay, self.connect)

    def _glance(self, data: bytes) -> None:
        """A spectator needs only the `seq` of an update, which is much cheaper than all of it."""
        heading = _read_heading(data)
        if heading.type != "update":
            self._receive(data)
        elif heading.room == self.room:
            self._silent_seconds = 0
            if self._count(heading.seq):
                self._version = heading.version
                self.table.spectator_saw(self)

    def _receive(self, data: bytes) -> None:
        message = orjson.loads(data)
        kind = message["type"]
        request = self._request if self._request and message.get("id") == self._request["id"] else None
        if request:
            self._request = None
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
            self.table.player_saw(self, current=bool(message["state"]))
        elif request:
            self.table.advance()

    def _count(self, seq: int) -> bool:
        """Take the next update's `seq`; False if it goes back."""
        tally = self._crowd.tally
        tally.updates += 1
        if seq <= self.seq:
            tally.out_of_order += 1
            return False
        tally.missing += seq - self.seq - 1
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
            self._crowd.tally.missing += max(0, joined["seq"] - self.seq)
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
        self.present, self._failures = True, 0
        self._crowd.note_present(self)
        table.arrived(self)

    def _on_error(self, error: Message, request: Message | None) -> None:
        code = error["code"]
        self._crowd.tally.error(code, error["message"])
        if request is None:
            return
        if code == "no_room":
            self.table.lose_room(request["room"])
        elif request["type"] == "act" and code not in ("rate_limited", "unavailable"):
            self.table.refused()
        else:
            if code == "unauthorized":  # the server has lost its secret, and so our guest
                self._token = self._crowd.plan.new_token()
                request = without_none({**request, "token": self._token})
            self._retry(request, error)

    def _retry(self, request: Message, error: Message) -> None:
        def resend() -> None:
            if self._request is request:
                self.ask(request)

        self._request = request
        self._failures += error["code"] != "rate_limited"
        if error["code"] == "unavailable" and self._failures % UNAVAILABLE_BEFORE_MOVING == 0 and self._wire:
            self._wire.abort()
        else:
            asyncio.get_running_loop().call_later(error.get("retry_after") or backoff(self._failures), resend)
