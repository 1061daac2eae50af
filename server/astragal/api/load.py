"""What each node tells the others of its load, and of how far behind its consumers are."""

import asyncio
import contextlib
import os
import socket
import time
from collections import deque
from typing import NotRequired, TypedDict

import msgspec
import orjson

from astragal.api.gateway import Gateway
from astragal.refusal import Refused
from astragal.tasks import until_round

_PAUSE = 1.0
_REPORTS_IN_A_RATE = 10


class NodeLoad(TypedDict):
    """A node of an older release has only its id."""

    id: str
    host: NotRequired[str]
    pid: NotRequired[int]
    started_at: NotRequired[float]
    connections: NotRequired[int]
    rooms: NotRequired[int]
    cpu: NotRequired[float]
    rates: NotRequired[dict[str, float]]


async def report_load(gateway: Gateway) -> None:
    """Until cancelled."""
    context, relay = gateway.node.context, gateway.node.relay
    fixed = {"host": socket.gethostname(), "pid": os.getpid(), "started_at": context.heartbeat.now()}
    cpu = 0.0
    earlier = deque([(time.monotonic(), gateway.metrics.answered())], maxlen=_REPORTS_IN_A_RATE)
    while True:
        used, began = time.process_time(), time.monotonic()
        load = {"connections": len(gateway.sockets), "rooms": len(gateway.rooms.live), "cpu": round(cpu, 3)}
        (then, before), answered = earlier[0], gateway.metrics.answered()
        earlier.append((began, answered))
        rates = {outcome: round(count / (began - then), 2) for outcome, count in (answered - before).items()}
        consumers = {"lags": relay.lags(), "failures": msgspec.to_builtins(relay.last_failures)}
        with contextlib.suppress(Refused):
            await context.store.nodes.report_load(
                orjson.dumps({**fixed, **load, "rates": rates, **consumers})
            )
        await asyncio.sleep(until_round(_PAUSE))
        cpu = (time.process_time() - used) / (time.monotonic() - began)
