"""Finding every stored room, a step at a time, on one master after another."""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator

from redis.asyncio.connection import Connection

from astragal.redis import link
from astragal.redis.batcher import TIMEOUT
from astragal.redis.errors import Unavailable
from astragal.redis.topology import Topology
from astragal.refusal import Refused
from astragal.store.keys import Keys

_KEYS_A_STEP = 500
_CURSOR = re.compile(r"([0-9a-f]{8})-(\d{1,4})-(\d{1,19})", re.ASCII)
_RUN_ID = re.compile(rb"^run_id:\w+", re.MULTILINE)
_START = "00000000-0-0"


async def all_rooms(topology: Topology, keys: Keys) -> AsyncIterator[list[str]]:
    """A whole scan, step by step."""
    cursor: str | None = ""
    while cursor is not None:
        try:
            room_ids, cursor = await scan_rooms(topology, keys, cursor)
        except Refused as refusal:
            if refusal.code != "gone":
                raise
            raise Unavailable("Redis restarted or changed masters while it was being scanned") from None
        yield room_ids


async def scan_rooms(topology: Topology, keys: Keys, cursor: str | None) -> tuple[list[str], str | None]:
    """Some rooms' ids, maybe none, and the next cursor, which is None at the end. An id may come twice."""
    masters = topology.masters()
    found = _CURSOR.fullmatch(cursor or _START)
    if not found:
        raise Refused("bad_request", "`cursor` is not one that this list gave")
    number = int(found[2])
    master = masters[min(number, len(masters) - 1)]
    pattern = keys.of("??", "room:*")  # A prefix has no character that a pattern would take as its own.
    run_id, place, names = await _step(topology.target.connection(master), found[3], pattern)

    def mark(place: str) -> str:
        """A place means nothing to another process. Nodes may know a lone master by different addresses."""
        parts = len(masters) > 1 and masters, place != "0" and (run_id or master)
        return f"{zlib.crc32(repr(parts).encode()):08x}"

    if cursor and found[1] != mark(found[3]):
        raise Refused(
            "gone", "Redis has restarted or changed masters since this `cursor` was given: start again"
        )
    if number >= len(masters):
        raise Refused("bad_request", "`cursor` is not one that this list gave")
    ids = [name.rpartition(b":")[2].decode(errors="replace") for name in sorted(names)]
    number += place == "0"
    return ids, f"{mark(place)}-{number}-{place}" if number < len(masters) else None


async def _step(connection: Connection, place: str, pattern: bytes) -> tuple[bytes | None, str, list[bytes]]:
    """Which process of Redis answered, unless it withholds INFO; the next place; and the keys' names."""
    commands = [("INFO", "server"), ("SCAN", place, "MATCH", pattern, "COUNT", _KEYS_A_STEP)]
    try:
        info, scan = await link.call(connection, commands, asyncio.timeout(TIMEOUT))
        await connection.disconnect(nowait=True)
        if isinstance(scan, Exception):
            raise scan
    except link.LINK_ERRORS as error:
        raise Unavailable(f"Redis cannot be scanned: {link.explain(error)}") from None
    run_id = _RUN_ID.search(info) if isinstance(info, bytes) else None
    return run_id and run_id[0], scan[0].decode(), scan[1]
