"""One process that serves."""

import asyncio
import functools
import socket
from collections.abc import Callable

from astragal.cli.stopping import Stopping
from astragal.config import Settings


def run_node(
    settings: Settings, listeners: list[socket.socket], stopping: Stopping, on_ready: Callable[[], None]
) -> None:
    """Serve until asked to stop, then drain."""
    # Imported late: the supervisor never serves, and prometheus-client reads its mode on import.
    from astragal.net.server import serve
    from astragal.registry import load_games

    games = functools.partial(load_games, settings.games, settings.gear)
    stop = asyncio.Event()
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        loop = runner.get_loop()
        stopping.action = lambda: loop.is_closed() or loop.call_soon_threadsafe(stop.set)
        if not stopping.asked:
            runner.run(serve(settings, listeners, games, stop, on_ready))


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()
