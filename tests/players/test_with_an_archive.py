import asyncio
import json

import pytest
import redis

from astragal.services.players.my_rooms import PAGE
from astragal.services.players.scrubbing import NAME
from astragal.store.keys import Keys
from astragal.verify import verify
from tests.players.conftest import SECRET
from tests.players.test_erasure import chat, keys_with
from tests.players.test_my_rooms import lists, rows
from tests.support.client import start_ur
from tests.support.nodes import Node, fresh_prefix
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def nodes(redis_url, tmp_path_factory):
    flags = (
        "--database-url",
        f"sqlite:///{tmp_path_factory.mktemp('archive')}/rooms.db",
        "--archive-after",
        1,
    )
    with Node(*flags, redis_url=redis_url, prefix=fresh_prefix(), env={"ASTRAGAL_SECRET": SECRET}) as node:
        yield (node,)


@pytest.fixture
def stored(redis_url):
    with redis.from_url(redis_url) as client:
        yield client


@pytest.fixture
def are_archived(nodes, stored):
    keys = Keys(nodes[0].prefix)
    return lambda *rooms: not stored.exists(*(keys.of_room(room).log for room in rooms))


async def test_pages_have_no_gap_or_repeat_while_rooms_move(nodes, backend, sign_in, stored, are_archived):
    ann = await sign_in(nodes[0], "Ann")
    rooms = []
    for _ in range(PAGE + 5):
        rooms.append((await backend.create("ur", seats=[ann.player, "bob"], start=True))["id"])
    await asyncio.gather(*(backend.finish(room, [0]) for room in rooms))

    async def has_them_all():
        found = await rows(ann, "finished")
        return {row["id"] for row in found} == set(rooms) and found

    first = await eventually(has_them_all)
    assert [(row["at"], row["id"]) for row in first] == sorted(
        ((r["at"], r["id"]) for r in first), reverse=True
    )
    assert len(first) == len(rooms)

    async def have_moved():
        assert await rows(ann, "finished") == first
        return are_archived(*rooms)

    await eventually(have_moved)
    for room in rooms[::10]:  # These are then in both stores.
        await ann.join(room)
        await ann.ask("leave", room=room)
    await eventually(have_moved)
    for player in (ann.player, "bob"):  # Bob has never read his list.
        assert not stored.exists(Keys(nodes[0].prefix).of_player(player, "finished")[1])


async def test_erasure_reaches_the_archive_and_outlasts_a_return(nodes, backend, sign_in, are_archived):
    ann, bob = await sign_in(nodes[0], "Annabel"), await sign_in(nodes[0], "Bob")
    archived, recent, in_play = [await start_ur(ann, bob) for _ in range(3)]
    for room in (archived, recent, in_play):
        await ann.act(room, chat("I live in Uruk"))
    await ann.act(archived, "resign")
    await eventually(lambda: are_archived(archived))
    await ann.act(recent, "resign")
    await backend.erase(ann.player)
    assert await rows(ann, "finished") == []
    await ann.act(in_play, "resign")
    await eventually(lambda: bob.state[in_play]["room"]["seats"][0]["name"] == NAME)
    await eventually(lambda: are_archived(archived, recent, in_play))

    assert await rows(ann, "finished") == []
    listed = await lists(bob, in_play, recent, archived, status="finished")
    assert [row["seats"][0]["name"] for row in listed] == [NAME] * 3
    for room in (archived, recent, in_play):
        record = await backend.record(room)
        verify(record)
        shown = json.dumps([record, await bob.join(room, since=0)])
        assert "Annabel" not in shown and "Uruk" not in shown
    assert keys_with(nodes[0], "Annabel", "Uruk") == []
