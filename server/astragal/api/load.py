"""What each node tells the others of its load, and of how far behind its consumers are."""

import asyncio
import contextlib
import os
import socket
import time
from typing import NotRequired, TypedDict

import orjson

from astragal.api.gateway import Gateway
from astragal.refusal import Refused

_PAUSE = 1.0


class NodeLoad(TypedDict):
    """A node of an older release has only its id."""

    id: str
    host: NotRequired[str]
    pid: NotRequired[int]
    started_at: NotRequired[float]
    connections: NotRequired[int]
    rooms: NotRequired[int]
    cpu: NotRequired[float]


async def report_load(gateway: Gateway) -> None:
    """Until cancelled."""
    context = gateway.node.context
    fixed = {"host": socket.gethostname(), "pid": os.getpid(), "started_at": context.heartbeat.now()}
    cpu = 0.0
    while True:
        used, began = time.process_time(), time.monotonic()
        load = {"connections": len(gateway.sockets), "rooms": len(gateway.rooms.live), "cpu": round(cpu, 3)}
        with contextlib.suppress(Refused):
            await context.store.nodes.report_load(
                orjson.dumps({**fixed, **load, "lags": gateway.node.relay.lags()})
            )
        await asyncio.sleep(_PAUSE)
        cpu = (time.process_time() - used) / (time.monotonic() - began)
