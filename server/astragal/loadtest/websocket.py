"""A websocket with no task of its own, so that one core can hold tens of thousands."""

import asyncio
import functools
import ssl
from collections.abc import Callable
from typing import cast

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.uri import parse_uri

_parse_uri = functools.cache(parse_uri)
_tls = functools.cache(ssl.create_default_context)


class WebSocket(asyncio.Protocol):
    def __init__(
        self,
        url: str,
        *,
        on_open: Callable[[], None],
        on_message: Callable[[bytes], None],
        on_close: Callable[[str], None],
    ) -> None:
        self._uri = _parse_uri(url)
        self._transport: asyncio.Transport | None = None
        self._fragments = b""
        self._on_open = on_open
        self._on_message = on_message
        self._on_close = on_close

    async def connect(self, timeout: float) -> None:
        """Start the handshake. Either `on_open` or `on_close` follows."""
        uri, loop = self._uri, asyncio.get_running_loop()
        try:
            async with asyncio.timeout(timeout):
                await loop.create_connection(
                    lambda: self, uri.host, uri.port, ssl=_tls() if uri.secure else None
                )
        except OSError as error:
            self._closed(str(error) or "timed out")

    def send(self, message: bytes) -> None:
        if self._transport and self._protocol.state is State.OPEN:
            self._protocol.send_text(message)
            self._flush()

    def abort(self) -> None:
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # Made only now, since in an outage most attempts fail.
        self._protocol = ClientProtocol(self._uri, max_size=None)
        self._protocol.send_request(self._protocol.connect())
        self._flush()

    def data_received(self, data: bytes) -> None:
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if not isinstance(event, Frame):
                if self._protocol.handshake_exc is None:
                    self._on_open()
            elif event.opcode is Opcode.TEXT or event.opcode is Opcode.CONT:
                self._fragments += event.data
                if event.fin:
                    message, self._fragments = self._fragments, b""
                    self._on_message(message)
        self._flush()
        if self._protocol.handshake_exc or self._protocol.close_expected():
            self.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self._transport = None
        why = self._protocol.handshake_exc or self._protocol.close_rcvd or error or "socket closed"
        self._protocol.receive_eof()  # Or its parser keeps it alive until the collector runs.
        self._closed(str(why))

    def _closed(self, why: str) -> None:
        on_close, self._on_close = self._on_close, lambda _: None
        on_close(why)

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            if data and self._transport and not self._transport.is_closing():
                self._transport.write(data)
