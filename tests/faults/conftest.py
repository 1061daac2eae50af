import pytest

from tests.support.proxy import Proxy
from tests.support.redis_servers import RedisServer
from tests.support.tools import need


@pytest.fixture(params=["redis-server", pytest.param("valkey-server", marks=pytest.mark.slow)])
def binary(request):
    """Runs the test on Redis and on Valkey."""
    return need(request.param)


@pytest.fixture
def store(run):
    """A Redis of the test's own."""
    return run(RedisServer())


@pytest.fixture
def link(run, store):
    """A breakable way to `store`."""
    return run(Proxy(store))
