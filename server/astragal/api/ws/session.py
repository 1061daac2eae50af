"""One websocket's conversation: who it is, its limits, and where each request goes."""

from collections.abc import Awaitable
from typing import Protocol

import msgspec
import orjson

from astragal.api.gateway import Gateway
from astragal.api.limits import Bucket, rate_limited
from astragal.api.ws import requests
from astragal.game import Seat
from astragal.node.jobs import as_refusal
from astragal.node.member import Outlet
from astragal.node.requests import Join
from astragal.refusal import Refused
from astragal.room.acting import Act
from astragal.room.founding import Plan

PROTOCOL = 1
POLICY_VIOLATION = 1008
_MOST_UNANSWERED = 1024
_FINISHED_ROOMS_KEPT = 256
# A flood is being refused ten bursts' worth, faster than requests are allowed at all.
_BURSTS_TO_A_FLOOD = 10


class Socket(Outlet, Protocol):
    def close(self, code: int, reason: str) -> None: ...


class Call(msgspec.Struct, gc=False):
    """A request that is yet to be answered."""

    member: "Session"
    id: bytes | None = None
    entering: bool = False

    def reply(self, message: bytes, outcome: str = "ok") -> None:
        session = self.member
        session.unanswered -= 1
        if self.entering:
            session.entering -= 1
        session.outcomes[outcome] += 1
        if self.id is not None:
            message = b"".join((b'{"id":', self.id, b",", message[1:]))
        session.socket.send(message)

    def refuse(self, refusal: Refused) -> None:
        self.reply(orjson.dumps({"type": "error", **refusal.fields()}), refusal.code)


class Session:
    __slots__ = (
        "_address",
        "_gateway",
        "_rate",
        "_refusals",
        "closed",
        "entering",
        "name",
        "outcomes",
        "player",
        "rooms",
        "socket",
        "unanswered",
    )

    def __init__(self, gateway: Gateway, socket: Socket, address: str) -> None:
        self.player = ""
        """Empty until `hello`."""
        self.name = ""
        self.closed = False
        self.rooms: dict[str, None] = {}
        self.socket = socket
        self.outcomes = gateway.tally.outcomes
        self.unanswered = 0
        self.entering = 0
        """Requests in flight that will each put it in a room."""
        self._gateway = gateway
        self._address = address
        rate = gateway.settings.rate_limit
        self._rate = Bucket(rate, 2 * rate) if rate else None
        self._refusals: Bucket | None = None

    def receive(self, text: bytes | None) -> None:
        """Take one message; None stands for a binary one."""
        if self._gateway.draining:
            return  # The socket is about to close, and the client then sends it again elsewhere.
        call, settings = Call(self), self._gateway.settings
        self.unanswered += 1
        wait = self._rate.take() if self._rate else 0
        try:
            if wait and self.is_flooding():
                return
            if text is None:
                raise Refused("bad_request", "requests are text frames, not binary ones")
            if plain := requests.read_plain_act(text, settings):
                call.id = requests.id_as_json(plain.id)
            else:
                message = requests.read_object(text)
                call.id = requests.id_as_json(message.get("id"))
            if wait:
                raise rate_limited(f"{settings.rate_limit:g} requests a second", wait)
            if self.unanswered > _MOST_UNANSWERED:
                raise rate_limited(f"{_MOST_UNANSWERED} unanswered requests", 0.5)
            if plain and self.player:
                self._act(call, plain)
            else:
                self._route(call, plain or requests.read_request(message, text, settings))
        except Exception as error:
            call.refuse(as_refusal(error, "a connection"))

    def is_flooding(self) -> bool:
        """Count one message beyond the limit, and close the socket if there have been too many."""
        rate = self._gateway.settings.rate_limit
        if not rate:
            return False
        self._refusals = self._refusals or Bucket(rate, 2 * rate * _BURSTS_TO_A_FLOOD)
        if not self._refusals.take():
            return False
        self.socket.close(POLICY_VIOLATION, "a flood of requests")
        return True

    def end(self) -> None:
        self.closed = True
        if not self._gateway.draining:  # Then the node's lease is given up, which is all of them at once.
            for room_id in list(self.rooms):
                self._gateway.node.dismiss(self, room_id)

    def _route(self, call: Call, request: requests.Request) -> None:
        gateway, node = self._gateway, self._gateway.node
        if not self.player and type(request) is not requests.Hello:
            raise Refused("unauthorized", "send `hello` first")
        match request:
            case requests.Act():
                self._act(call, request)
            case requests.Hello():
                self._hello(call, request)
            case requests.Create():
                book = node.context.book(request.game)
                self._enter(call, None)
                plan = Plan(
                    book=book,
                    options=request.options or {},
                    host=Seat(self.player, self.name),
                    role=request.role,
                    reserve=request.reserve,
                    entropy=request.entropy,
                )
                node.create(call, plan, request.key)
            case requests.Join():
                self._enter(call, request.room)
                node.join(
                    call, request.room, Join(request.role, request.since, request.version, request.entropy)
                )
            case requests.Quickplay():
                self._enter(call, None)
                seating = node.quickplay.seat(
                    call, request.game, request.options or {}, request.key, request.entropy
                )
                gateway.tasks.spawn(_answer(call, seating))
            case requests.Leave():
                node.leave(call, request.room)
            case requests.Rooms():
                gateway.tasks.spawn(_answer(call, self._list_rooms(call, request)))
            case requests.Games():
                call.reply(gateway.games)
            case requests.Ping():
                call.reply(orjson.dumps({"type": "ok", "at": node.context.heartbeat.now()}))

    def _act(self, call: Call, request: requests.Act) -> None:
        if request.action.get("type") == "rematch":
            self._gateway.addresses.new_room(self._address)
        command = Act(self.player, request.action, request.key, request.seen, request.entropy)
        self._gateway.node.act(call, request.room, command)

    def _hello(self, call: Call, request: requests.Hello) -> None:
        if self.player:
            raise Refused("bad_request", "this connection has already said `hello`")
        identity = self._gateway.tokens.identify(request.token, request.name)
        self.player, self.name = identity.player, identity.name
        call.reply(orjson.dumps({"type": "welcome", "protocol": PROTOCOL, **identity._asdict()}))

    async def _list_rooms(self, call: Call, request: requests.Rooms) -> None:
        page = await self._gateway.node.lobby.page(request.game, request.status, request.cursor)
        call.reply(orjson.dumps({"type": "rooms", **page}))

    def _enter(self, call: Call, room_id: str | None) -> None:
        """Check the limits on entering a room; without an id, one that may be new."""
        if room_id is not None and room_id.strip().lower() in self.rooms:
            return
        node, most = self._gateway.node, self._gateway.settings.max_rooms
        finished = [each for each in self.rooms if node.is_finished(each)]
        if len(self.rooms) - len(finished) + self.entering >= most:
            raise Refused("too_many", f"a connection may be in {most} unfinished rooms: `leave` one first")
        if room_id is None:
            self._gateway.addresses.new_room(self._address)
        for oldest in finished[:-_FINISHED_ROOMS_KEPT]:
            node.dismiss(self, oldest)
        call.entering = True
        self.entering += 1


async def _answer(call: Call, work: Awaitable[None]) -> None:
    try:
        await work
    except Exception as error:
        call.refuse(as_refusal(error, "a connection"))
