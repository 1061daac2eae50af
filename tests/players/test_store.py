import pytest
import redis

from astragal.config import Settings
from astragal.store.keys import NODES
from astragal.store.players import FIRST, Listed, Restriction
from astragal.store.store import open_store
from tests.faults.test_redis_urls import add_documented_user
from tests.support.redis_servers import Cluster


@pytest.fixture
async def store(redis_url, prefix):
    async with open_store(Settings(redis_url=redis_url, prefix=prefix)) as store:
        yield store


async def test_notes_that_come_late_change_nothing(store):
    async def after(player, *notes):
        for place, at in notes:
            await store.players.place(player, "room", place, at, "")
        return [await store.players.rooms(player, which, FIRST, 9) for which in ("unfinished", "finished")]

    assert await after("a", ("seated", 3), ("left", 2), ("seated", 1)) == [[(3000, "room")], []]
    assert await after("b", ("finished", 2), ("seated", 1), ("still_seated", 2)) == [[], [(2000, "room")]]
    assert await after("c", ("seated", 3), ("gone", 2)) == [[(3000, "room")], []]


async def test_a_page_goes_on_among_rooms_that_finished_together(store):
    for room in "abcde":
        await store.players.place("ann", room, "finished", 1 if room == "e" else 2, "")
    page = await store.players.rooms("ann", "finished", Listed(2000, "c"), 9)
    assert page == [(2000, "b"), (2000, "a"), (1000, "e")]


async def test_news_is_heard_after_a_failover_has_lost_its_end(store, redis_url):
    key = store.keys.of(NODES, "news")
    with redis.from_url(redis_url) as client:
        client.xadd(key, {"n": "from a clock that was ahead"}, f"{2**50}-0")
        assert len(await store.news.unread()) == 1
        client.delete(key)
    await store.news.tell(b"ban")
    assert [item for _ in range(3) for item in await store.news.unread()] == [b"ban"]


async def test_it_all_works_on_a_cluster_as_the_documented_user(run):
    url, *_ = map(add_documented_user, run(Cluster()).servers)
    async with open_store(Settings(redis_url=url)) as store:
        players = store.players
        await players.restrict("{ann}", "ban", Restriction("spam", 600))
        reason, seconds = await players.greet("{ann}", "Ann", False)
        assert reason == "spam" and 500 < seconds <= 600
        await players.lift("{ann}", "ban")
        assert await players.greet("{ann}", "Ann", False) is None
        assert await players.name("{ann}") == "Ann"
        for place in ("seated", "finished", "left"):
            assert not await players.place("{ann}", place, place, 1, "Ann")
        await players.erase("{ann}", 2)
        assert len(await players.rooms("{ann}", "erasing", FIRST, 9)) == 3
        assert await players.place("{ann}", "seated", "finished", 3, "Ann")
        assert await players.name("{ann}") is None
        await store.news.tell(b"ban")
        assert await store.news.unread() == [b"ban"]
