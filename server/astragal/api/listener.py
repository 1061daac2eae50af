"""Accepting connections in batches.

uvloop's own server accepts one for each pass of the event loop. On a busy node a pass is long, so a crowd
that reconnects at once would wait for minutes.
"""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Callable

from astragal.config import BACKLOG
from astragal.tasks import Tasks

log = logging.getLogger(__name__)

_ACCEPTS_A_PASS = 64
_PAUSE_WHEN_EXHAUSTED = 0.5


class Listener:
    def __init__(self, listening: socket.socket, new_connection: Callable[[], asyncio.Protocol]) -> None:
        self._socket = listening
        self._new_connection = new_connection
        self._loop = asyncio.get_running_loop()
        self._adoptions = Tasks()
        listening.setblocking(False)
        listening.listen(BACKLOG)
        self._resume()

    def close(self) -> None:
        self._loop.remove_reader(self._socket.fileno())
        self._socket.close()

    def _resume(self) -> None:
        if self._socket.fileno() >= 0:
            self._loop.add_reader(self._socket.fileno(), self._accept)

    def _accept(self) -> None:
        for _ in range(_ACCEPTS_A_PASS):
            try:
                accepted, _ = self._socket.accept()
            except BlockingIOError:
                return
            except ConnectionError:
                continue
            except OSError as error:
                log.warning("cannot accept a connection: %s", error)
                self._loop.remove_reader(self._socket.fileno())
                self._loop.call_later(_PAUSE_WHEN_EXHAUSTED, self._resume)
                return
            self._adoptions.spawn(self._adopt(accepted))

    async def _adopt(self, accepted: socket.socket) -> None:
        with contextlib.suppress(OSError):  # The peer has already gone.
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self._loop.connect_accepted_socket(self._new_connection, accepted)
