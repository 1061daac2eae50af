"""All that can be done with rooms, for websockets, HTTP and the operator's commands alike.

Values go in and come out; a refusal is raised as `Refused`. Whoever gets a `Joined` or a `Change` for a
member sends it on before awaiting anything else, and it is then in order with the room's other updates.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec
import orjson

from astragal.node import codes, operating, reading, records, removal, resume
from astragal.node.context import Context
from astragal.node.decoding import load_config, read_room
from astragal.node.lobby import Lobby
from astragal.node.members import Member
from astragal.node.messages import Change, Joined
from astragal.node.quickplay import Quickplay
from astragal.node.replay import replay
from astragal.node.rooms import LiveRooms
from astragal.refusal import Refused
from astragal.room.absence import Attend
from astragal.room.acting import Act, choices
from astragal.room.commands import Command
from astragal.room.config import require_entry
from astragal.room.creating import Role, RoomSpec
from astragal.room.errors import GearInUse
from astragal.room.ids import clean_id, derived_id, random_id
from astragal.room.room import Room
from astragal.room.seats import Sit, Stand, free_seat, renaming
from astragal.store.keys import RoomKeys


class RoomService:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._quickplay = Quickplay(context, lambda room_id: self.live.open(room_id))
        self._lobby = Lobby(context)
        self._connections: dict[str, tuple[Member, ...]] = {}
        self.live = LiveRooms(context, on_check=self._quickplay.renew_offer)

    # Connections

    def connect(self, member: Member) -> None:
        self._connections[member.player] = (*self.connections_of(member.player), member)

    def disconnect(self, member: Member) -> None:
        """Its updates stop. Its seats stay its own."""
        if others := tuple(each for each in self.connections_of(member.player) if each is not member):
            self._connections[member.player] = others
        else:
            self._connections.pop(member.player, None)
        for room_id in list(member.rooms):
            self.dismiss(member, room_id)

    def connections_of(self, player: str) -> tuple[Member, ...]:
        """Those on this node."""
        return self._connections.get(player, ())

    def connected_players(self) -> list[str]:
        return list(self._connections)

    def dismiss(self, member: Member, room_id: str) -> None:
        self.live[room_id].dismiss(member)

    def finished_rooms(self, member: Member) -> list[str]:
        rooms = ((room_id, self.live[room_id].cache.room) for room_id in member.rooms)
        return [room_id for room_id, room in rooms if room is not None and room.status == "finished"]

    # Changing a room

    async def create(self, spec: RoomSpec, key: str | None = None, member: Member | None = None) -> Joined:
        """A repeat with the host's `key` gives the same room. A `member` gets its updates from then on."""
        if key is None:
            room_id = random_id()
        else:
            request = orjson.dumps(["create", spec.host.player, key])
            room_id = derived_id(self._context.heartbeat.secret.encode(), request)
            if not spec.by_backend:  # Whose key lasts a day, well within any tombstone's time.
                await reading.recall_old_room(self._context, room_id)
        live, joining = self.live.open(room_id), None if member is None else member.player
        receipt = key if spec.by_backend else None
        async with live.queue:
            try:
                is_new = await live.create(spec, joining, receipt)
            except Refused as refusal:
                await self._first_outcome(live.keys, receipt, refusal)
                is_new = False
            if not is_new:
                await live.play(
                    lambda room: require_entry(room.config, room.state.seating, spec.host.player),
                    joining=joining,
                )
            return live.admit(member)

    async def join(
        self,
        room_id: str,
        member: Member,
        role: Role | None = None,
        entropy: str | None = None,
        since: int | None = None,
        version: str | None = None,
    ) -> Joined:
        def choose(room: Room) -> Command | None:
            if room.seat_of(member.player) is not None:
                return renaming(room.config, room.state, member.player, member.name)
            by_rating = room.config.rating is not None and room.status == "waiting"
            if by_rating and role == "player":
                raise Refused("forbidden", "the seats of rated quickplay are only given by `quickplay`")
            is_open = not by_rating and free_seat(room.config, room.state.seating, member.player) is not None
            sits = role == "player" or (role is None and is_open)
            if sits and not member.closed:
                return Sit(member.player, member.name, entropy)
            require_entry(room.config, room.state.seating, member.player)
            return None

        live = self.live.open(room_id)
        with live.queue.kept_open():
            try:
                async with live.queue:
                    await live.play(choose, joining=member.player)
            except Refused as refusal:
                if refusal.code != "no_room":
                    raise
                try:
                    await self.live.rematches.create_from_note(live.keys.id)
                except GearInUse as busy:
                    raise busy.as_told_to(member.player) from None
                async with live.queue:
                    await live.play(choose, joining=member.player)
            missed = None if since is None else await resume.missed(self._context, live, since, version)
            return live.admit(member, missed)

    async def quickplay(
        self,
        member: Member,
        game: str,
        options: Mapping[str, Any],
        key: str | None,
        entropy: str | None,
        follow: bool = False,
        origin: str = "",
    ) -> Joined:
        return await self._quickplay.seat(member, game, options, key, entropy, follow, origin)

    async def act(self, room_id: str, act: Act, sender: Member | None = None) -> Change:
        """Every member but the `sender` is sent the update. Raises Duplicate for a repeated key."""
        live = self.live.open(room_id)
        async with live.queue:
            change = await live.play(lambda room: act, sender)
        assert change is not None
        return change

    async def run(self, room_id: str, command: Command, receipt: str | None = None) -> int:
        """A backend's command. Returns its `seq`; for a repeat with the `receipt`, the first one's."""
        live = self.live.open(room_id)
        try:
            async with live.queue:
                change = await live.play(lambda room: command, receipt=receipt)
        except Refused as refusal:
            return await self._first_outcome(live.keys, receipt, refusal)
        assert change is not None
        return change.update.seq

    async def _first_outcome(self, keys: RoomKeys, receipt: str | None, refusal: Refused) -> int:
        """Another attempt may have gone through, and so caused the refusal. If none has, none must later."""
        if receipt is None or not refusal.is_final:
            raise refusal
        return await self._context.store.requests.spend_receipt(keys, receipt, refusal)

    async def leave(self, room_id: str, member: Member) -> None:
        def choose(room: Room) -> Command | None:
            seat, seating = room.seat_of(member.player), room.state.seating
            if seat is not None and room.status == "waiting":
                return Stand(seat)
            return Attend(member.player, False) if seat in seating.rematch and seating.next is None else None

        live = self.live.open(room_id)
        async with live.queue:
            room = live.cache.room
            if (
                room is None
                or room.status == "waiting"
                or (room.status == "finished" and member.player in room.players())
            ):
                await live.play(choose)
            live.dismiss(member)

    async def close(self, room_id: str) -> None:
        """End a room with no winners."""
        await self._operate(operating.close, room_id)

    async def delete(self, room_id: str) -> None:
        """Remove a room with its history. Its members are told that it is gone."""
        await self._operate(removal.delete, room_id)

    async def _operate(self, work: Callable[[Context, RoomKeys], Awaitable[None]], room_id: str) -> None:
        keys = self._context.store.keys.of_room(clean_id(room_id))
        try:
            await work(self._context, keys)
        finally:
            self.live.mark_stale(keys.id)

    # Reading

    async def show(self, room_id: str, seat: int | None = None, seq: int | None = None) -> dict[str, Any]:
        """For a backend: the room as that seat saw it after that update; by default a spectator, now."""
        if seq is None:
            config, state = await records.peek(self._context, room_id)
            room, differs = read_room(load_config(config, self._context.games), state, None), None
        else:
            played = await replay(self._context, room_id, seq)
            room, differs = played.room, played.differs
        if seat is not None and 0 < (count := len(room.state.seating.seats)) <= seat:
            raise Refused("bad_request", f"`seat` must be from 0 to {count - 1}")
        return {
            "seq": room.state.seq,
            "at": room.state.at,
            "state": msgspec.json.decode(room.views.whole(seat)),
            "events": await records.events(self._context, room.config.id, room.state.seq, seat),
            "meta": room.config.meta,
            "seat_data": room.config.seat_data,
            **({"differs": differs._asdict()} if differs else {}),
        }

    async def code(self, room_id: str, player: str) -> str:
        return await codes.code_of(self._context, room_id, player)

    async def room_of_code(self, code: str, player: str, address: str) -> str:
        return await codes.room_of(self._context, code, player, address)

    async def legal(self, room_id: str, player: str) -> dict[str, Any]:
        """What the player's seat may play now."""
        live = self.live.open(room_id)
        async with live.queue:
            await live.play(lambda room: require_entry(room.config, room.state.seating, player))
            room = live.cache.room
        assert room is not None
        return {"seq": room.state.seq, "actions": choices(room.read(), player)}

    async def lobby(self, game: str | None, status: str | None, cursor: str | None) -> dict[str, Any]:
        return await self._lobby.page(game, status, cursor)

    async def record(self, room_id: str, since: int, reader: records.Reader | None = None) -> dict[str, Any]:
        return await records.record(self._context, room_id, since, reader)

    async def results(self, cursor: str | None) -> dict[str, Any]:
        return await records.results(self._context, cursor)
