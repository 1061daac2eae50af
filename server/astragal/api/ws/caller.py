"""Who is on a websocket, and what each of their requests does."""

import contextlib
from collections.abc import Callable, Iterator

import orjson

from astragal.api.gateway import Gateway
from astragal.api.tokens import GUEST_PREFIX
from astragal.api.ws import requests
from astragal.game import Seat
from astragal.node.messages import Joined
from astragal.refusal import Refused
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.room.errors import Duplicate
from astragal.room.state import encode

PROTOCOL = 1
_FINISHED_ROOMS_KEPT = 256

Send = Callable[[bytes], None]


class Caller:
    """To the node it is a `Member`."""

    __slots__ = (
        "_entering",
        "_gateway",
        "address",
        "arriving",
        "closed",
        "expel",
        "name",
        "player",
        "rooms",
        "send",
        "send_later",
    )

    def __init__(
        self, gateway: Gateway, address: str, send: Send, send_later: Send, expel: Callable[[str], None]
    ) -> None:
        self.player = ""
        """Empty until `hello`."""
        self.name = ""
        self.address = address
        self.arriving = True
        """Until its first `join` has been let through."""
        self.closed = False
        self.rooms: dict[str, None] = {}
        self.send = send
        self.send_later = send_later
        self.expel = expel
        self._gateway = gateway
        self._entering = 0
        """Requests in flight that will each put it in a room."""

    async def serve(self, request: requests.Request, room_id: str) -> bytes | Joined:
        gateway, rooms = self._gateway, self._gateway.rooms
        match request:
            case requests.Act():
                if request.action.get("type") == "rematch":
                    gateway.admit_new_room(self.address)
                elif requests.is_chat(request):
                    await gateway.services.players.restrictions.refuse_if(self.player, "mute")
                act = Act(
                    self.player, request.action, request.key, request.seen, request.entropy, name=self.name
                )
                try:
                    change = await rooms.act(request.room, act, sender=self)
                except Duplicate as duplicate:
                    return orjson.dumps({"type": "ok", "duplicate": True, "seq": duplicate.seq})
                return (change if room_id in self.rooms else change.for_a_stranger()).message_for(self.player)
            case requests.Hello():
                return await self._hello(request)
            case requests.Create():
                spec = RoomSpec(
                    definition=gateway.node.context.definition(request.game),
                    options=request.options or {},
                    host=Seat(self.player, self.name),
                    role=request.role,
                    reserve=request.reserve,
                    entropy=request.entropy,
                    origin=gateway.node.context.origin(self.address),
                )
                with self._entering_room(None):
                    return await rooms.create(spec, request.key, self)
            case requests.Join(role=role, entropy=entropy, since=since, version=version):
                self.arriving = False
                with self._entering_room(room_id):
                    return await rooms.join(request.room, self, role, entropy, since, version)
            case requests.JoinByCode():
                room_id = await rooms.room_of_code(request.code, self.player, self.address)
                with self._entering_room(room_id):
                    return await rooms.join(room_id, self, request.role, request.entropy)
            case requests.Code():
                return orjson.dumps({"type": "code", "code": await rooms.code(request.room, self.player)})
            case requests.Quickplay(game=game, options=options, key=key, entropy=entropy):
                origin = gateway.node.context.origin(self.address)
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
            case requests.MyRooms():
                page = await gateway.services.players.rooms.page(self.player, request.status, request.cursor)
                return orjson.dumps({"type": "my_rooms", **page})
            case requests.Games():
                return gateway.games
            case requests.Ping():
                return orjson.dumps({"type": "ok", "at": gateway.node.context.heartbeat.now()})

    async def _hello(self, request: requests.Hello) -> bytes:
        if self.player:
            raise Refused("bad_request", "this connection has already said `hello`")
        identity = await self._gateway.tokens.identify(request.token, request.name)
        if request.token is not None:  # A new guest can have no ban.
            restrictions = self._gateway.services.players.restrictions
            await restrictions.admit(identity.player, identity.name, identity.player.startswith(GUEST_PREFIX))
        self.player, self.name = identity.player, identity.name
        if not self.closed:
            self._gateway.rooms.connect(self)
        return orjson.dumps({"type": "welcome", "protocol": PROTOCOL, **identity._asdict()})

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
            self._gateway.admit_new_room(self.address)
        for oldest in finished[:-_FINISHED_ROOMS_KEPT]:
            rooms.dismiss(self, oldest)
        self._entering += 1
        try:
            yield
        finally:
            self._entering -= 1
