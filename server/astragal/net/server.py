"""A node's life: start, serve, drain."""

import asyncio
import contextlib
import gc
import logging
import socket
import time
from collections.abc import Callable, Sequence

from astragal.config import Settings, SetupError
from astragal.net.connection import Connection
from astragal.net.listener import Listener
from astragal.net.metrics import Metrics
from astragal.net.routes import Routes
from astragal.net.service import Service
from astragal.net.websocket import Turns
from astragal.node.bots import BotPool, LoadGames
from astragal.node.context import Context
from astragal.node.node import Node
from astragal.refusal import Refused
from astragal.store.discovery import warn_of_risks
from astragal.store.store import open_store

log = logging.getLogger(__name__)

_RESTARTING = 1012
_SHORTEST_SOUND_SECRET = 32
# Together these stay well inside the 10 s that a node has to stop.
_FINISH_TIME, _RETIRE_TIME, _GOODBYE_TIME = 4.0, 1.0, 1.5


async def serve(
    settings: Settings,
    listeners: Sequence[socket.socket],
    load_games: LoadGames,
    stop: asyncio.Event,
    on_ready: Callable[[], None],
) -> None:
    """Serve until `stop` is set, then drain. `load_games` is pickled for the bots' processes."""
    games = load_games()
    async with open_store(settings) as store:
        node = Node(Context(settings, store, games))
        service = Service(node)
        await _first_contact(node)
        connections: set[Connection] = set()
        metrics = Metrics(node, lambda: sum(each.websocket is not None for each in connections))
        routes, turns = Routes(service, metrics), Turns(node.context.agenda)
        doors = [
            Listener(each, lambda: Connection(service, routes, turns, connections)) for each in listeners
        ]
        bots = BotPool(load_games, settings.bot_processes)
        duties = [
            asyncio.create_task(duty)
            for duty in (node.run(bots), _housekeeping(service, metrics, connections), stop.wait())
        ]
        _calm_the_collector()
        on_ready()
        try:
            # A node without its timers or its lease must not go on looking healthy.
            ended, _ = await asyncio.wait(duties, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for door in doors:
                door.close()
            for duty in duties:
                duty.cancel()
            await _drain(service, connections)
            bots.close()
            metrics.collect()
        ended.pop().result()


async def _first_contact(node: Node) -> None:
    context = node.context
    try:
        await context.heartbeat.beat()
    except Refused as refusal:
        raise SetupError(
            f"Redis answers but will not run Astragal's script ({refusal.message.partition(';')[0]}): "
            "it must be a master, and its user must be allowed scripts and the keys under the prefix"
        ) from None
    if context.heartbeat.never_served():
        with contextlib.suppress(Refused):
            await context.store.nodes.note_serving()
    await warn_of_risks(context.store.topology)
    if any(len(secret.encode()) < _SHORTEST_SOUND_SECRET for secret in context.settings.secrets):
        log.warning(
            "a secret is under %d bytes, so it could be guessed from any token", _SHORTEST_SOUND_SECRET
        )


def _calm_the_collector() -> None:
    """A batch keeps thousands of objects alive for a moment, and by default each is scanned for cycles."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


async def _housekeeping(service: Service, metrics: Metrics, connections: set[Connection]) -> None:
    while True:
        await asyncio.sleep(1)
        metrics.collect()
        service.addresses.forget_idle()
        now = time.monotonic()
        for connection in list(connections):
            if connection.websocket is not None:
                connection.websocket.keep_alive(now)


async def _drain(service: Service, connections: set[Connection]) -> None:
    service.draining = True
    await _wait_until(lambda: not service.tasks and not service.node.busy(), _FINISH_TIME)
    for connection in list(connections):
        connection.close(_RESTARTING, "this node is restarting")
    with contextlib.suppress(Refused, TimeoutError):
        await asyncio.wait_for(service.node.context.store.nodes.retire(), _RETIRE_TIME)
    await _wait_until(lambda: not connections, _GOODBYE_TIME)
    for connection in list(connections):
        connection.abort()


async def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
