"""A backend's client for the HTTP routes, plain and async."""

import asyncio
import random
import secrets
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar
from urllib.parse import quote

from astragal_client.addresses import DEFAULT_URL, http_url, split_link
from astragal_client.connection import without_none
from astragal_client.errors import AstragalError, NoRoom, Unavailable, error_from

if TYPE_CHECKING:
    import httpx  # Otherwise imported where it is used, so that a player's program starts no slower.

Json = dict[str, Any]
Answer = TypeVar("Answer")
"""The route's JSON, or a coroutine that gives it."""

_TRY_AGAIN = (502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0
_ERASING_TIME = 25
"""Each of the player's rooms is rewritten, and asking again too soon only doubles the work."""


class _Routes(Generic[Answer]):
    def __init__(
        self,
        urls: str | Sequence[str] = DEFAULT_URL,
        *,
        token: str | Callable[[], str],
        timeout: float = 10,
        patience: float = 15,
        http_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._urls = [http_url(url) for url in ([urls] if isinstance(urls, str) else urls)]
        if not self._urls:
            raise ValueError("give at least one server's address")
        self._token, self._timeout, self._patience = token, timeout, patience
        self._open(http_options or {})

    # Rooms

    def create(
        self,
        game: str,
        options: Mapping[str, Any] | None = None,
        *,
        seats: Sequence[Mapping[str, Any] | str | None] | None = None,
        meta: Any = None,
        start: bool = False,
        key: str | None = None,
    ) -> Answer:
        """Open a room: `{id, link}`. A seat is a player's id, `{player, name?, data?}`, or None if open."""
        if isinstance(seats, str):
            raise TypeError(f"`seats` takes a list, such as [{seats!r}, None]")
        seats = seats and [{"player": seat} if isinstance(seat, str) else seat for seat in seats]
        return self._post("rooms", key, game=game, options=options, seats=seats, meta=meta, start=start)

    def get(self, room: str, *, seat: int | None = None, seq: int | None = None) -> Answer:
        """`{seq, state, meta, differs?}`, as that seat saw it after that update; or a spectator, now."""
        return self._get(_room(room), seat=seat, seq=seq)

    def act(self, room: str, action: Mapping[str, Any], *, key: str | None = None) -> Answer:
        """Send one of the game's `server_actions`: `{seq}`."""
        return self._post(f"{_room(room)}/actions", key, action=action)

    def finish(self, room: str, winners: Sequence[int] = (), *, key: str | None = None) -> Answer:
        """End a room as `adjudicated`, with these seats as its winners."""
        return self._post(f"{_room(room)}/finish", key, winners=winners)

    def kick(self, room: str, seat: int, *, key: str | None = None) -> Answer:
        """Free a seat of a waiting room. During play, its player resigns."""
        return self._post(f"{_room(room)}/kick", key, seat=seat)

    def announce(self, room: str, text: str, *, key: str | None = None) -> Answer:
        """Tell a room's members something."""
        return self._post(f"{_room(room)}/announce", key, text=text)

    def delete(self, room: str) -> Answer:
        """Remove a room and its record for good."""
        return self._send(_Request(self, "DELETE", _room(room)))

    def record(self, room: str, *, since: int = 0) -> Answer:
        """A page of a room's record, private or not."""
        return self._get(f"{_room(room)}/record", since=since)

    def review(self, room: str) -> Answer:
        """What each move of a finished game of Ur gave away: `{moves, seats, games}`."""
        return self._get(f"{_room(room)}/review")

    # The deployment

    def list(
        self, *, game: str | None = None, status: str | None = None, cursor: str | None = None
    ) -> Answer:
        """A page of every room, in the lobby or not: `{rooms, cursor}`."""
        return self._get("admin/rooms", game=game, status=status, cursor=cursor)

    def status(self) -> Answer:
        """`{nodes, consumers}`: each node's load, and how far behind each consumer of events is."""
        return self._get("admin/status")

    def events(self, cursor: str | None = None, *, wait: float = 0) -> Answer:
        """`{events, cursor}`. With none to give, it waits for up to `wait` seconds."""
        query = {"cursor": cursor, "wait": wait}
        return self._send(_Request(self, "GET", "events", query=query, extra_time=wait))

    def results(self, cursor: str | None = None) -> Answer:
        """`{results, cursor}`: each finished room, once."""
        return self._get("results", cursor=cursor)

    # Players

    def player(self, player: str) -> Answer:
        """`{player, name, ratings}`."""
        return self._get(_player(player))

    def rooms_of(self, player: str, *, status: str | None = None, cursor: str | None = None) -> Answer:
        """A page of a player's rooms: `{rooms, cursor}`. The unfinished, unless `status` is "finished"."""
        return self._get(f"{_player(player)}/rooms", status=status, cursor=cursor)

    def restrictions(self, player: str) -> Answer:
        """`{ban, mute}`, each None or `{reason, seconds}`."""
        return self._get(f"{_player(player)}/restrictions")

    def ban(self, player: str, *, seconds: float | None = None, reason: str | None = None) -> Answer:
        """Close a player's sockets and refuse new ones, by default until `unban`."""
        body = {"seconds": seconds, "reason": reason}
        return self._send(_Request(self, "PUT", f"{_player(player)}/ban", body=body))

    def unban(self, player: str) -> Answer:
        return self._send(_Request(self, "DELETE", f"{_player(player)}/ban"))

    def mute(self, player: str, *, seconds: float | None = None, reason: str | None = None) -> Answer:
        """Refuse a player's chat, by default until `unmute`."""
        body = {"seconds": seconds, "reason": reason}
        return self._send(_Request(self, "PUT", f"{_player(player)}/mute", body=body))

    def unmute(self, player: str) -> Answer:
        return self._send(_Request(self, "DELETE", f"{_player(player)}/mute"))

    def erase(self, player: str) -> Answer:
        """Erase a player's ratings, gear and list of rooms, and their name and chat in finished rooms."""
        return self._send(_Request(self, "DELETE", _player(player), extra_time=_ERASING_TIME))

    def gear(self, player: str, game: str) -> Answer:
        """A player's kept gear: `{kit, lent_to}`."""
        return self._get(f"{_player(player)}/gear/{_part(game)}")

    def grant(
        self,
        player: str,
        game: str,
        *,
        money: int | None = None,
        rep: int | None = None,
        key: str | None = None,
    ) -> Answer:
        """Add to a player's kept gear."""
        return self._post(f"{_player(player)}/gear/{_part(game)}/grants", key, money=money, rep=rep)

    def leaderboard(self, ladder: str, *, around: str | None = None, cursor: str | None = None) -> Answer:
        """A page of a ladder, from the top or `around` a player: `{players, cursor}`."""
        return self._get(f"leaderboards/{_part(ladder)}", around=around, cursor=cursor)

    def _get(self, path: str, **query: object) -> Answer:
        return self._send(_Request(self, "GET", path, query=query))

    def _post(self, path: str, key: str | None, **body: object) -> Answer:
        key = secrets.token_hex(16) if key is None else quote(_text(key, "`key`"), safe=":/")
        return self._send(_Request(self, "POST", path, body=body, key=key))

    def _open(self, http_options: Mapping[str, Any]) -> None:
        raise NotImplementedError

    def _send(self, request: "_Request") -> Answer:
        raise NotImplementedError


class Backend(_Routes[Json]):
    """Use it as `Backend(url, token=...).create("ur", seats=["ann", "bob"])`. Threads may share one.

    `urls` are nodes of one deployment. `token` has the claim `manage: true`, or is a function that gives
    such a token. A request that is not answered within `timeout` seconds, or finds a node unavailable, is
    sent to the next for `patience` seconds, and acts once. `http_options` go to httpx's client.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _open(self, http_options: Mapping[str, Any]) -> None:
        import httpx

        self._http, self._failures = httpx.Client(**http_options), httpx.TransportError

    def _send(self, request: "_Request") -> Json:
        while True:
            try:
                return request.answer(self._http.request(**request.arguments()))
            except (self._failures, Unavailable) as error:
                time.sleep(request.pause_after(error))


class AsyncBackend(_Routes[Coroutine[Any, Any, Json]]):
    """As `Backend`, with methods to await."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    def _open(self, http_options: Mapping[str, Any]) -> None:
        import httpx

        self._http, self._failures = httpx.AsyncClient(**http_options), httpx.TransportError

    async def _send(self, request: "_Request") -> Json:
        while True:
            try:
                return request.answer(await self._http.request(**request.arguments()))
            except (self._failures, Unavailable) as error:
                await asyncio.sleep(request.pause_after(error))


class _Request:
    """One request through all its attempts. It does no I/O, so both clients share it."""

    def __init__(
        self,
        backend: _Routes[Any],
        method: str,
        path: str,
        *,
        query: Json | None = None,
        body: Json | None = None,
        key: str | None = None,
        extra_time: float = 0,
    ) -> None:
        self._backend, self._method, self._path = backend, method, path
        self._url, self._attempts = "", 0
        self._give_up_at: float | None = None
        self._headers = {} if key is None else {"Idempotency-Key": key}
        self._fixed = {
            "params": without_none(query or {}),
            "json": None if body is None else without_none(body),
            "timeout": backend._timeout + extra_time,
        }

    def arguments(self) -> Json:
        token, self._url = self._backend._token, self._backend._urls[0]
        self._attempts += 1
        headers = {
            **self._headers,
            "Authorization": f"Bearer {(token() if callable(token) else token).strip()}",
        }
        return {
            "method": self._method,
            "url": f"{self._url}/api/{self._path}",
            "headers": headers,
            **self._fixed,
        }

    def answer(self, response: "httpx.Response") -> Json:
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if isinstance(answer, dict) and response.is_success:
            return answer
        if not (isinstance(answer, dict) and "code" in answer):  # Such as a proxy's page.
            kind = Unavailable if response.status_code in _TRY_AGAIN else AstragalError
            raise kind(f"{self._url} answered {response.status_code}, and not as Astragal does")
        error = error_from(answer)
        if isinstance(error, NoRoom) and self._method == "DELETE" and self._attempts > 1:
            return {}  # An earlier attempt got through.
        raise error

    def pause_after(self, error: Exception) -> float:
        """Turn to the next node. Raises Unavailable once patience is at an end."""
        backend, now = self._backend, time.monotonic()
        self._give_up_at = self._give_up_at or now + backend._patience
        backend._urls = sorted(backend._urls, key=lambda url: url == self._url)
        if now >= self._give_up_at:
            if isinstance(error, Unavailable):
                raise error
            raise Unavailable(f"{self._url} does not answer: {str(error) or type(error).__name__}") from error
        return min(_FIRST_PAUSE * 2.0 ** min(self._attempts, 10), _LONGEST_PAUSE) * random.uniform(0.5, 1)


def _text(value: object, what: str) -> str:
    """An application's own ids are often numbers or UUIDs."""
    if not isinstance(value, str):
        raise TypeError(f"{what} must be text, not {type(value).__name__}")
    return value


def _part(text: str) -> str:
    """One part of a path, whatever it holds. A bare `..` would lead to another route."""
    if not _text(text, "an id"):
        raise ValueError("an id may not be empty")
    return quote(text, safe="").replace(".", "%2E")


def _room(id_or_link: str) -> str:
    return f"rooms/{_part(split_link(id_or_link)[1])}"


def _player(player: str) -> str:
    return f"players/{_part(player)}"
