"""A node that dies or freezes before each of its calls to Redis or the database, while another goes on."""

import asyncio
import contextlib
import itertools
import sqlite3
import subprocess
import sys
import threading

import orjson
import pytest
import redis
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from msgspec.structs import replace

from astragal.config import FOREVER
from astragal.game import Seat
from astragal.node import listing, reading
from astragal.node.rewriting import rewrite
from astragal.redis.errors import Damaged, Unavailable
from astragal.refusal import Refused
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.services.archive import database, tables
from astragal.services.players import Players
from tests.support.archive import Member, resigned_game
from tests.support.postgres import postgres_program
from tests.support.processes import free_port
from tests.support.redis_servers import RedisServer
from tests.support.waiting import DEADLINE, eventually


class Brake:
    """Holds one task of a node before its `step`th call."""

    def __init__(self, node):
        self.task = None
        for owner in (node.context.archive, node.context.store.rooms, node.context.store.whole):
            owner._run = self._braked(owner._run)

    async def hold(self, work, step):
        """False if the work ends before that step."""
        self.left, self.held, self.released = step, asyncio.Event(), asyncio.Event()
        self.task = asyncio.create_task(work)
        self.task.add_done_callback(lambda _, held=self.held: held.set())
        await self.held.wait()
        return not self.task.done()

    async def release(self):
        self.released.set()
        await self.task

    def _braked(self, run):
        async def braked(*arguments, **options):
            if asyncio.current_task() is self.task:
                self.left -= 1
                if self.left == 0:
                    self.held.set()
                    await self.released.wait()
            return await run(*arguments, **options)

        return braked


async def chat(node, keys):
    await node.rooms.act(keys.id, Act("ann", {"type": "chat", "text": "late"}))


async def erase(node, keys):
    def edit(room):
        return (
            replace(room, cold=room.cold.replace(b'"name":"bob"', b'"name":"?"'))
            if b'"name":"bob"' in room.cold
            else None
        )

    await rewrite(node.context, keys.id, edit)


async def delete(node, keys):
    await node.rooms.delete(keys.id)


@pytest.mark.parametrize("late_work", ["take", "restore"])
async def test_a_late_node_undoes_nothing(idle_node, database_url, late_work):
    late, other = await idle_node(database_url), await idle_node(database_url)
    brake, context = Brake(late), other.context
    for meanwhile in (chat, erase, delete):
        for step in itertools.count(1):
            keys = await resigned_game(other)
            before = await context.store.whole.read(keys)
            if late_work == "restore":
                await context.archive.take(keys)
            held = await brake.hold(getattr(late.context.archive, late_work)(keys), step)

            # Were it to die here.
            assert (await reading.peek(context, keys)).version == before.version
            assert await reading.history(context, keys, 1, 3) == before.history

            await meanwhile(other, keys)
            await context.archive.take(keys)
            wanted = await context.archive.read(keys)
            await brake.release()
            assert await context.store.whole.read(keys) in (None, wanted)
            assert await context.archive.read(keys) == wanted
            if meanwhile is delete:
                assert wanted is None
            else:
                assert wanted.version != before.version
                assert (b"late" in wanted.history[-1].update) == (meanwhile is chat)
                assert (b'"name":"bob"' in wanted.cold) == (meanwhile is chat)
            if not held:
                break
        assert step > 4


@pytest.mark.parametrize("reader", ["resume", "whole"])
async def test_a_room_that_is_archived_while_it_is_read_is_not_taken_for_damaged(
    idle_node, sqlite_url, reader
):
    node, other = await idle_node(sqlite_url), await idle_node(sqlite_url)
    keys, rooms = await resigned_game(other), node.context.store.rooms
    room, run, one_at_a_time = await other.context.store.whole.read(keys), rooms._run, asyncio.Lock()
    absences = 3 if reader == "resume" else 1

    async def run_while_it_is_away(operation, *arguments, **options):
        nonlocal absences
        async with one_at_a_time:
            if operation != "history" or not absences:
                return await run(operation, *arguments, **options)
            absences -= 1
            await other.context.archive.take(keys)
            reply = await run(operation, *arguments, **options)
            await other.context.archive.restore(keys)
            return reply

    rooms._run = run_while_it_is_away
    if reader == "whole":
        assert await node.context.store.whole.read(keys) == room
    else:
        joined = await node.rooms.join(
            keys.id, Member("ann"), since=1, version=room.history[0].version.decode()
        )
        assert [update.seq for update in joined.missed.updates] == [2, 3]
    assert not absences


async def test_a_resume_ends_at_a_history_that_was_lost_after_its_return(idle_node, sqlite_url, redis_url):
    node = await idle_node(sqlite_url)
    keys = await resigned_game(node)
    await node.context.archive.copy(keys)
    with redis.Redis.from_url(redis_url) as store:
        store.delete(keys.log)
    with pytest.raises(Refused, match="damaged"):
        await asyncio.wait_for(node.rooms.join(keys.id, Member("ann"), since=1), DEADLINE)


async def test_erasure_ends_at_a_room_that_was_damaged_after_its_return(idle_node, sqlite_url, redis_url):
    node = await idle_node(sqlite_url)
    keys = await resigned_game(node)
    await node.context.archive.copy(keys)
    with redis.Redis.from_url(redis_url) as store:
        store.hdel(keys.room, "state")
    with pytest.raises(Damaged):
        await asyncio.wait_for(erase(node, keys), DEADLINE)


async def test_a_players_rooms_come_in_pages(idle_node, database_url):
    node = await idle_node(database_url)
    archive, ann, games = node.context.archive, "ann'; --\N{SNOWMAN}", []
    for dark in ("bob", "cy", "bob", "cy", "bob"):
        await archive.take(keys := await resigned_game(node, ann, dark))
        games.append(keys.id)
    await node.rooms.delete(games.pop(1))

    found, before = [], None
    while page := await archive.rooms_of(ann, before, 3):
        found += [(at, room.id) for at, room in page]
        before = found[-1]
    assert found == sorted(found, reverse=True)
    assert sorted(room_id for _, room_id in found) == sorted(games)
    assert [room.id for _, room in await archive.rooms_of("cy", None, 3)] == [games[2]]


async def test_a_damaged_row_hides_no_other_room(idle_node, sqlite_url):
    node = await idle_node(sqlite_url)
    context, players = node.context, Players(node)
    whole, damaged = rooms = [await resigned_game(node) for _ in range(2)]
    for keys in rooms:
        await context.archive.take(keys)
    cut = tables.rooms.update().where(tables.rooms.c.id == damaged.id).values(head=b"\1cut")
    await context.archive._run(lambda db: db.execute(cut).close())

    await players.erasure.erase("ann")
    (row,) = (await players.rooms.page("bob", "finished", None))["rooms"]
    assert (row["id"], row["seats"][0]["name"]) == (whole.id, "Erased player")
    listed = (await listing.page(context, None, None, "archive-"))["rooms"]
    assert {room["id"]: room["status"] for room in listed} == {whole.id: "finished", damaged.id: "unreadable"}


async def test_only_a_players_key_needs_the_database_to_open_a_room(idle_node):
    node = await idle_node(f"postgresql://127.0.0.1:{free_port()}/away", finished_ttl=FOREVER)
    spec = {"definition": node.context.definition("ur"), "options": {}, "host": Seat("ann", "Ann")}
    await node.rooms.create(RoomSpec(**spec, by_backend=True), "a day old at most")
    with pytest.raises(Unavailable):
        await node.rooms.create(RoomSpec(**spec), "of any age")


async def test_a_history_of_several_pages(idle_node, sqlite_url):
    node = await idle_node(sqlite_url, max_chat=100_000)
    context, keys = node.context, await resigned_game(node)
    for _ in range(6):
        await node.rooms.act(keys.id, Act("ann", {"type": "chat", "text": "so long " * 12_000}))
    room, page = await context.store.whole.read(keys), await reading.history(context, keys, 1, 9)
    assert len(page) < len(room.history) == 9
    await context.archive.take(keys)
    assert await context.store.rooms.peek(keys) is None
    assert await reading.history(context, keys, 1, 9) == page
    assert await context.store.whole.read(keys) == room


MIGRATE = """
import sys
from sqlalchemy import event
from astragal.services.archive import database
engine = database._engine(sys.argv[1])
sys.addaudithook(lambda name, _: name == "fcntl.flock" and print("at the lock", flush=True))

@event.listens_for(engine, "before_cursor_execute")
def hold(connection, cursor, statement, *_):
    if "advisory" in statement:
        print("at the lock", flush=True)
    elif "CREATE TABLE" in statement:
        print("at a table", flush=True)
        sys.stdin.read()

print("ready", flush=True)
sys.stdin.readline()
database._migrate(engine)
"""


def test_nodes_that_migrate_at_once_leave_the_tables_that_the_code_expects(database_url):
    command = [sys.executable, "-c", MIGRATE, database_url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        nodes = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(3)]
        for node in nodes:
            node.stdout.readline()
        for node in nodes:
            print(file=node.stdin, flush=True)
        reached = [node.stdout.readline() for node in nodes]
        for node in nodes:  # Only now can any of them create a table.
            node.stdin.close()
        assert reached == ["at the lock\n"] * 3
        assert [node.wait() for node in nodes] == [0, 0, 0]
    engine = database._engine(database_url)
    with engine.connect() as db:
        migrated = MigrationContext.configure(db, opts={"version_table": "astragal_migrations"})
        assert compare_metadata(migrated, tables.metadata) == []
    engine.dispose()


async def test_a_database_that_hangs_is_waited_for_once(sqlite_url, monkeypatch):
    db, answer, asked = database.Database(sqlite_url), threading.Event(), []
    await eventually(lambda: answers(db))
    monkeypatch.setattr(database, "_TIMEOUT", 0.05)
    hanging = threading.Event()

    async def hang():
        with pytest.raises(Unavailable):
            await db.run(lambda _: hanging.set() or answer.wait(DEADLINE))
        return hanging.is_set()

    await eventually(hang)  # Work whose thread is late is called off, and then nothing hangs.
    with pytest.raises(Unavailable):
        await db.run(asked.append)
    answer.set()
    await eventually(lambda: answers(db))
    assert asked == []
    db.close()


async def answers(db):
    try:
        return await db.run(lambda _: True)
    except Unavailable:
        return False


async def test_redis_and_then_the_database_make_a_whole_back_up(
    run, idle_node, database_url, request, tmp_path
):
    store = run(RedisServer())
    node = await idle_node(database_url, redis_url=store.url)
    archive = node.context.archive
    stays, leaves, returns = rooms = [await resigned_game(node) for _ in range(3)]
    records = orjson.dumps([await node.rooms.record(keys.id, 0) for keys in rooms])
    await archive.take(stays)
    await archive.take(returns)

    store.call("SAVE")
    await archive.take(leaves)
    await archive.restore(returns)
    if database_url.startswith("sqlite"):
        source = sqlite3.connect(database_url.removeprefix("sqlite:///"))
        source.execute(f"VACUUM INTO '{tmp_path}/backup.db'")
        source.close()
        restored_url = f"sqlite:///{tmp_path}/backup.db"
    else:
        restored_url, dump = request.getfixturevalue("postgres").new_database(), tmp_path / "backup.dump"
        subprocess.run(
            [postgres_program("pg_dump"), "--format", "custom", "--file", dump, database_url], check=True
        )
        subprocess.run([postgres_program("pg_restore"), "--dbname", restored_url, dump], check=True)

    store.restart()
    node = await idle_node(restored_url, redis_url=store.url)
    assert [await node.context.store.whole.tombstone(keys) for keys in rooms] == ["archived", "", "archived"]
    assert orjson.dumps([await node.rooms.record(keys.id, 0) for keys in rooms]) == records
    for keys in rooms:
        await chat(node, keys)
        await node.context.archive.take(keys)
        assert len((await node.context.archive.read(keys)).history) == 4
