"""One process that serves."""

import asyncio
import dataclasses
import gc
import socket
from collections.abc import Callable

from astragal.cli.stopping import Stopping
from astragal.config import Settings
from astragal.tasks import wait_until

_LAST_ANSWERS_TIME = 1.0


def run_node(
    settings: Settings, listeners: list[socket.socket], stopping: Stopping, on_ready: Callable[[], None]
) -> None:
    """Serve until asked to stop, then drain."""
    stop = asyncio.Event()
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        loop = runner.get_loop()
        stopping.action = lambda: loop.is_closed() or loop.call_soon_threadsafe(stop.set)
        if not stopping.asked:
            runner.run(_serve(settings, listeners, stop, on_ready))


async def _serve(
    settings: Settings, listeners: list[socket.socket], stop: asyncio.Event, on_ready: Callable[[], None]
) -> None:
    # Imported late: the supervisor never serves, and prometheus-client reads its mode on import.
    from astragal.api.port import Port
    from astragal.server import Server

    async with Server(**dataclasses.asdict(settings)) as server:
        port = Port(server.asgi, server._gateway, listeners)
        server._duties.add_done_callback(lambda _: stop.set())  # They end early only if the node has failed.
        server._watchdog.start_interrupting()
        _calm_the_collector()
        on_ready()
        await stop.wait()
        port.close()
    await wait_until(lambda: not port.http_connections, _LAST_ANSWERS_TIME)


def _calm_the_collector() -> None:
    """A batch keeps thousands of objects alive for a moment, and by default each is scanned for cycles."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()
