"""The connection to SQLite or PostgreSQL. Transactions run in threads, and nobody waits long for one."""

import asyncio
import contextlib
import fcntl
import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import alembic.command
import alembic.config
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from astragal.config import SetupError
from astragal.redis.errors import Unavailable

log = logging.getLogger(__name__)

T = TypeVar("T")

_THREADS = 4
_TIMEOUT = 3.0
_WARNING_PAUSE = 60.0
_MIGRATION_LOCK = int.from_bytes(b"astragal")
# A link that has died in silence must give its thread back. The URL may set others.
_LIBPQ_OPTIONS = {"connect_timeout": "10", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
_alembic = threading.Lock()
"""Alembic keeps a migration's context in global variables."""


class Database:
    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        self._threads = ThreadPoolExecutor(_THREADS, "archive")
        self._overdue: list[Future[Any]] = []
        self._migrated = False
        self._warned_at = -math.inf

    async def run(self, work: Callable[[Connection], T]) -> T:
        """As one transaction. If it is Unavailable, it may still be committed later."""
        self._overdue = [call for call in self._overdue if not call.done()]
        if self._overdue:
            raise self._away("it is not answering")
        call = self._threads.submit(self._transact, work)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(call), _TIMEOUT)
        except TimeoutError:
            self._overdue.append(call)
            raise self._away("it is not answering") from None
        except Exception as error:
            raise self._away(" ".join(str(getattr(error, "orig", error)).split())) from None

    async def start(self) -> None:
        """If the database is away, it is migrated when it is first used."""
        with contextlib.suppress(Unavailable):
            await self.run(lambda connection: None)

    def close(self) -> None:
        self._threads.submit(self._engine.dispose)
        self._threads.shutdown(wait=False)

    def _transact(self, work: Callable[[Connection], T]) -> T:
        if not self._migrated:
            with _alembic:
                _migrate(self._engine)
            self._migrated = True
        with self._engine.begin() as connection:
            return work(connection)

    def _away(self, why: str) -> Unavailable:
        if time.monotonic() > self._warned_at + _WARNING_PAUSE:
            self._warned_at = time.monotonic()
            log.warning("the archive is unavailable, so finished rooms stay in Redis: %s", why)
        return Unavailable("the archive is unavailable")


def _engine(text: str) -> Engine:
    scheme, _, rest = text.partition(":")
    sqlite = scheme.lower() == "sqlite"
    try:
        url = make_url(f"{'sqlite' if sqlite else 'postgresql+psycopg'}:{rest}")
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise SetupError("the database URL cannot be read: in a password, write @ as %40 and / as %2F")
    return _sqlite(url) if sqlite else _postgres(url)


def _sqlite(url: URL) -> Engine:
    path = Path(url.database or "").expanduser().absolute()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.is_file():
            path.touch(0o600)  # It will hold hidden hands and private rooms.
    except OSError as error:
        raise SetupError(f"the archive cannot be kept in {path}: {error.strerror}") from None
    engine = create_engine(url.set(database=str(path)), hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A room leaves Redis once its copy is committed, and what is erased must not linger in free pages.
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    return engine


def _postgres(url: URL) -> Engine:
    url = url.set(query={**_LIBPQ_OPTIONS, **url.query})
    try:
        engine = create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=True,
            connect_args={"prepare_threshold": None},  # Which a pooler in transaction mode may not allow.
        )
    except ImportError:
        raise SetupError("PostgreSQL needs its driver: pip install '.[postgres]' in a clone") from None

    @event.listens_for(engine, "begin")
    def limit(connection: Connection) -> None:
        # A frozen node must not keep its locks.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10s'")

    return engine


def _migrate(engine: Engine) -> None:
    """One node at a time, and all or nothing."""
    with contextlib.ExitStack() as stack:
        if engine.name == "sqlite":
            # SQLite's own locks do not make two processes that both turn on WAL take turns.
            fcntl.flock(stack.enter_context(Path(f"{engine.url.database}-lock").open("w")), fcntl.LOCK_EX)
            # A room does not fill the usual pages of 4 kB well.
            first = ["PRAGMA page_size = 1024", "PRAGMA journal_mode = WAL", "BEGIN"]
        else:
            first = [f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"]
        connection = stack.enter_context(engine.begin())
        for statement in first:
            connection.exec_driver_sql(statement).close()
        config = alembic.config.Config(attributes={"connection": connection})
        config.set_main_option("script_location", f"{__package__}:migrations")
        alembic.command.upgrade(config, "head")
