"""The SDK's entry point: one player, on whichever node answers."""

import hashlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Any, Self
from urllib.parse import quote, urlencode

from astragal_client import callbacks
from astragal_client.addresses import DEFAULT_URL, as_code, http_url, split_link
from astragal_client.connection import Connection, Status, Token, without_none
from astragal_client.errors import AstragalError, Forbidden
from astragal_client.records import fetch_json, from_any
from astragal_client.room import Room, fresh, moved_to
from astragal_client.shapes import GameInfo, Message, MyRoom, Notice, Role, RoomStatus, RoomSummary


class Client:
    """Use it as `async with Client(url, name="Ada") as client:`.

    `urls` are nodes of one deployment, tried in turn. `token` is a string, or a function (plain or
    async) called before every connection; without one you are a new guest. A node silent for
    `timeout` seconds is left for the next. The first connection is tried for `patience` seconds,
    later ones until the client is closed. `socket_options` go to `websockets.connect`.
    """

    def __init__(
        self,
        urls: str | Sequence[str] = DEFAULT_URL,
        *,
        name: str | None = None,
        token: Token = None,
        timeout: float = 10,
        patience: float = 3,
        socket_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._patience = patience
        self._rooms: dict[str, Room] = {}
        self._salt = fresh()
        self._status_listeners: list[Callable[[Status], object]] = []
        self._notice_listeners: list[Callable[[Notice], object]] = []
        self._connection = Connection(
            [urls] if isinstance(urls, str) else urls,
            name=name,
            token=token,
            timeout=timeout,
            socket_options=dict(socket_options or {}),
            on_message=self._receive,
            on_status=self._status_changed,
        )

    async def __aenter__(self) -> Self:
        return await self.connect()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def connect(self) -> Self:
        try:
            await self._connection.open(self._patience)
        except BaseException:
            await self.close()
            raise
        return self

    async def close(self) -> None:
        """Disconnect. Your seats stay yours, for a client with the same token."""
        await self._connection.close()

    @property
    def player(self) -> str:
        """Your public id."""
        return str(self._connection.welcome["player"])

    @property
    def name(self) -> str:
        return str(self._connection.welcome["name"])

    @property
    def token(self) -> str:
        """The secret that brings this player back."""
        return str(self._connection.welcome["token"])

    @property
    def url(self) -> str:
        """The node in use, or the one being tried."""
        return self._connection.urls[0]

    @property
    def status(self) -> Status:
        return self._connection.status

    @property
    def trouble(self) -> str | None:
        """Why the client is retrying, while it is."""
        return self._connection.trouble

    def on_status(self, listener: Callable[[Status], object]) -> None:
        """Call `listener(status)`, plain or async, whenever `status` changes."""
        self._status_listeners.append(listener)

    async def create(
        self,
        game: str,
        options: Mapping[str, Any] | None = None,
        *,
        role: Role | None = None,
        reserve: Sequence[str | None] | None = None,
        key: str | None = None,
    ) -> Room:
        """Open a room as its host. `reserve` names the player, or None for anyone, of each seat.

        With the same `key` this player gets the same room again, even in another process.
        """
        entropy = fresh()
        fields = {"game": game, "options": dict(options or {}), "as": role, "reserve": reserve}
        room = await self._enter({"type": "create", **fields, "key": key or fresh(), "entropy": entropy})
        if room.seat is not None and not key:  # With one, an earlier request may have opened it.
            room._witness.sent(None, entropy)
        return room

    async def quickplay(
        self, game: str, options: Mapping[str, Any] | None = None, *, follow: bool | None = None
    ) -> Room:
        """Be paired with a stranger who wants this game and these options, or wait for one.

        With `follow` you may be moved to another who waits, and the `Room` then becomes that room.
        It is the default for rated games, whose waiters would otherwise stay apart as their range widens.
        """
        entropy, attempts = fresh(), 0
        request = {"type": "quickplay", "game": game, "options": dict(options or {}), "key": fresh()}
        follows = (options or {}).get("rated") is True if follow is None else follow
        wish = {"follow": True} if follows else {}

        def build() -> Message:
            nonlocal attempts
            attempts += 1
            return {**request, **wish, "entropy": entropy}

        joined = await self._connection.request(build)
        room = await self._entered(joined)
        # Otherwise this player may have been waiting there already, on an earlier request's entropy.
        if attempts == 1 and room.id == joined["room"] and joined["state"]["room"]["status"] != "waiting":
            room._witness.sent(None, entropy)
        return room

    async def join(self, room: str, *, role: Role | None = None) -> Room:
        """Enter by id, link or code: your own seat, else a free one, else watching, unless `role` insists."""
        target = split_link(room)[1]
        entered, known = None, self._rooms.copy()
        try:
            # Look first, to know whether the seat is taken with our entropy or was ours already.
            entered = await self._join(target, "spectator")
        except Forbidden:  # A private room, in which we have no seat yet.
            if role == "spectator":
                raise
        else:
            if role == "spectator" or entered.seat is not None or (not role and entered.status != "waiting"):
                return entered
            target = entered.id
        # The same for each join of a room, as any of several at once may take the seat.
        entropy = hashlib.sha256(f"{self._salt}{target}".encode()).hexdigest()[:24]
        try:
            entered = await self._join(target, role, entropy)
        except AstragalError:
            if entered and entered.id not in known:
                await entered.leave()
            raise
        if entered.seat is not None:
            entered._witness.sent(None, entropy)
        return entered

    async def lobby(
        self, game: str | None = None, status: RoomStatus | None = None
    ) -> AsyncIterator[RoomSummary]:
        """The listed rooms, fetched a page at a time."""
        async for summary in self._pages({"type": "rooms", "game": game, "status": status}):
            yield summary

    async def my_rooms(self, status: RoomStatus | None = None) -> AsyncIterator[MyRoom]:
        """Where you sit or are invited, the latest first. Without a `status`, those that are unfinished."""
        async for room in self._pages({"type": "my_rooms", "status": status}):
            yield room

    def on_notice(self, listener: Callable[[Notice], object]) -> None:
        """Call `listener(notice)`, plain or async, when one of your rooms that you are not in wants you."""
        self._notice_listeners.append(listener)

    async def profile(self, player: str | None = None) -> dict[str, Any]:
        """`{player, name, ratings}`; by default, your own."""
        return await self._get(f"players/{quote(player or self.player, safe='')}")

    async def gear(self, game: str) -> dict[str, Any]:
        """Your kept gear for a game: `{kit, lent_to}`, where `lent_to` is the room that has it, if any."""
        return await self._get(
            f"players/{quote(self.player, safe='')}/gear/{quote(game, safe='')}", self.token
        )

    async def leaderboard(
        self, ladder: str, *, around: str | None = None, cursor: str | None = None
    ) -> dict[str, Any]:
        """`{players, cursor}`: a page of a ladder, from the top or `around` a player."""
        query = urlencode(without_none({"around": around, "cursor": cursor}))
        return await self._get(f"leaderboards/{quote(ladder, safe='')}?{query}")

    async def games(self) -> dict[str, GameInfo]:
        """The server's games by name, with their bots' levels and the JSON Schema of options and actions."""
        return {game["name"]: game for game in (await self._request({"type": "games"}))["games"]}

    async def ping(self) -> float:
        """The server's Unix time, against which a room's clock runs."""
        return float((await self._request({"type": "ping"}))["at"])

    async def _request(self, request: Message) -> Message:
        return await self._connection.request(lambda: without_none(request))

    async def _pages(self, request: Message) -> AsyncIterator[Any]:
        cursor = None
        while True:
            page = await self._request({**request, "cursor": cursor})
            for room in page["rooms"]:
                yield room
            if (cursor := page["cursor"]) is None:
                return

    async def _get(self, route: str, token: str | None = None) -> dict[str, Any]:
        urls, timeout = self._connection.urls, self._connection.timeout
        return await from_any(
            urls, timeout, lambda url: fetch_json(f"{http_url(url)}/api/{route}", timeout, token)
        )

    async def _enter(self, request: Message) -> Room:
        return await self._entered(await self._request(request))

    async def _join(self, target: str, role: Role | None, entropy: str | None = None) -> Room:
        def build() -> Message:
            known, code = self._rooms.get(target), as_code(target)
            where = {"code": code} if code else {"room": target}
            request = known._join_request(role) if known else {"type": "join", **where, "as": role}
            return without_none({**request, "entropy": entropy})

        return await self._entered(await self._connection.request(build))

    async def _entered(self, joined: Message) -> Room:
        if other := moved_to(joined, self.player):
            return await self._join(other, "spectator")
        # A move may have come right behind the answer. The room then has a new id, but still this state.
        moving = (room for room in self._rooms.values() if room.state["room"]["id"] == joined["room"])
        if not (room := self._rooms.get(joined["room"]) or next(moving, None)):
            raise self._connection.error
        return room

    def _receive(self, message: Message) -> None:
        room_id = message.get("room")
        if not isinstance(room_id, str):
            return
        if message["type"] == "notice":
            for listener in self._notice_listeners:
                callbacks.call(listener, Notice(kind=message["kind"], room=room_id, game=message["game"]))
        elif room := self._rooms.get(room_id):
            room._receive(message)
        elif message["type"] == "joined" and "id" in message and not moved_to(message, self.player):
            self._rooms[room_id] = Room(self._connection, message, join=self.join, rooms=self._rooms)

    def _status_changed(self, status: Status) -> None:
        for room in sorted(self._rooms.values(), key=lambda room: room.status == "finished"):
            if status == "closed":
                room._end(self._connection.error)
            elif status == "online":
                room._resume()
        for listener in self._status_listeners:
            callbacks.call(listener, status)
