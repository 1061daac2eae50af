"""One room as this client sees it: the merged state, its events, and actions sent exactly once."""

import asyncio
import secrets
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

from astragal_client import callbacks
from astragal_client.addresses import room_link
from astragal_client.connection import Connection, backoff, without_none
from astragal_client.errors import (
    AstragalError,
    Closed,
    Forbidden,
    IllegalAction,
    NoRoom,
    TooMany,
    Unauthorized,
)
from astragal_client.records import (
    DiceCheck,
    Record,
    Witness,
    check_dice,
    fetch_record,
    fetch_review,
    from_any,
)
from astragal_client.shapes import Event, Message, Result, Review, Role, RoomStatus, State, Update

Listener = TypeVar("Listener", bound=Callable[[Event], object])
_Fetched = TypeVar("_Fetched")

KEPT_EVENTS = 8192
_DRAWS_NOTHING = ("chat", "rematch")


def fresh() -> str:
    """A key or an entropy: 96 random bits."""
    return secrets.token_urlsafe(12)


def moved_to(message: Message, player: str) -> str | None:
    """Where quickplay has moved the player, if a `joined` or an `update` says that it has."""
    room = message["state"].get("room")
    is_merged = (
        room and room["result"] and room["result"]["how"] == "merged" and message["state"].get("game") is None
    )
    return (
        room["next"]
        if is_merged and any(seat and seat["player"] == player for seat in room["seats"])
        else None
    )


class Room:
    """Made by `Client.create`, `join` and `quickplay`. It stays current until it is left."""

    def __init__(
        self,
        connection: Connection,
        joined: Message,
        *,
        join: Callable[[str], Awaitable["Room"]],
        rooms: dict[str, "Room"],
    ) -> None:
        self.id: str = joined["room"]
        self.seq: int = joined["seq"]
        self.state: State = joined["state"]
        """Replaced on every change, so one that you keep stays as it was."""
        self.online: list[bool] = []
        """By seat, whether its player is connected. It trails the seats by a second or two."""
        self.spectators = 0
        self._version: str | None = joined["version"]
        self._connection = connection
        self._join = join
        self._rooms = rooms
        self._witness = Witness(self.state["room"]["commitment"])
        self._listeners: dict[str, list[Callable[[Event], object]]] = {}
        self._events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        self._events_heard = 0
        self._events_read = 0
        self._resets = 0
        self._changed = asyncio.Event()
        self._member = asyncio.Event()  # set while the present socket is in the room, and once ended
        self._member.set()
        self._acting = asyncio.Lock()
        self._doorway = asyncio.Lock()  # so that resuming cannot undo a `leave`
        self._resuming: asyncio.Future[None] | None = None
        self._ended: Exception | None = None

    def __repr__(self) -> str:
        return f"<Room {self.id} {self.state['room']['game']} {self.status} seq={self.seq} seat={self.seat}>"

    @property
    def seat(self) -> int | None:
        """Your seat (the first, if you hold several), or None while you watch."""
        me = self._connection.welcome["player"]
        seats = enumerate(self.state["room"]["seats"])
        return next((index for index, seat in seats if seat and seat["player"] == me), None)

    @property
    def status(self) -> RoomStatus:
        return self.state["room"]["status"]

    @property
    def result(self) -> Result | None:
        return self.state["room"]["result"]

    @property
    def link(self) -> str:
        """The invitation, for a browser or `astragal play`."""
        return room_link(self._connection.urls[0], self.id)

    async def act(self, action: Mapping[str, Any]) -> Update:
        """Play an action exactly once, through any outage. On return, `state` includes it."""
        async with self._acting:
            entropy = None if action.get("type") in _DRAWS_NOTHING else fresh()
            fields = {"action": dict(action), "key": fresh(), "seen": self.seq, "entropy": entropy}
            room_id = self.id
            reply = await self._request({"type": "act", "room": room_id, **without_none(fields)})
            seq, resets = reply["seq"], self._resets
            if entropy and self.id == room_id:
                self._witness.sent(seq, entropy)
            # A repeat may be confirmed before the original's update has reached this node.
            await self.until(lambda: self.seq >= seq or self._resets > resets or self.id != room_id)
            if "events" in reply:
                return Update(seq, [Event(fields, seq) for fields in reply["events"]])
            return Update(seq, [event for event in self._events if event.seq == seq])

    async def chat(self, text: str) -> Update:
        return await self.act({"type": "chat", "text": text})

    async def start(self, fill: str | None = None) -> Update:
        """As the leader, begin without the empty seats, or with bots of the level `fill` in them."""
        return await self.act(without_none({"type": "start", "fill": fill}))

    async def kick(self, seat: int) -> Update:
        """As the leader of a waiting room, free a seat. Its player cannot sit here again."""
        return await self.act({"type": "kick", "seat": seat})

    async def resign(self) -> Update:
        return await self.act({"type": "resign"})

    async def abort(self) -> Update:
        """End, with no winner, a game in which another player has never moved."""
        return await self.act({"type": "abort"})

    async def give_time(self, seat: int, seconds: float) -> Update:
        return await self.act({"type": "give_time", "seat": seat, "seconds": seconds})

    async def pause(self) -> Update:
        """Ask for a pause, which begins once every person has."""
        return await self.act({"type": "pause"})

    async def resume(self) -> Update:
        """Ask to end the pause."""
        return await self.act({"type": "resume"})

    async def reclaim(self) -> Update:
        """Take your seat back from the bot that stood in for you."""
        return await self.act({"type": "reclaim"})

    async def rematch(self, *, lapses: bool = False) -> "Room":
        """Ask for a rematch (a spectator only waits for one), and join it once everyone has agreed.

        With `lapses` the offer ends once you have been away for 10 s. Raises `IllegalAction` if it ends.
        """

        def has_no_offer() -> bool:
            return self.seat is not None and self.seat not in self.state["room"]["rematch"]

        if has_no_offer() and not self.state["room"]["next"]:
            await self.act({"type": "rematch", **({"lapses": True} if lapses else {})})
        await self.until(lambda: self.state["room"]["next"] or has_no_offer())
        if not (successor := self.state["room"]["next"]):
            raise IllegalAction("your offer of a rematch was withdrawn, or has lapsed", "not_asked")
        return await self._join(successor)

    async def withdraw_rematch(self) -> Update:
        return await self.act({"type": "withdraw_rematch"})

    async def matches(self) -> AsyncIterator["Room"]:
        """In a tournament: each of your matches as it comes, with you seated, until the tournament is over.

        A match is left once it has finished and you ask for the next.
        """
        played: set[str] = set()

        def due() -> list[str]:
            pairings = self.state["game"]["pairings"] if self.state["game"] else ()
            own = (each["room"] for each in pairings if self.seat in each["seats"] and not each["result"])
            return [room_id for room_id in own if room_id not in played]

        while True:
            await self.until(lambda: self.result or due())
            if self.result:
                return
            played.add(room_id := due()[0])
            try:
                match = await self._join(room_id)
            except NoRoom:  # It was deleted, and the tournament will hear of that.
                continue
            yield match
            if match.result:
                await match.leave()

    async def legal(self) -> list[dict[str, Any]] | None:
        """The game's actions that you may play now, or None if the game does not say."""
        return cast(list[dict[str, Any]] | None, (await self._request({"type": "legal"}))["actions"])

    async def code(self) -> str:
        """Six characters to read out, which `Client.join` takes while the room waits."""
        return str((await self._request({"type": "code"}))["code"])

    async def leave(self) -> None:
        """Stop the updates. The seat is freed only while the room is waiting."""
        async with self._doorway:
            while not self._ended:
                room_id = self.id
                await self._connection.request(lambda: {"type": "leave", "room": room_id})  # noqa: B023
                if self.id == room_id:  # Or quickplay has moved us meanwhile.
                    self._end(Closed(f"you have left room {self.id}"))

    def on(self, kind: str, listener: Listener) -> Listener:
        """Call `listener(event)`, plain or async, for each event of this type; `"*"` is every type."""
        self._listeners.setdefault(kind, []).append(listener)
        return listener

    def off(self, kind: str, listener: Callable[[Event], object]) -> None:
        self._listeners[kind].remove(listener)

    async def events(self) -> AsyncIterator[Event]:
        """Each event not yet read since joining, until the room is left or gone or the client closed."""
        position = self._events_read
        while True:
            oldest = self._events_heard - len(self._events)
            if position < oldest:
                position = oldest
                yield Event({"type": "room:truncated"})
            elif position < self._events_heard:
                event = self._events[position - oldest]
                position += 1
                self._events_read = max(self._events_read, position)
                yield event
            elif isinstance(self._ended, Closed | NoRoom | Forbidden):
                return
            else:
                await self._next_change()

    async def states(self) -> AsyncIterator[State]:
        """The state now, then the newest each time it has changed; the last is the finished room's."""
        while True:
            state = self.state
            yield state
            if state["room"]["status"] == "finished":
                return
            while self.state is state:
                await self._next_change()

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for `condition()`, which is tried now and after every change."""
        while not condition():
            await self._next_change()

    async def history(self, since: int = 0) -> list[Event]:
        """The events after update `since`, from the newest 1,000 updates, without calling listeners."""
        reply = await self._request({"type": "join", "as": "spectator", "since": min(since, self.seq)})
        return [Event(fields, each["seq"]) for each in reply.get("updates", ()) for fields in each["events"]]

    async def record(self) -> Record:
        """The whole record, as a spectator sees it."""
        return await self._fetch(fetch_record)

    async def review(self) -> Review:
        """What each move of a finished game of Ur gave away, and each seat's luck."""
        return await self._fetch(fetch_review)

    async def _fetch(self, fetch: Callable[..., _Fetched]) -> _Fetched:
        urls, timeout = self._connection.urls, self._connection.timeout
        try:
            return await from_any(urls, timeout, lambda server: fetch(server, self.id, timeout))
        except (Unauthorized, Forbidden):  # It is private.
            token = await self._connection.next_token()
        return await from_any(urls, timeout, lambda server: fetch(server, self.id, timeout, token=token))

    async def check_dice(self) -> DiceCheck:
        """Hold the record against what this client sent and saw, and recompute every throw.

        Raises `BadRecord` for the first thing that is wrong.
        """
        witness = self._witness.copy()  # first, so that all it holds is older than the record
        return check_dice(await self.record(), witness)

    async def _request(self, fields: Message) -> Message:
        def build() -> Message:
            if self._ended:
                raise self._ended
            return {"room": self.id, **fields}

        return await self._connection.request(build, self._member)

    async def _next_change(self) -> None:
        if self._ended:
            raise self._ended
        await self._changed.wait()

    def _join_request(self, role: Role | None) -> Message:
        return without_none(
            {"type": "join", "room": self.id, "as": role, "since": self.seq, "version": self._version}
        )

    def _resume(self) -> None:
        """Ask for what was missed, and hold this room's requests until it has come."""
        self._member.clear()
        if not self._resuming or self._resuming.done():
            self._resuming = callbacks.spawn(self._rejoin())

    async def _rejoin(self) -> None:
        refusals = 0
        while not self._member.is_set():
            try:
                async with self._connection.resuming, self._doorway:
                    if not self._member.is_set():
                        # A seated player gets their seat back anyway; a watcher must not be given one.
                        await self._connection.request(lambda: self._join_request("spectator"))
            except TooMany:  # the server counts joins in flight too, even those of finished rooms
                refusals += 1
                await asyncio.sleep(backoff(refusals))
            except NoRoom:
                self._receive({"type": "gone"})
            except Forbidden as error:
                self._notify("room:gone")
                self._end(error)
            except AstragalError as error:
                self._end(error)

    def _receive(self, message: Message) -> None:
        match message["type"]:
            case "update" | "joined" if self.status == "waiting" and (
                other := moved_to(message, self._connection.welcome["player"])
            ):
                self._move(other)
            case "update" if message["seq"] == self.seq + 1:
                was_seated = "room" in message["state"] and self.seat is not None
                self._advance(message, [message])
                if was_seated and self.seat is None:
                    self._resume()  # A private room falls silent: only asking shows that we are out.
            case "update" if message["seq"] > self.seq:
                self._resume()
            case "joined":
                self._member.set()
                self._take_joined(message)
            case "presence":
                self.online, self.spectators = message["online"], message["spectators"]
                self._notify("room:presence", online=self.online, spectators=self.spectators)
            case "gone":
                self._notify("room:gone")
                self._end(NoRoom(f"room {self.id} has expired"))

    def _move(self, other: str) -> None:
        """Resume the other room from its beginning. Until that comes, `state` is still the waiting room's."""
        if watched := self._rooms.get(other):
            watched._end(Closed(f"room {other} goes on in the Room that quickplay moved there"))
        self._rooms[other] = self._rooms.pop(self.id)
        self.id, self.seq, self._version, self.online = other, 0, None, []
        self._resume()

    def _take_joined(self, joined: Message) -> None:
        if self.state["room"]["id"] != self.id:
            self.state = joined["state"]
            self._witness = Witness(self.state["room"]["commitment"])
            self._notify("room:moved")
        if joined.get("reset"):
            self._resets += 1
            self._witness = Witness(self._witness.commitment)
            self.seq, self._version, self.state = joined["seq"], joined["version"], joined["state"]
            self._notify("room:reset")
        elif joined["seq"] >= self.seq:
            missed = [update for update in joined.get("updates", ()) if update["seq"] > self.seq]
            if len(missed) < joined["seq"] - self.seq:
                self._notify("room:truncated")
            self._advance(joined, missed)

    def _advance(self, message: Message, updates: Iterable[Message]) -> None:
        self.seq, self._version = message["seq"], message["version"]
        merged = cast(State, {**self.state, **message["state"]})
        if message["state"] and (message["type"] == "update" or merged != self.state):
            self.state = merged
        for update in updates:
            self._witness.saw(update["seq"], update["events"])
            for fields in update["events"]:
                self._emit(Event(fields, update["seq"]))
        self._wake()

    def _notify(self, kind: str, **fields: Any) -> None:
        self._emit(Event({"type": kind, **fields}))
        self._wake()

    def _emit(self, event: Event) -> None:
        self._events.append(event)
        self._events_heard += 1
        for listener in (*self._listeners.get(event["type"], ()), *self._listeners.get("*", ())):
            callbacks.call(listener, event)

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _end(self, why: Exception) -> None:
        if not self._ended:
            self._ended = why
            del self._rooms[self.id]
            self._member.set()
            self._wake()
