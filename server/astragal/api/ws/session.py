"""One websocket's conversation: each request is held to the limits, kept in order, and answered."""

import asyncio
import contextlib
import functools
from collections.abc import Hashable
from typing import Protocol

import orjson

from astragal.api.gateway import Gateway
from astragal.api.limits import Bucket, rate_limited
from astragal.api.shares import Client, Purpose, Shares
from astragal.api.ws import requests
from astragal.api.ws.caller import Caller, Send
from astragal.node.messages import Joined
from astragal.refusal import Refused, as_refusal
from astragal.store.cost import Cost

POLICY_VIOLATION = 1008
_MOST_UNANSWERED = 1024
# A flood is being refused ten bursts' worth, faster than requests are allowed at all.
_BURSTS_TO_A_FLOOD = 10
_FREE = contextlib.nullcontext(Cost())


class Socket(Protocol):
    def send(self, message: bytes) -> None: ...

    def send_later(self, message: bytes) -> None: ...

    def close(self, code: int, reason: str) -> None: ...


class Session:
    """Each request is a task, and they begin in the order of arrival."""

    __slots__ = (
        "_gateway",
        "_greeting",
        "_in_line",
        "_rate",
        "_refusals",
        "_socket",
        "_unanswered",
        "caller",
    )

    def __init__(self, gateway: Gateway, socket: Socket, address: str) -> None:
        send: Send = socket.send
        send_later: Send = socket.send_later
        if gateway.shares:
            send = functools.partial(self._push, gateway.shares, send)
            send_later = functools.partial(self._push, gateway.shares, send_later)
        self.caller = Caller(
            gateway, address, send, send_later, functools.partial(socket.close, POLICY_VIOLATION)
        )
        self._socket = socket
        self._gateway = gateway
        self._unanswered = 0
        self._greeting: asyncio.Lock | None = asyncio.Lock()
        """Held by a `hello`, then by each request behind it. None once it has succeeded and none is left."""
        self._in_line: dict[str, asyncio.Task[None]] = {}
        """For a room with a resume or a chat under way, the last request in line."""
        rate = gateway.settings.rate_limit
        self._rate = Bucket(rate, 2 * rate) if rate else None
        self._refusals: Bucket | None = None

    def receive(self, text: bytes | None) -> None:
        """Take one message; None stands for a binary one."""
        if self._gateway.draining:
            return  # The socket is about to close, and the client then sends it again elsewhere.
        wait = self._rate.take() if self._rate else 0
        if not (wait and self.is_flooding()):
            self._gateway.tasks.spawn(self._answer(text, wait))

    def is_flooding(self) -> bool:
        """Count one message beyond the limit, and close the socket if there have been too many."""
        rate = self._gateway.settings.rate_limit
        if not rate:
            return False
        self._refusals = self._refusals or Bucket(rate, 2 * rate * _BURSTS_TO_A_FLOOD)
        if not self._refusals.take():
            return False
        self._socket.close(POLICY_VIOLATION, "a flood of requests")
        return True

    def end(self) -> None:
        self.caller.closed = True
        if not self._gateway.draining:  # Then the node's lease is given up, which is all of them at once.
            self._gateway.rooms.disconnect(self.caller)

    def _push(self, shares: Shares, send: Send, message: bytes) -> None:
        if shares.admits_push(self.caller.address, self, message):
            send(message)
        else:
            self._socket.close(POLICY_VIOLATION, "a flood of updates for one address")

    async def _answer(self, text: bytes | None, wait: float) -> None:
        settings, request_id, outcome, follow_up = self._gateway.settings, None, "ok", b""
        self._unanswered += 1
        greeting, is_hello = self._greeting, False
        try:
            if text is None:
                raise Refused("bad_request", "requests are text frames, not binary ones")
            message = requests.read_object(text)
            request_id = requests.id_as_json(message.get("id"))
            if wait:
                raise rate_limited(f"{settings.rate_limit:g} requests a second", wait)
            if self._unanswered > _MOST_UNANSWERED:
                raise rate_limited(f"{_MOST_UNANSWERED} unanswered requests", 0.5)
            request, room_id = requests.read_request(message, text, settings), ""
            if greeting:
                await greeting.acquire()
                if not (is_hello := type(request) is requests.Hello):
                    greeting.release()
                    if not self.caller.player:
                        raise Refused("unauthorized", "send `hello` first")
            if isinstance(request, requests.ABOUT_A_ROOM):
                room_id = request.room.strip().lower()
                if room_id in self._in_line or requests.is_resume(request) or requests.is_chat(request):
                    await self._keep_in_line(room_id)
            shares = self._gateway.shares
            async with self._charging(shares, request, room_id) if shares else _FREE as cost:
                reply = await self.caller.serve(request, room_id)
                if isinstance(reply, Joined):
                    self._gateway.services.players.note_entry(
                        reply.room, self.caller.player, self.caller.name
                    )
                    follow_up, reply = reply.presence, reply.message()
                cost.handled += len(text) + len(reply)
        except Exception as error:
            refusal = as_refusal(error, "a connection")
            reply, outcome = orjson.dumps({"type": "error", **refusal.fields()}), refusal.code
        self._unanswered -= 1
        if greeting and is_hello:
            greeting.release()
        if greeting and self.caller.player and not self._unanswered:
            self._greeting = None
        self._gateway.stats.outcomes[outcome] += 1
        self._socket.send(reply if request_id is None else b'{"id":%b,%b' % (request_id, reply[1:]))
        if follow_up:
            self._socket.send(follow_up)

    def _charging(
        self, shares: Shares, request: requests.Request, room_id: str
    ) -> contextlib.AbstractAsyncContextManager[Cost]:
        if isinstance(request, requests.Hello | requests.Ping):
            return _FREE
        caller = self.caller
        purpose: Purpose = "other"
        if requests.is_move(request):
            purpose = "move"
        elif caller.arriving and isinstance(request, requests.Join):
            purpose = "arrival"
        live = self._gateway.rooms.live.get(room_id)
        room = live.cache.room if live else None
        seated = room is not None and room.seat_of(caller.player) is not None
        # So a room's queue holds only a few requests of each seat, and of each address that has none.
        line: Hashable = (caller.address, purpose)
        if room_id and not requests.is_resume(request):
            line = (room_id, caller.player if seated else caller.address)
        stores = isinstance(request, requests.Act | requests.Create | requests.Quickplay) or (
            isinstance(request, requests.Leave) and seated and room is not None and room.status == "waiting"
        )
        return shares.charging(Client(caller.address, caller.player, self), purpose, line, stores, seated)

    async def _keep_in_line(self, room_id: str) -> None:
        """A resume, or a chat's look for a mute, reads outside the room's queue, and could be overtaken."""
        earlier, task = self._in_line.get(room_id), asyncio.current_task()
        assert task is not None
        self._in_line[room_id] = task
        task.add_done_callback(lambda _: self._in_line.get(room_id) is task and self._in_line.pop(room_id))
        if earlier is not None:
            await asyncio.wait([earlier])
