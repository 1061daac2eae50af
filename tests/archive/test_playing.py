"""The archive as players and operators meet it, on real nodes."""

import asyncio
import json
import subprocess
import sys

import pytest
import redis

from astragal.api.tokens import issue
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.nodes import refusal, run_astragal
from tests.support.play import assert_told_only, history, persist, resume
from tests.support.postgres import PASSWORD, PostgresServer
from tests.support.redis_servers import RedisServer
from tests.support.tools import need_release
from tests.support.waiting import eventually

SECRET = "0123456789abcdef" * 4
BACKEND = issue(SECRET, "backend", manage=True)


def archiving(url, after=0.2):
    return ("--database-url", url, "--archive-after", after, "--secret", SECRET)


def call(node, command, name, *arguments):
    with redis.Redis.from_url(node.redis_url, decode_responses=True) as client:
        room = name.partition(":")[2]
        return client.execute_command(command, f"{node.prefix}:{{{room[:2]}}}:{name}", *arguments)


def is_archived(node, room):
    return call(node, "HGET", f"room:{room}", "tomb") == "archived"


async def archived(node, room):
    await eventually(lambda: is_archived(node, room), what="the room to be archived")


async def finish(ann, bob, **fields):
    room = await ann.create("ur", **fields)
    await ann.wait_seq(room, (await bob.join(room))["seq"])
    await play_move(room, ann, bob)
    await ann.wait_seq(room, (await bob.ask("act", room=room, action={"type": "resign"}))["seq"])
    return room


async def chat(client, room, text):
    return await client.ask("act", room=room, action={"type": "chat", "text": text})


async def test_nobody_can_tell_that_a_room_is_archived(start_node, connect, redis_url, database_url):
    one, two = await asyncio.gather(
        *(
            asyncio.to_thread(start_node, *archiving(database_url.replace("postgresql:", "postgres:")))
            for _ in "12"
        )
    )
    ann, bob = await connect(one, "Ann"), await connect(two, "Bob")
    room = await finish(ann, bob, key="first")
    await archived(one, room)

    # Reading leaves it there.
    stored = await history(two, room)
    assert list(stored) == [1, 2, 3, 4]
    for query in ("", "?seq=3&seat=0"):
        assert (await get(f"{one.http}/api/rooms/{room}{query}", token=BACKEND)).status == 200
    listed, cursor = [], ""
    while cursor is not None:  # Other tests' keys in this Redis can make empty pages.
        query = cursor and f"?cursor={cursor}"
        page = (await get(f"{one.http}/api/admin/rooms{query}", token=BACKEND)).json()
        listed, cursor = listed + page["rooms"], page["cursor"]
    assert [(each["id"], each["status"]) for each in listed] == [(room, "finished")]
    assert is_archived(one, room)
    assert call(one, "EXISTS", f"log:{room}") == 0
    assert call(one, "TTL", f"room:{room}") > 0

    await chat(ann, room, "good game")
    await bob.wait_event(room, "chat", text="good game")
    await archived(one, room)
    await ann.until(lambda: ann.received("presence")[-1]["online"] == [True, True])
    await bob.drop()
    await ann.until(lambda: ann.received("presence")[-1]["online"] == [True, False])
    assert is_archived(one, room)

    await chat(ann, room, "again?")
    await archived(one, room)
    back = await connect(two, token=bob.token)
    joined = await resume(back, room, bob)
    assert not joined.get("reset")
    assert [update["events"][0]["text"] for update in joined["updates"]] == ["again?"]

    await archived(one, room)
    call(one, "DEL", f"room:{room}")  # As when the tombstone expires.
    repeated = await ann.ask("create", game="ur", options={}, key="first")
    assert (repeated["room"], repeated["seq"]) == (room, 6)

    for client in (ann, back):
        await archived(one, room)
        rematch = (await client.ask("act", room=room, action={"type": "rematch"}))["state"]["room"]["next"]
    await ann.join(rematch)
    assert (await back.join(rematch))["state"]["room"]["status"] == "playing"
    await ann.wait_seq(room, back.seq[room])
    assert_told_only(await history(one, room), ann, room)
    assert ann.received("gone") == back.received("gone") == []
    assert "archive" not in one.log() + two.log()


async def test_deletion_and_expiry_end_the_archived_copy(start_node, connect, sqlite_url):
    node = start_node(*archiving(sqlite_url), "--finished-ttl", "forever")
    ann, bob = await connect(node), await connect(node)
    room = await finish(ann, bob, key="doomed")
    await archived(node, room)
    where = ("--redis-url", node.redis_url, "--prefix", node.prefix)
    assert "--database-url" in refusal("rooms", "delete", room, *where)
    where += ("--database-url", sqlite_url)
    assert json.loads(run_astragal("rooms", "show", room, *where).stdout)["seq"] == 4
    assert run_astragal("rooms", "delete", room, *where).returncode == 0
    await ann.wait_frame("gone", room=room)
    call(node, "DEL", f"room:{room}")
    assert (await get(f"{node.http}/api/rooms/{room}/record")).status == 404
    assert (await ann.request("create", game="ur", options={}, key="doomed"))["code"] == "no_room"

    node.terminate()
    node = start_node(*archiving(sqlite_url), "--finished-ttl", 2)
    ann, bob = await connect(node), await connect(node)
    expired = []

    async def archived_in_time():
        """On a slow machine a room may expire first."""
        expired.append(room := await finish(ann, bob))
        await eventually(lambda: is_archived(node, room) or ann.received("gone", room))
        return is_archived(node, room) and room

    brief = await eventually(archived_in_time)
    await ann.wait_frame("gone", room=brief)
    assert (await bob.request("join", room=brief))["code"] == "no_room"

    async def endings():
        events = (await get(f"{node.http}/api/events", token=BACKEND)).json()["events"]
        found = [(e["type"], e["room"], e["game"]) for e in events if e["type"] in ("deleted", "expired")]
        return len(found) > len(expired) and sorted(found)

    assert await eventually(endings) == [
        ("deleted", room, "ur"),
        *(("expired", each, "ur") for each in sorted(expired)),
    ]


async def test_play_goes_on_while_the_database_is_away(run, start_node, connect):
    postgres = run(PostgresServer())
    url = postgres.new_database()
    postgres.kill()
    node = start_node(*archiving(url), "--log-level", "debug")
    ann, bob = await connect(node), await connect(node)
    room = await finish(ann, bob, key="early")
    assert "the archive is unavailable" in node.log()
    assert call(node, "XLEN", f"log:{room}") == 4

    postgres.start()
    await archived(node, room)
    postgres.kill()
    assert (await ann.act(room, {"type": "chat", "text": "hello?"}))["code"] == "unavailable"
    assert (await (await connect(node)).request("join", room=room))["code"] == "unavailable"
    assert (await ann.request("create", game="ur", options={}, key="early"))["code"] == "unavailable"
    assert (await get(f"{node.http}/api/rooms/{room}/record")).status == 503
    await play_move(await start_ur(ann, bob), ann, bob)

    postgres.start()
    await persist(ann, "act", room=room, action={"type": "chat", "text": "hello!"})
    await bob.wait_event(room, "chat", text="hello!")
    assert ann.received("gone") == []
    assert PASSWORD not in node.log()


async def test_rooms_of_an_older_release_wait_for_its_last_node(
    run, start_node, connect, sqlite_url, tmp_path
):
    store = run(RedisServer())
    old = start_node("--secret", SECRET, redis_url=store.url, env=need_release("de95d4d", tmp_path))
    earlier = await finish(await connect(old), await connect(old))
    node = start_node(*archiving(sqlite_url), "--workers", 2, redis_url=store.url)
    later = await finish(await connect(node), await connect(node))
    record = await history(node, earlier)

    def put_off():
        due = store.call("ZSCORE", f"{node.prefix}:{{{later[:2]}}}:expiries", later)
        return due and due > (store.call("TIME")[0] + 5) * 1000

    await eventually(put_off)
    assert not is_archived(node, earlier) and not is_archived(node, later)
    old.terminate()
    for room in (earlier, later):
        await archived(node, room)
    assert await history(node, earlier) == record
    assert (await (await connect(node)).join(earlier))["state"]["room"]["status"] == "finished"
    assert "archive" not in node.log()


@pytest.mark.parametrize(
    ("url", "why"),
    [
        ("mysql://me:hunter22@127.0.0.1/db", "--database-url: must be sqlite:///PATH or postgresql://"),
        ("sqlite:///:memory:", "--database-url: must be sqlite:///PATH"),
        ("postgresql://me:hunter22@x@127.0.0.1/db", "write @ as %40"),
        ("sqlite:////dev/null/archive.db", "the archive cannot be kept in /dev/null/archive.db"),
    ],
)
def test_a_bad_url_is_refused(redis_url, url, why):
    message = refusal("rooms", "list", "--redis-url", redis_url, "--database-url", url)
    assert why in message
    assert "hunter22" not in message


def test_only_a_node_with_an_archive_imports_sqlalchemy():
    subprocess.run(
        [sys.executable, "-c", "import sys, astragal.server; exit('sqlalchemy' in sys.modules)"], check=True
    )
