"""One websocket's conversation: who it is, its limits, and the answer to each request."""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Protocol

import orjson

from astragal.api.gateway import Gateway
from astragal.api.limits import Bucket, rate_limited
from astragal.api.shares import Client, Purpose, Shares
from astragal.api.ws import requests
from astragal.game import Seat
from astragal.node.messages import Joined
from astragal.refusal import Refused, as_refusal
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.room.errors import Duplicate
from astragal.room.state import encode
from astragal.store.cost import Cost

PROTOCOL = 1
POLICY_VIOLATION = 1008
_MOST_UNANSWERED = 1024
_FINISHED_ROOMS_KEPT = 256
# A flood is being refused ten bursts' worth, faster than requests are allowed at all.
_BURSTS_TO_A_FLOOD = 10
_FREE = contextlib.nullcontext(Cost())


class Socket(Protocol):
    def send(self, message: bytes) -> None: ...

    def send_later(self, message: bytes) -> None: ...

    def close(self, code: int, reason: str) -> None: ...


class Session:
    """To the node it is a `Member`. Each request is a task, and they begin in the order of arrival."""

    __slots__ = (
        "_address",
        "_arriving",
        "_entering",
        "_gateway",
        "_rate",
        "_refusals",
        "_resuming",
        "_socket",
        "_unanswered",
        "closed",
        "name",
        "player",
        "rooms",
        "send",
        "send_later",
    )

    def __init__(self, gateway: Gateway, socket: Socket, address: str) -> None:
        self.player = ""
        """Empty until `hello`."""
        self.name = ""
        self.closed = False
        self.rooms: dict[str, None] = {}
        self.send: Callable[[bytes], None] = socket.send
        self.send_later: Callable[[bytes], None] = socket.send_later
        if gateway.shares:
            self.send = functools.partial(self._push, gateway.shares, socket.send)
            self.send_later = functools.partial(self._push, gateway.shares, socket.send_later)
        self._socket = socket
        self._gateway = gateway
        self._address = address
        self._arriving = True
        """Until its first `join` has been let through."""
        self._unanswered = 0
        self._entering = 0
        """Requests in flight that will each put it in a room."""
        self._resuming: dict[str, asyncio.Task[None]] = {}
        """For a room that is being resumed, the last request in line."""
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
        self.closed = True
        if not self._gateway.draining:  # Then the node's lease is given up, which is all of them at once.
            self._gateway.rooms.disconnect(self)

    def _push(self, shares: Shares, send: Callable[[bytes], None], message: bytes) -> None:
        if shares.admits_push(self._address, self, message):
            send(message)
        else:
            self._socket.close(POLICY_VIOLATION, "a flood of updates for one address")

    async def _answer(self, text: bytes | None, wait: float) -> None:
        settings, request_id, outcome, follow_up = self._gateway.settings, None, "ok", b""
        self._unanswered += 1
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
            if not self.player and type(request) is not requests.Hello:
                raise Refused("unauthorized", "send `hello` first")
            if isinstance(request, requests.ABOUT_A_ROOM):
                room_id = request.room.strip().lower()
                if room_id in self._resuming or requests.is_resume(request):
                    await self._keep_in_line(room_id)
            shares = self._gateway.shares
            async with self._charging(shares, request, room_id) if shares else _FREE as cost:
                reply = await self._serve(request, room_id)
                if isinstance(reply, Joined):
                    follow_up, reply = reply.presence, reply.message()
                cost.handled += len(text) + len(reply)
        except Exception as error:
            refusal = as_refusal(error, "a connection")
            reply, outcome = orjson.dumps({"type": "error", **refusal.fields()}), refusal.code
        self._unanswered -= 1
        self._gateway.stats.outcomes[outcome] += 1
        self._socket.send(reply if request_id is None else b'{"id":%b,%b' % (request_id, reply[1:]))
        if follow_up:
            self._socket.send(follow_up)

    def _charging(
        self, shares: Shares, request: requests.Request, room_id: str
    ) -> contextlib.AbstractAsyncContextManager[Cost]:
        if isinstance(request, requests.Hello | requests.Ping):
            return _FREE
        purpose: Purpose = "other"
        if requests.is_move(request):
            purpose = "move"
        elif self._arriving and isinstance(request, requests.Join):
            purpose = "arrival"
        live = self._gateway.rooms.live.get(room_id)
        room = live.cache.room if live else None
        seated = room is not None and room.seat_of(self.player) is not None
        # So a room's queue holds only a few requests of each seat, and of each address that has none.
        line: Hashable = (self._address, purpose)
        if room_id and not requests.is_resume(request):
            line = (room_id, self.player if seated else self._address)
        stores = isinstance(request, requests.Act | requests.Create | requests.Quickplay) or (
            isinstance(request, requests.Leave) and seated and room is not None and room.status == "waiting"
        )
        return shares.charging(Client(self._address, self.player, self), purpose, line, stores, seated)

    async def _serve(self, request: requests.Request, room_id: str) -> bytes | Joined:
        gateway, rooms = self._gateway, self._gateway.rooms
        match request:
            case requests.Act():
                if request.action.get("type") == "rematch":
                    gateway.admit_new_room(self._address)
                act = Act(
                    self.player, request.action, request.key, request.seen, request.entropy, name=self.name
                )
                try:
                    change = await rooms.act(request.room, act, sender=self)
                except Duplicate as duplicate:
                    return orjson.dumps({"type": "ok", "duplicate": True, "seq": duplicate.seq})
                return (change if room_id in self.rooms else change.for_a_stranger()).message_for(self.player)
            case requests.Hello():
                return self._hello(request)
            case requests.Create():
                spec = RoomSpec(
                    definition=gateway.node.context.definition(request.game),
                    options=request.options or {},
                    host=Seat(self.player, self.name),
                    role=request.role,
                    reserve=request.reserve,
                    entropy=request.entropy,
                    origin=gateway.node.context.origin(self._address),
                )
                with self._entering_room(None):
                    return await rooms.create(spec, request.key, self)
            case requests.Join(role=role, entropy=entropy, since=since, version=version):
                self._arriving = False
                with self._entering_room(room_id):
                    return await rooms.join(request.room, self, role, entropy, since, version)
            case requests.JoinByCode():
                room_id = await rooms.room_of_code(request.code, self.player, self._address)
                with self._entering_room(room_id):
                    return await rooms.join(room_id, self, request.role, request.entropy)
            case requests.Code():
                return orjson.dumps({"type": "code", "code": await rooms.code(request.room, self.player)})
            case requests.Quickplay(game=game, options=options, key=key, entropy=entropy):
                origin = gateway.node.context.origin(self._address)
                with self._entering_room(None):
                    return await rooms.quickplay(
                        self, game, options or {}, key, entropy, bool(request.follow), origin
                    )
            case requests.Leave():
                await rooms.leave(request.room, self)
                return orjson.dumps({"type": "ok"})
            case requests.Legal():
                return encode({"type": "legal", **await rooms.legal(request.room, self.player)})
            case requests.Rooms():
                page = await rooms.lobby(request.game, request.status, request.cursor)
                return orjson.dumps({"type": "rooms", **page})
            case requests.Games():
                return gateway.games
            case requests.Ping():
                return orjson.dumps({"type": "ok", "at": gateway.node.context.heartbeat.now()})

    def _hello(self, request: requests.Hello) -> bytes:
        if self.player:
            raise Refused("bad_request", "this connection has already said `hello`")
        identity = self._gateway.tokens.identify(request.token, request.name)
        self.player, self.name = identity.player, identity.name
        if not self.closed:
            self._gateway.rooms.connect(self)
        return orjson.dumps({"type": "welcome", "protocol": PROTOCOL, **identity._asdict()})

    async def _keep_in_line(self, room_id: str) -> None:
        """A resume reads outside the room's queue, where later requests would overtake it."""
        earlier, task = self._resuming.get(room_id), asyncio.current_task()
        assert task is not None
        self._resuming[room_id] = task
        task.add_done_callback(lambda _: self._resuming.get(room_id) is task and self._resuming.pop(room_id))
        if earlier is not None:
            await asyncio.wait([earlier])

    @contextlib.contextmanager
    def _entering_room(self, room_id: str | None) -> Iterator[None]:
        """Hold it to the limits on entering a room; without an id, one that may be new."""
        if room_id in self.rooms:
            yield
            return
        rooms, most = self._gateway.rooms, self._gateway.settings.max_rooms
        finished = rooms.finished_rooms(self)
        if len(self.rooms) - len(finished) + self._entering >= most:
            raise Refused("too_many", f"a connection may be in {most} unfinished rooms: `leave` one first")
        if room_id is None:
            self._gateway.admit_new_room(self._address)
        for oldest in finished[:-_FINISHED_ROOMS_KEPT]:
            rooms.dismiss(self, oldest)
        self._entering += 1
        try:
            yield
        finally:
            self._entering -= 1
