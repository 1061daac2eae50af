"""A node's life: start, serve, drain."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from functools import cached_property
from typing import Any, Self, TypeVar

from starlette.types import ASGIApp

from astragal.api.app import new_app
from astragal.api.gateway import Gateway
from astragal.api.load import report_load
from astragal.api.local import local_backend
from astragal.api.tokens import SHORTEST_SOUND_SECRET
from astragal.config import SetupError
from astragal.game import Game
from astragal.node.bots import BotPool
from astragal.node.node import Node, open_node
from astragal.node.reviews import Reviews
from astragal.node.watchdog import Watchdog
from astragal.redis.discovery import warn_of_risks
from astragal.refusal import Refused
from astragal.registry import REVIEWERS, game_loaders, load_games, only
from astragal.services.archive import open_archive
from astragal.services.handlers import Handlers, check_types
from astragal.services.services import Services
from astragal.setting_checks import checked_settings
from astragal.tasks import wait_until
from astragal_client import AsyncBackend

log = logging.getLogger(__name__)

_RESTARTING = 1012
# Together these stay well inside the 10 s that a node has to stop.
_FINISH_TIME, _RETIRE_TIME, _GOODBYE_TIME = 4.0, 1.0, 1.5

_Function = TypeVar("_Function", bound=Callable[[dict[str, Any]], object])


class Server:
    """One node, which runs inside `async with server`. Mount `server.asgi` in any ASGI application.

    `games` are served beside the built-in ones, and `settings` are those of `astragal serve`.
    """

    def __init__(self, *, games: Iterable[type[Game] | str] = (), redis_url: str, **settings: Any) -> None:
        if isinstance(games, str | type):
            raise SetupError(f"games: give a list, such as [{games!r}]")
        given = list(games)
        self._settings = checked_settings({"redis_url": redis_url, **settings})
        self._games = only(load_games(given, self._settings.gear), self._settings.only_games)
        self._loaders = game_loaders(given, self._settings.gear)
        self._watchdog = Watchdog(self._settings.game_timeout)
        self._app = new_app(self._settings)
        self._handlers = Handlers()
        self._life: contextlib.AbstractAsyncContextManager[None] | None = None

    @property
    def asgi(self) -> ASGIApp:
        """The page, the HTTP routes and the websocket. While the server is not running, it answers 503."""
        return self._app

    def on(self, *types: str) -> Callable[[_Function], _Function]:
        """Have a function called with each event of these types, at least once, on one of the nodes.

        It is async, or else runs in a thread. If it raises, it is called again later.
        """
        check_types(types)

        def add(function: _Function) -> _Function:
            if self._life is not None:
                raise RuntimeError("on() must come before `async with server`")
            self._handlers.add(types, function)
            return function

        return add

    @cached_property
    def rooms(self) -> AsyncBackend:
        """The backend's routes as methods: `await server.rooms.create("ur", seats=["ann", "bob"])`."""
        return local_backend(self._app)

    async def __aenter__(self) -> Self:
        if self._life is not None:
            raise RuntimeError("this server is already running")
        self._life = self._run()
        try:
            await self._life.__aenter__()
        except BaseException:
            self._life = None
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        assert self._life is not None
        try:
            await self._life.__aexit__(None, None, None)
        finally:
            self._life = None

    @contextlib.asynccontextmanager
    async def _run(self) -> AsyncIterator[None]:
        async with open_node(self._settings, self._games) as node, open_archive(node):
            bots = BotPool(self._games, self._loaders, self._settings.bot_processes)
            self._gateway = gateway = new_gateway(node, bots, self._handlers)
            await _first_contact(node)
            self._duties = asyncio.create_task(_do_duties(gateway, bots))
            self._app.state.gateway = gateway
            try:
                with self._watchdog.watching():
                    yield
            finally:
                self._duties.cancel()
                try:
                    await _drain(gateway)
                finally:
                    self._app.state.gateway = None
                    bots.close()
                    gateway.metrics.collect()
                await asyncio.wait([self._duties])
            if not self._duties.cancelled():
                self._duties.result()


def new_gateway(node: Node, bots: BotPool, handlers: Handlers) -> Gateway:
    return Gateway(node, Services(node, handlers), Reviews(node, bots, REVIEWERS))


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
    await context.store.check_commands(context.settings.wait_replicas)
    await node.relay.register()
    await warn_of_risks(context.store.topology)
    if any(len(secret.encode()) < SHORTEST_SOUND_SECRET for secret in context.settings.secrets):
        log.warning(
            "a secret is under %d bytes, so it could be guessed from any token", SHORTEST_SOUND_SECRET
        )


async def _do_duties(gateway: Gateway, bots: BotPool) -> None:
    """Until cancelled. A node without its timers or its lease must not go on looking healthy."""
    try:
        async with asyncio.TaskGroup() as duties:
            duties.create_task(gateway.node.run(bots))
            duties.create_task(gateway.run())
            duties.create_task(report_load(gateway))
            duties.create_task(gateway.services.run())
            if gateway.tokens.issuer:
                duties.create_task(gateway.tokens.issuer.run())
    except Exception:
        log.exception("this node has failed, and serves no more")
        await _drain(gateway)
        raise


async def _drain(gateway: Gateway) -> None:
    gateway.draining = True
    await wait_until(lambda: not gateway.busy(), _FINISH_TIME)
    for socket in list(gateway.sockets):
        socket.close(_RESTARTING, "this node is restarting")
    with contextlib.suppress(Refused, TimeoutError):
        await asyncio.wait_for(gateway.node.context.store.nodes.retire(), _RETIRE_TIME)
    await wait_until(lambda: not gateway.sockets, _GOODBYE_TIME)
    for socket in list(gateway.sockets):
        socket.abort()
