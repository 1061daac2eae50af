import secrets

import pytest

from astragal.api.tokens import issue
from astragal.config import Settings
from astragal.node.node import open_node
from astragal.services.players import Players
from astragal_client import AsyncBackend
from tests.stored.capture import LIARS_DICE
from tests.support.nodes import Node, fresh_prefix

SECRET = "secret" * 6


@pytest.fixture(scope="package")
def nodes(redis_url):
    """Two nodes of one deployment."""
    env = {"ASTRAGAL_SECRET": SECRET, "ASTRAGAL_GAME": LIARS_DICE}
    settings = {"redis_url": redis_url, "prefix": fresh_prefix(), "env": env}
    with Node(**settings) as first, Node(**settings) as second:
        yield first, second


@pytest.fixture
def backend_of():
    return lambda node: AsyncBackend(node.http, token=issue(SECRET, "backend", manage=True))


@pytest.fixture
async def backend(nodes, backend_of):
    async with backend_of(nodes[0]) as backend:
        yield backend


@pytest.fixture
async def own_node(nodes):
    """One more on the nodes' Redis, in this process and with no duties."""
    async with open_node(Settings(redis_url=nodes[0].redis_url, prefix=nodes[0].prefix), {}) as node:
        await node.context.heartbeat.listen_only()
        yield node


@pytest.fixture
def players(own_node):
    return Players(own_node)


@pytest.fixture
def sign_in(connect):
    """Connects a new account, whose id is awkward in a URL and in a Redis key."""

    async def sign_in(node, name):
        return await connect(node, token=issue(SECRET, f"{{a}}/é %2F|{secrets.token_hex(4)}", name))

    return sign_in
