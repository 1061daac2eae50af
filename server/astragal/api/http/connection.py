"""uvicorn's HTTP connection, with what it lacks for facing the internet.

That is deadlines, bounds on a head and on pipelining, a count for each address, errors in JSON, and a
gentle close. This leans on uvicorn's insides, which is why its minor version is pinned.
"""

import asyncio
import email.utils
import functools
import time

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from astragal.api.gateway import Gateway
from astragal.api.http.middleware import ALREADY_COUNTED, UNCOUNT
from astragal.api.http.responses import last_words
from astragal.api.wire import Wire
from astragal.refusal import Refused

_LARGEST_HEAD = 32 * 1024
_MOST_PIPELINED = 64
_SPARE_CONNECTIONS = 16
"""Past an address's limit. Each may make one request, in case that is a health check."""
_HANDSHAKE_HEADERS = (
    b"host",
    b"origin",
    b"connection",
    b"upgrade",
    b"sec-websocket-",
    b"x-forwarded-for",
    b"content-length",
    b"transfer-encoding",
)
_REQUEST_TIME = 40.0
"""From the end of a head until the answer has gone. A long poll may take 30 s of it."""


class HttpConnection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._gateway: Gateway = self.app_state["gateway"]
        self._wire = Wire(transport)
        self._wire.abort_after(self._gateway.settings.hello_timeout)
        self._reading = True
        self._in_head = False
        self._head_bytes = 0
        self._client_closed = False
        self._spare = False
        self._address: str | None = None
        """Set while the connection counts against that address."""
        # A proxy's connection carries many clients, so the application counts each request instead.
        addresses, peer = self._gateway.addresses, self._wire.peer()
        if not addresses.may_be_proxy(peer):
            address = addresses.client(peer, ())
            try:
                self._address = addresses.connect(address, _SPARE_CONNECTIONS)
                self._spare = self._address != address
            except Refused as refusal:
                self._refuse(refusal)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._release()

    def data_received(self, data: bytes) -> None:
        if not self._reading or self._wire.is_closing():
            self._wire.discard(data)
            return
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        try:
            self.parser.feed_data(data)
            _check_head(self._head_bytes)
        except httptools.HttpParserUpgrade as upgrade:
            self._upgrade(rest=data[upgrade.args[0] :])
        except (httptools.HttpParserError, ValueError) as error:
            cause = error.__context__ or error  # The parser wraps what its callbacks raise.
            self._refuse(Refused("bad_request", f"this is not a request that the server can read: {cause}"))

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client may close its half as soon as it has asked."""
        self._client_closed = True
        return self._owes_an_answer() and not self._wire.is_closing()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope["state"][ALREADY_COUNTED] = self._address is not None and not self._spare
        self._in_head = True
        if self.cycle is not None and self.cycle.response_complete:
            self._wire.abort_after(self._gateway.settings.hello_timeout)

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._in_head:  # uvicorn would let a body's trailers pass for headers.
            super().on_header(name, value)

    def on_headers_complete(self) -> None:
        _check_head(len(self.url) + sum(len(name) + len(value) + 4 for name, value in self.headers))
        if len(self.pipeline) >= _MOST_PIPELINED:
            raise ValueError("too many are waiting")
        if self._offers_another_protocol():
            return
        self._in_head, self._head_bytes = False, 0
        self._wire.abort_after(_REQUEST_TIME)
        self.server_state.default_headers = _date_header(int(time.time()))
        super().on_headers_complete()
        if self.cycle is not None:
            self.cycle.transport = self._wire  # type: ignore[assignment]  # For its gentle close.
            self.cycle.keep_alive &= not self._spare
            self.scope["state"][UNCOUNT] = self._uncount

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._offers_another_protocol():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        if self.transport.is_closing():
            return
        if self._wire.is_closing():
            self.flow.resume_reading()  # To hear the client close.
        else:
            super().on_response_complete()
        if self._client_closed and not self._owes_an_answer():
            self.transport.close()
        elif self._in_head and not self._owes_an_answer():
            self._wire.abort_after(self._gateway.settings.hello_timeout)
        elif self.transport.get_write_buffer_size():
            self._wire.abort_after(_REQUEST_TIME)

    def _should_upgrade(self) -> bool:
        is_ours = self.url.partition(b"?")[0] == b"/ws"
        is_next = not self.pipeline and not self._owes_an_answer()
        return is_ours and is_next and super()._should_upgrade()

    def _offers_another_protocol(self) -> bool:
        """Such as h2c, which Java's client and `curl --http2` offer."""
        offers = (value for name, value in self.headers if name == b"upgrade")
        return self.parser.should_upgrade() and any(offer.lower() != b"websocket" for offer in offers)

    def _read_without_the_offer(self, rest: bytes) -> None:
        """The parser has stopped short of the body, so a new one reads the request from its start."""
        version = self.parser.get_http_version().encode()
        head = [b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)]
        head += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
        self._head_bytes = 0
        self.data_received(b"\r\n".join([*head, b"", rest]))

    def _upgrade(self, rest: bytes) -> None:
        if self._offers_another_protocol():
            self._read_without_the_offer(rest)
            return
        if not self._should_upgrade():  # It is answered as plain HTTP, but the parser cannot go on.
            self._reading = self.cycle.keep_alive = False
            return
        self._release()
        # `websockets` parses the head again, and would refuse a long line, such as a site's cookies.
        self.url = b"/ws"
        self.scope["headers"] = [each for each in self.headers if each[0].startswith(_HANDSHAKE_HEADERS)]
        self.handle_websocket_upgrade()
        del self.parser  # It refers back to us, and nothing else does now.
        if rest:  # Frames of a client that did not wait for our answer.
            self.transport.get_protocol().data_received(rest)  # type: ignore[attr-defined]

    def _owes_an_answer(self) -> bool:
        return self.cycle is not None and not self.cycle.more_body and not self.cycle.response_complete

    def _refuse(self, refusal: Refused) -> None:
        self._reading = False
        if self._owes_an_answer():  # The refusal would be taken for that answer.
            self.cycle.keep_alive = False
        else:
            self._wire.write(last_words(refusal))
            self._wire.close()

    def _release(self) -> None:
        self._wire.cancel_timer()
        self._uncount()

    def _uncount(self) -> None:
        if self._address is not None:
            self._gateway.addresses.disconnect(self._address)
            self._address = None


@functools.lru_cache(maxsize=1)
def _date_header(second: int) -> list[tuple[bytes, bytes]]:
    return [(b"date", email.utils.formatdate(second, usegmt=True).encode())]


def _check_head(size: int) -> None:
    if size > _LARGEST_HEAD:
        raise ValueError("its head is too long")
