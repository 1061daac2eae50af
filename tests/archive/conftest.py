import contextlib

import pytest

from astragal.config import Settings
from astragal.node.node import open_node
from astragal.registry import load_games
from astragal.services.archive import open_archive
from tests.support.postgres import PostgresServer


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/new folder/archive.db"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, sqlite_url):
    return sqlite_url if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
async def idle_node(redis_url, prefix):
    """Opens a node in this process. It does nothing by itself, so a test can order its steps."""
    async with contextlib.AsyncExitStack() as stack:

        async def opened(database_url, **settings):
            settings = {"redis_url": redis_url, "prefix": prefix, "database_url": database_url, **settings}
            node = await stack.enter_async_context(open_node(Settings(**settings), load_games()))
            await stack.enter_async_context(open_archive(node))
            await node.context.heartbeat.listen_only()
            return node

        yield opened
