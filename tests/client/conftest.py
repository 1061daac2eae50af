import contextlib

import pytest

from astragal_client import Client
from tests.support.relay import Relay
from tests.support.waiting import DEADLINE


@pytest.fixture
async def stack():
    async with contextlib.AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def sdk(stack):
    """Connects an SDK client to nodes or relays, and closes it after the test."""

    def open_client(*nodes, timeout=DEADLINE, **options):
        return stack.enter_async_context(Client([node.url for node in nodes], timeout=timeout, **options))

    return open_client


@pytest.fixture
async def relay(server, stack):
    return await stack.enter_async_context(Relay(server))
