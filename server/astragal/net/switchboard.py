"""All of a node's connections. Their reads are worked through together, and so are their writes.

Python runs markedly slower just after a system call, so the two are kept apart. Frames that one pass of the
event loop has for the same socket also share a call.
"""

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from astragal.net.connection import Connection


class Switchboard:
    def __init__(self) -> None:
        self.connections: set[Connection] = set()
        self._readers: list[Connection] = []
        self._writers: list[Connection] = []
        self._soon = asyncio.get_running_loop().call_soon

    def has_input(self, connection: "Connection") -> None:
        if not self._readers:
            self._soon(self._read)
        self._readers.append(connection)

    def has_output(self, connection: "Connection") -> None:
        if not self._writers:
            self._soon(self._write)
        self._writers.append(connection)

    def _read(self) -> None:
        readers, self._readers = self._readers, []
        for connection in readers:
            connection.work_through_input()

    def _write(self) -> None:
        writers, self._writers = self._writers, []
        for connection in writers:
            connection.send_output()
