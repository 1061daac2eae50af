import pytest

from tests.support.backend import managed_node
from tests.support.nodes import fresh_prefix


@pytest.fixture(scope="session")
def managed(redis_url):
    """A shared node that has a secret, and the game `quest`."""
    with managed_node(redis_url, fresh_prefix()) as node:
        yield node
