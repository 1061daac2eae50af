"""Fixtures on real processes. Their parts are in tests/support/."""

import contextlib

import pytest

from tests.support.client import Client
from tests.support.nodes import Node, fresh_prefix
from tests.support.proxy import Proxy
from tests.support.redis_servers import RedisServer

SHARED = object()


@pytest.fixture(scope="session")
def shared_redis():
    with RedisServer() as redis:
        yield redis


@pytest.fixture(scope="session")
def redis_url(shared_redis):
    return shared_redis.url


@pytest.fixture(scope="session")
def server(redis_url):
    """A node that many tests share. Leave it running."""
    with Node(redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


@pytest.fixture
def prefix():
    """The key prefix of this test's nodes."""
    return fresh_prefix()


@pytest.fixture
def run():
    """`run(RedisServer())` starts a process or a group of them, and stops it after the test."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def link(run, shared_redis):
    """A breakable way to the shared Redis."""
    return run(Proxy(shared_redis))


@pytest.fixture
def start_node(request, run, prefix):
    """Starts a `Node` on the shared Redis, on another `redis_url`, or with None on a private one."""
    nodes = []

    def start(*flags, redis_url=SHARED, prefix=prefix, **options):
        if redis_url is SHARED:
            redis_url = request.getfixturevalue("redis_url")
        nodes.append(run(Node(*flags, redis_url=redis_url, prefix=prefix, **options)))
        return nodes[-1]

    yield start
    for node in nodes:
        print(f"--- node on port {node.port}\n{node.log()[-8000:]}")  # pytest shows it if the test failed


@pytest.fixture
async def connect():
    """Opens a `Client` to a node or a URL, and says hello unless `hello=False`."""
    clients = []

    async def open_client(node, name=None, token=None, hello=True, **options):
        client = await Client.open(getattr(node, "url", node), **options)
        clients.append(client)
        if hello:
            await client.hello(name, token)
        return client

    yield open_client
    for client in clients:
        await client.drop()
