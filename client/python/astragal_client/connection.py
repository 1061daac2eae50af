"""A connection that outlives its sockets: it greets, moves between nodes, and repeats requests."""

import asyncio
import inspect
import itertools
import logging
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

import orjson
import websockets
from websockets.asyncio.client import ClientConnection, connect

from astragal_client.addresses import socket_url
from astragal_client.errors import (
    AstragalError,
    BadRequest,
    Closed,
    Internal,
    TooMany,
    Unavailable,
    error_from,
)
from astragal_client.shapes import Message

Status = Literal["connecting", "online", "reconnecting", "closed"]
Token = str | Callable[[], str | Awaitable[str]] | None

log = logging.getLogger("astragal_client")

FIRST_DELAY = 0.25
LONGEST_DELAY = 5.0
UNAVAILABLE_BEFORE_MOVING = 2
RESUMING_AT_ONCE = 16  # hundreds of joins in one burst would be taken for a flood
LARGEST_MESSAGE = 64 * 2**20


def backoff(failures: int) -> float:
    """Seconds to wait: random, so that the clients of a dead node do not all come back at once."""
    return random.uniform(0, min(LONGEST_DELAY, FIRST_DELAY * 2 ** min(failures, 10)))


class _Socket:
    """One websocket, with the requests that await a reply on it."""

    def __init__(self, websocket: ClientConnection, timeout: float) -> None:
        self._websocket = websocket
        self._timeout = timeout
        self._ids = itertools.count(1)
        self._waiting: dict[int, tuple[asyncio.Future[Message | None], int]] = {}
        self.why_dropped: str | None = None

    async def call(self, request: Message) -> Message | None:
        """The reply, or None if the socket was lost and the outcome is unknown."""
        number = next(self._ids)
        frame = _encode(request, number)
        reply: asyncio.Future[Message | None] = asyncio.get_running_loop().create_future()
        self._waiting[number] = reply, len(frame)
        try:
            async with asyncio.timeout(self._timeout):
                await self._websocket.send(frame, text=True)
                return await reply
        except TimeoutError:
            self.drop(f"no reply in {self._timeout:g} s")
        except websockets.ConnectionClosed as closed:
            if _too_large(closed):
                return await reply
        finally:
            del self._waiting[number]
        return None

    async def read(self, on_message: Callable[[Message], None]) -> None:
        """Pass on every message, in order and before its requester wakes, until the socket ends."""
        try:
            while True:
                message = orjson.loads(await self._websocket.recv(decode=False))
                on_message(message)
                waiting = self._waiting.get(message.get("id"))
                if waiting and not waiting[0].done():
                    waiting[0].set_result(message)
                    if message["type"] == "joined":
                        await asyncio.sleep(0)  # lets the joiner add callbacks before the next update
        except websockets.ConnectionClosed as closed:
            if _too_large(closed) and self._waiting:
                # Sent again, it would close every socket that followed.
                reply, size = max(self._waiting.values(), key=lambda waiting: waiting[1])
                if not reply.done():
                    reply.set_exception(BadRequest(f"the server takes no request of {size} bytes"))
            raise
        finally:
            for reply, _ in self._waiting.values():
                if not reply.done():
                    reply.set_result(None)

    def drop(self, why: str) -> None:
        self.why_dropped = self.why_dropped or why
        self._websocket.transport.abort()


def _encode(request: Message, number: int) -> bytes:
    try:
        return orjson.dumps({**request, "id": number})
    except TypeError as error:
        raise BadRequest(f"the {request['type']} request cannot be sent as JSON: {error}") from None


def _too_large(closed: websockets.ConnectionClosed) -> bool:
    return closed.rcvd is not None and closed.rcvd.code == websockets.CloseCode.MESSAGE_TOO_BIG


class Connection:
    def __init__(
        self,
        urls: Sequence[str],
        *,
        name: str | None,
        token: Token,
        timeout: float,
        socket_options: dict[str, Any],
        on_message: Callable[[Message], None],
        on_status: Callable[[Status], None],
    ) -> None:
        if not urls:
            raise ValueError("give at least one URL")
        self.urls = [socket_url(url) for url in urls]
        """The node in use, or the one to try next, comes first."""
        self.status: Status = "connecting"
        self.trouble: str | None = None
        self.welcome: Message = {}
        self.error: Exception = Closed("the client is closed")
        self.timeout = timeout
        self.resuming = asyncio.Semaphore(RESUMING_AT_ONCE)
        self._name = name
        self._token = token
        self._socket_options = socket_options
        self._on_message = on_message
        self._on_status = on_status
        self._socket: _Socket | None = None
        self._settled = asyncio.Event()  # set while online, and once closed
        self._pacing = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None

    async def open(self, patience: float) -> None:
        self._task = self._task or asyncio.create_task(self._stay_connected(time.monotonic() + patience))
        await self._current_socket()

    async def close(self) -> None:
        self._set_status("closed")
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def request(self, build: Callable[[], Message], ready: asyncio.Event | None = None) -> Message:
        """Send `build()` until it has a definite answer, on a socket for which `ready` is set."""
        refusals = 0
        while True:
            if ready:
                await ready.wait()
            socket = await self._current_socket()
            if ready and not ready.is_set():
                continue
            reply = await socket.call(build())
            if reply is None:
                self._lose(socket)
            elif reply["type"] != "error":
                if refusals:
                    self.trouble = None
                return reply
            elif reply["code"] == "rate_limited":
                async with self._pacing:  # one at a time, or all would be refused again together
                    await asyncio.sleep(reply.get("retry_after", FIRST_DELAY))
            elif reply["code"] == "unavailable":
                refusals += 1
                self._note_trouble(reply["message"])
                if refusals % UNAVAILABLE_BEFORE_MOVING == 0:
                    socket.drop(reply["message"])
                await asyncio.sleep(backoff(refusals - 1))
            else:
                raise error_from(reply)

    async def _current_socket(self) -> _Socket:
        if not self._task and self.status != "closed":
            raise Closed("the client is not connected: use `async with Client(...)` or `connect()`")
        while self.status != "closed":
            if self._socket:
                return self._socket
            await self._settled.wait()
        raise self.error

    async def _stay_connected(self, first_deadline: float) -> None:
        failures = 0
        while self.status != "closed":
            began = time.monotonic()
            try:
                await self._use_one_socket()
            except (OSError, websockets.WebSocketException, Unavailable, TooMany, Internal) as error:
                self._note_trouble(f"{self.urls[0]}: {str(error) or type(error).__name__}")
            except Exception as error:
                return self._fail(error)
            self.urls = self.urls[1:] + self.urls[:1]
            now = time.monotonic()
            failures = 1 if self.welcome and now - began > 2 * self.timeout else failures + 1
            if not self.welcome and failures >= len(self.urls) and now >= first_deadline:
                return self._fail(Unavailable(f"cannot connect to {self.trouble}"))
            await asyncio.sleep(backoff((failures - 1) // len(self.urls)))
        return None

    async def _use_one_socket(self) -> None:
        hello = {"type": "hello", "name": self._name, "token": await self.next_token()}
        options: dict[str, Any] = {
            "compression": None,
            "max_size": LARGEST_MESSAGE,
            "open_timeout": self.timeout / 2,
            "ping_interval": self.timeout / 2,
            "ping_timeout": self.timeout / 2,
            "close_timeout": min(1, self.timeout / 10),
        }
        async with connect(self.urls[0], **options | self._socket_options) as websocket:
            self.welcome = await self._greet(websocket, without_none(hello))
            socket = self._socket = _Socket(websocket, self.timeout)
            self.trouble = None
            self._set_status("online")
            try:
                await socket.read(self._on_message)
            except websockets.ConnectionClosed as closed:
                raise Unavailable(socket.why_dropped or f"connection lost ({closed})") from None
            except asyncio.CancelledError:
                await websocket.close()  # leaving the block by an exception would say "internal error"
                raise
            finally:
                self._lose(socket)

    async def _greet(self, websocket: ClientConnection, hello: Message) -> Message:
        async with asyncio.timeout(self.timeout):
            await websocket.send(_encode(hello, 0), text=True)
            while (reply := orjson.loads(await websocket.recv())).get("type") not in ("welcome", "error"):
                pass
        if reply["type"] == "error":
            raise Unavailable(reply["message"]) if reply["code"] == "rate_limited" else error_from(reply)
        return dict(reply)

    async def next_token(self) -> str | None:
        if not callable(self._token):
            return self.welcome.get("token", self._token)
        try:
            async with asyncio.timeout(self.timeout):
                token = self._token()
                return await token if inspect.isawaitable(token) else token
        except Exception as error:
            if not self.welcome or isinstance(error, AstragalError):
                raise
            # Mid-game, the application's backend may be down for a moment too.
            raise Unavailable(f"the token function raised {error!r}") from error

    def _lose(self, socket: _Socket) -> None:
        if socket is self._socket:
            self._socket = None
            self._set_status("reconnecting")

    def _fail(self, error: Exception) -> None:
        self.error = error
        self._set_status("closed")

    def _note_trouble(self, trouble: str) -> None:
        log.info("retrying after %r", trouble)
        self.trouble = trouble

    def _set_status(self, status: Status) -> None:
        if self.status == "closed":
            return
        self.status = status
        if status == "reconnecting":
            self._settled.clear()
        else:
            self._settled.set()
        self._on_status(status)


def without_none(message: Message) -> Message:
    return {field: value for field, value in message.items() if value is not None}
