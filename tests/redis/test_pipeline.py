"""The shortcut past redis-py's streams gives what they give."""

import asyncio

import pytest
from redis.exceptions import AuthenticationError

from astragal.redis import link, url
from astragal.redis.pipeline import Pipeline
from astragal.redis.stopwatch import Stopwatch
from tests.support.proxy import Proxy
from tests.support.redis_servers import RedisServer
from tests.support.waiting import DEADLINE, eventually

LARGE = bytes(range(256)) * 20_000
EVERY_KIND_OF_REPLY = [
    ("PING",),
    ("GET", "nothing"),
    ("EXISTS", "nothing"),
    ("ECHO", ""),
    ("ECHO", LARGE),
    ("KEYS", "nothing"),
    ("EVAL", "return {1, {'two', false}, {}}", 0),
    ("EVALSHA", "0" * 40, 0),
    ("EVAL", "return redis.error_reply('MOVED 1 127.0.0.1:2')", 0),
    ("NONSENSE",),
]


@pytest.fixture
def store(run):
    return run(RedisServer(password="sesame"))


@pytest.fixture
def proxy(run, store):
    return run(Proxy(store))


def connect(proxy):
    target = url.parse(proxy.url)
    return target.connection(target.addresses[0])


@pytest.fixture
async def pipeline(proxy):
    """One that is past its first call."""
    stopwatch = Stopwatch()
    pipeline = Pipeline(connect(proxy), stopwatch)
    await pipeline.call([("PING",)], DEADLINE)
    assert pipeline.is_connected
    yield pipeline
    await pipeline.close()
    stopwatch.stop()
    assert not stopwatch.alarms


def comparable(replies):
    return [
        (type(each), str(each), each.status_code) if isinstance(each, Exception) else each for each in replies
    ]


async def test_every_kind_of_reply_is_as_redis_py_gives_it(proxy, pipeline):
    plain = connect(proxy)
    expected = await link.call(plain, EVERY_KIND_OF_REPLY, asyncio.timeout(DEADLINE))
    await plain.disconnect()
    assert expected[:5] == [b"PONG", None, 0, b"", LARGE]
    assert comparable(await pipeline.call(EVERY_KIND_OF_REPLY, DEADLINE)) == comparable(expected)


async def test_an_error_of_the_connection_is_raised_as_redis_py_raises_it(proxy, pipeline):
    logged_out = [("RESET",), ("PING",)]
    with pytest.raises(AuthenticationError):
        await link.call(connect(proxy), logged_out, asyncio.timeout(DEADLINE))
    with pytest.raises(AuthenticationError):
        await pipeline.call(logged_out, DEADLINE)
    assert await pipeline.call([("PING",)], DEADLINE) == [b"PONG"]


@pytest.mark.parametrize("ending", ["timeout", "cancel", "cut"])
async def test_a_reply_that_was_given_up_is_not_the_next_calls(proxy, pipeline, ending):
    trap = proxy.trap("first", reply=True)
    call = asyncio.create_task(pipeline.call([("ECHO", "first")], 0.2 if ending == "timeout" else DEADLINE))
    await eventually(lambda: trap.sprung)
    if ending == "cancel":
        call.cancel()
    elif ending == "cut":
        trap.cut()
    with pytest.raises(
        {"timeout": TimeoutError, "cancel": asyncio.CancelledError, "cut": link.LINK_ERRORS}[ending]
    ):
        await call
    trap.release()
    for word in (b"second", b"third"):
        assert await pipeline.call([("ECHO", word)], DEADLINE) == [word]


async def test_a_connection_that_redis_closed_while_it_was_idle_is_opened_again(store, pipeline):
    assert store.call("CLIENT", "KILL", "TYPE", "normal")
    await eventually(pipeline._socket.transport.is_closing)
    assert await pipeline.call([("PING",)], DEADLINE) == [b"PONG"]
