"""Finding every stored room, a step at a time, on one master after another."""

import re
import zlib
from collections.abc import AsyncIterator

from astragal.redis import link
from astragal.redis.batcher import TIMEOUT
from astragal.redis.errors import Unavailable
from astragal.redis.topology import Topology
from astragal.refusal import Refused
from astragal.store.keys import Keys

_KEYS_A_STEP = 500
_CURSOR = re.compile(r"([0-9a-f]{8})-(\d{1,4})-(\d{1,19})", re.ASCII)


async def all_rooms(topology: Topology, keys: Keys) -> AsyncIterator[list[str]]:
    """A whole scan, step by step."""
    cursor: str | None = ""
    while cursor is not None:
        room_ids, cursor = await scan_rooms(topology, keys, cursor)
        yield room_ids


async def scan_rooms(topology: Topology, keys: Keys, cursor: str | None) -> tuple[list[str], str | None]:
    """Some rooms' ids, maybe none, and the next cursor, which is None at the end. An id may come twice."""
    masters = topology.masters()
    mark = f"{zlib.crc32(repr(masters).encode()):08x}"  # A place in a scan means nothing to another server.
    found = _CURSOR.fullmatch(cursor or f"{mark}-0-0")
    if found and found[1] != mark:
        raise Refused("gone", "Redis's masters have changed since this `cursor` was given: start again")
    if not found or (number := int(found[2])) >= len(masters):
        raise Refused("bad_request", "`cursor` is not one that this list gave")

    pattern = keys.of("??", "room:*")  # A prefix has no character that a pattern would take as its own.
    try:
        scan = ("SCAN", found[3], "MATCH", pattern, "COUNT", _KEYS_A_STEP)
        place, names = await link.call_once(topology.target.connection(masters[number]), scan, TIMEOUT)
    except link.LINK_ERRORS as error:
        raise Unavailable(f"Redis cannot be scanned: {link.explain(error)}") from None
    ids = [name.rpartition(b":")[2].decode(errors="replace") for name in sorted(names)]
    number += place == b"0"
    return ids, f"{mark}-{number}-{place.decode()}" if number < len(masters) else None
