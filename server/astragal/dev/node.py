"""The process that runs the author's code, as it was at one save."""

import asyncio
import contextlib
import inspect
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from astragal.config import SetupError
from astragal.dev.app import new_app
from astragal.dev.news import News
from astragal.dev.playground import Playground
from astragal.dev.project import Project
from astragal.game import _LATER_HOOKS, Game
from astragal.registry import load_game
from astragal.room.declarations import later_hooks, overrides
from astragal.server import Server
from astragal.signals import SIGNALS

log = logging.getLogger(__name__)


def run(
    project: Project, redis_url: str, listener: socket.socket, start_logs: Callable[[], None], trouble: str
) -> None:
    """With a `trouble`, or if the games do not load, it serves nothing but that news."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    start_logs()
    # A cached file is told from its source by size and whole seconds, so it may hide a quick edit.
    sys.dont_write_bytecode, os.environ["PYTHONDONTWRITEBYTECODE"] = True, "1"
    # The author's files come before an installed copy of them, and after the standard library.
    installed = next((n for n, path in enumerate(sys.path) if path.endswith("-packages")), len(sys.path))
    sys.path[installed:installed] = map(str, project.folders)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    asyncio.run(_serve(project, redis_url, listener, trouble))


async def _serve(project: Project, redis_url: str, listener: socket.socket, trouble: str) -> None:
    news = News()
    logging.getLogger("astragal").addHandler(news)
    async with contextlib.AsyncExitStack() as stack:
        try:
            if trouble:
                raise SetupError(trouble)
            app = await _start(project, redis_url, news, stack)
        except (SetupError, SystemExit) as error:
            news.report_broken(error)
            app = new_app(news)
        await _listen(app, listener)


async def _start(project: Project, redis_url: str, news: News, stack: contextlib.AsyncExitStack) -> ASGIApp:
    folder_of = project.games()
    folders = {load_game(spec): folder for spec, folder in folder_of.items()}
    names = [game.name for game in folders]
    may_open_others = any("on_result" in later_hooks(game) for game in folders)
    server = Server(
        games=[spec for spec in folder_of if ":" in spec],
        only_games=() if may_open_others else names,
        redis_url=redis_url,
        rate_limit=0,
    )
    await stack.enter_async_context(server)
    server._watchdog.start_interrupting()
    for game in folders:
        _warn_of_missed_hooks(game)
    print(f"Loaded {', '.join(names)}", flush=True)
    return new_app(news, server.asgi, Playground(folders))


def _warn_of_missed_hooks(game: type[Game]) -> None:
    """A node says nothing, since an older game may mean something else by these names."""
    for name in set(_LATER_HOOKS) - set(later_hooks(game)):
        if overrides(game, name) and inspect.isroutine(getattr(game, name)):
            hook = inspect.getattr_static(Game, name)
            parameters = ", ".join(inspect.signature(getattr(hook, "__func__", hook)).parameters)
            wanted = f"{'@classmethod ' * isinstance(hook, classmethod)}def {name}({parameters})"
            log.warning("%s.%s() is never called: it must be `%s`", game.__name__, name, wanted)


async def _listen(app: ASGIApp, listener: socket.socket) -> None:
    """Until a signal to stop."""
    config = uvicorn.Config(
        app,
        ws="websockets-sansio",
        lifespan="off",
        workers=1,
        log_config=None,
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    for number in SIGNALS:  # uvicorn raises its signal again at the end, and the node has yet to drain.
        signal.signal(number, server.handle_exit)
    await server.serve([listener])


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
