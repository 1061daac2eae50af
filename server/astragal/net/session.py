"""One websocket's conversation: who it is, its limits, and where each request goes."""

from collections.abc import Awaitable, Callable
from typing import Protocol

import orjson

from astragal.game import Seat
from astragal.net import requests
from astragal.net.frames import text_frame
from astragal.net.limits import Bucket, rate_limited
from astragal.net.service import Service
from astragal.node.jobs import as_refusal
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


class Wire(Protocol):
    def write(self, frame: bytes) -> None: ...

    def close(self, code: int, reason: str) -> None: ...


class Call:
    """A request that is yet to be answered."""

    __slots__ = ("entering", "id", "member")

    def __init__(self, member: "Session") -> None:
        self.member = member
        self.id: bytes | None = None
        self.entering = False
        member.unanswered += 1

    def reply(self, message: bytes, outcome: str = "ok") -> None:
        session = self.member
        session.unanswered -= 1
        session.entering -= self.entering
        session.outcomes[outcome] += 1
        session.write(text_frame(message if self.id is None else b'{"id":%b,%b' % (self.id, message[1:])))

    def refuse(self, refusal: Refused) -> None:
        self.reply(orjson.dumps({"type": "error", **refusal.fields()}), refusal.code)


class Session:
    __slots__ = (
        "_address",
        "_rate",
        "_refusals",
        "_service",
        "_wire",
        "closed",
        "entering",
        "name",
        "outcomes",
        "player",
        "rooms",
        "unanswered",
        "write",
    )

    def __init__(self, service: Service, wire: Wire, address: str) -> None:
        self.player = ""
        """Empty until `hello`."""
        self.name = ""
        self.closed = False
        self.rooms: dict[str, None] = {}
        self.write: Callable[[bytes], None] = wire.write
        self.outcomes = service.tally.outcomes
        self.unanswered = 0
        self.entering = 0
        """Requests in flight that will each put it in a room."""
        self._service = service
        self._wire = wire
        self._address = address
        rate = service.settings.rate_limit
        self._rate = Bucket(rate, 2 * rate) if rate else None
        self._refusals: Bucket | None = None

    frame = staticmethod(text_frame)

    def receive(self, text: bytes | None) -> None:
        """Take one message; None stands for a binary one."""
        if self._service.draining:
            return  # The socket is about to close, and the client then sends it again elsewhere.
        call = Call(self)
        wait = self._rate.take() if self._rate else 0
        try:
            if wait and self.is_flooding():
                return
            if text is None:
                raise Refused("bad_request", "requests are text frames, not binary ones")
            message = requests.read_object(text)
            call.id = requests.read_id(message)
            if wait:
                raise rate_limited(f"{self._service.settings.rate_limit:g} requests a second", wait)
            if self.unanswered > _MOST_UNANSWERED:
                raise rate_limited(f"{_MOST_UNANSWERED} unanswered requests", 0.5)
            self._route(call, requests.read_request(message, text, self._service.settings))
        except Exception as error:
            call.refuse(as_refusal(error, "a connection"))

    def is_flooding(self) -> bool:
        """Count one message beyond the limit, and close the socket if there have been too many."""
        rate = self._service.settings.rate_limit
        if not rate:
            return False
        self._refusals = self._refusals or Bucket(rate, 2 * rate * _BURSTS_TO_A_FLOOD)
        if not self._refusals.take():
            return False
        self._wire.close(POLICY_VIOLATION, "a flood of requests")
        return True

    def end(self) -> None:
        self.closed = True
        if not self._service.draining:  # Then the node's lease is given up, which is all of them at once.
            for room_id in list(self.rooms):
                self._service.node.dismiss(self, room_id)

    def _route(self, call: Call, request: requests.Request) -> None:
        service, node = self._service, self._service.node
        if not self.player and type(request) is not requests.Hello:
            raise Refused("unauthorized", "send `hello` first")
        if type(request) is requests.Act:  # Nearly every request, so it skips the slower `match`.
            if request.action.get("type") == "rematch":
                service.addresses.new_room(self._address)
            command = Act(self.player, request.action, request.key, request.seen, request.entropy)
            return node.act(call, request.room, command)
        match request:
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
                service.spawn(_answer(call, seating))
            case requests.Leave():
                node.leave(call, request.room)
            case requests.Rooms():
                service.spawn(_answer(call, self._list_rooms(call, request)))
            case requests.Games():
                call.reply(service.games)
            case requests.Ping():
                call.reply(orjson.dumps({"type": "ok", "at": node.context.heartbeat.now()}))
        return None

    def _hello(self, call: Call, request: requests.Hello) -> None:
        if self.player:
            raise Refused("bad_request", "this connection has already said `hello`")
        identity = self._service.tokens.identify(request.token, request.name)
        self.player, self.name = identity.player, identity.name
        call.reply(orjson.dumps({"type": "welcome", "protocol": PROTOCOL, **identity._asdict()}))

    async def _list_rooms(self, call: Call, request: requests.Rooms) -> None:
        page = await self._service.node.lobby.page(request.game, request.status, request.cursor)
        call.reply(orjson.dumps({"type": "rooms", **page}))

    def _enter(self, call: Call, room_id: str | None) -> None:
        """Check the limits on entering a room; without an id, one that may be new."""
        if room_id is not None and room_id.strip().lower() in self.rooms:
            return
        node, most = self._service.node, self._service.settings.max_rooms
        finished = [each for each in self.rooms if node.is_finished(each)]
        if len(self.rooms) - len(finished) + self.entering >= most:
            raise Refused("too_many", f"a connection may be in {most} unfinished rooms: `leave` one first")
        if room_id is None:
            self._service.addresses.new_room(self._address)
        for oldest in finished[:-_FINISHED_ROOMS_KEPT]:
            node.dismiss(self, oldest)
        call.entering = True
        self.entering += 1


async def _answer(call: Call, work: Awaitable[None]) -> None:
    try:
        await work
    except Exception as error:
        call.refuse(as_refusal(error, "a connection"))
