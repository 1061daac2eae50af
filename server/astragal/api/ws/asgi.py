"""The websocket of an embedded server. Its host does the framing and the pings."""

import asyncio
import contextlib

from starlette.websockets import WebSocket, WebSocketDisconnect

from astragal.api.gateway import Gateway
from astragal.api.http.middleware import gateway_of, peer_of
from astragal.api.http.responses import refusal_response
from astragal.api.wire import CLOSE_TIME
from astragal.api.ws.session import POLICY_VIOLATION, Session
from astragal.refusal import Refused

_TOO_LARGE = 1009


async def serve_websocket(websocket: WebSocket) -> None:
    try:
        gateway = gateway_of(websocket)
        address = gateway.admit_websocket(peer_of(websocket), websocket.headers.getlist)
    except Refused as refusal:
        if "websocket.http.response" in (websocket.scope.get("extensions") or {}):
            await websocket.send_denial_response(refusal_response(refusal))
        else:
            await websocket.close()  # The host answers 403.
        return
    try:
        with contextlib.suppress(OSError):  # The client has already gone.
            await websocket.accept()
            await AsgiSocket(gateway, websocket, address).run()
    finally:
        gateway.addresses.disconnect(address)


class AsgiSocket:
    """Sending may wait in ASGI, and a room must not, so messages go through a queue."""

    def __init__(self, gateway: Gateway, websocket: WebSocket, address: str) -> None:
        self._gateway = gateway
        self._websocket = websocket
        self._session = Session(gateway, self, address)
        self._open = True
        self._queue: asyncio.Queue[bytes | tuple[int, str]] = asyncio.Queue()
        """Messages, and last of all the code and the reason for closing."""
        self._unsent = 0
        self._longest_unsent = 0
        self._reader = asyncio.create_task(self._read())
        self._writer = asyncio.create_task(self._write())
        self._timer = asyncio.get_running_loop().call_later(
            gateway.settings.hello_timeout, self._require_hello
        )

    async def run(self) -> None:
        """Until either side has closed."""
        self._gateway.sockets.add(self)
        try:
            done, _ = await asyncio.wait([self._reader, self._writer], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.abort()
            self._timer.cancel()
            self._gateway.sockets.discard(self)
            self._session.end()
        for task in done:
            if not task.cancelled():
                task.result()

    def send(self, message: bytes) -> None:
        if not self._open:
            return
        # One long message, such as a resume, is no sign of a slow reader: the limit is for the others.
        self._longest_unsent = max(len(message), self._longest_unsent if self._unsent else 0)
        self._unsent += len(message)
        if self._unsent - self._longest_unsent > self._gateway.settings.max_unsent:
            self.abort()  # It can resume from where it got to.
        else:
            self._queue.put_nowait(message)

    send_later = send

    def close(self, code: int, reason: str) -> None:
        if self._open:
            self._open = False
            self._queue.put_nowait((code, reason))
            self._timer.cancel()
            self._timer = asyncio.get_running_loop().call_later(CLOSE_TIME, self.abort)

    def abort(self) -> None:
        self._open = False
        self._reader.cancel()
        self._writer.cancel()

    def keep_alive(self, now: float) -> None:
        """ASGI has no pings."""

    async def _read(self) -> None:
        most = self._gateway.settings.max_frame
        while (event := await self._websocket.receive())["type"] == "websocket.receive":
            text = None if event.get("text") is None else event["text"].encode()
            if len(text or event.get("bytes") or b"") > most:
                self.close(_TOO_LARGE, f"a request may have at most {most} bytes")
            else:
                self._session.receive(text)
            # The host may have a flood ready, which `receive` would hand over with no pause.
            await asyncio.sleep(0)
            if not self._open:
                await asyncio.wait([self._writer])
                return

    async def _write(self) -> None:
        # Hosts differ in what they raise once the client has gone.
        with contextlib.suppress(WebSocketDisconnect, OSError, RuntimeError):
            while isinstance(item := await self._queue.get(), bytes):
                await self._websocket.send_text(item.decode())
                self._unsent -= len(item)
            await self._websocket.close(*item)

    def _require_hello(self) -> None:
        if not self._session.caller.player:
            self.close(POLICY_VIOLATION, f"no hello in {self._gateway.settings.hello_timeout:g} s")
