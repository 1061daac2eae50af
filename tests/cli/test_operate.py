import json
import time

import jwt
import pytest

from tests.e2e.games import serving
from tests.e2e.games.troubled import Vault
from tests.support.client import start_ur
from tests.support.http import get
from tests.support.nodes import refusal, run_astragal
from tests.support.redis_servers import RedisServer

SECRET = "s" * 32


def where(node):
    store = ["--redis-url", node.redis_url] if node.redis_url else ["--data-dir", node.data_dir]
    return [*store, "--prefix", node.prefix]


def output(*arguments, **options):
    result = run_astragal(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


@pytest.fixture(params=["given", "private"])
def node(request, start_node):
    return start_node() if request.param == "given" else start_node(redis_url=None)


def test_a_token_under_a_secret_needs_no_redis(tmp_path):
    env = {"ASTRAGAL_SECRET": f"{SECRET},{'old' * 11}"}
    token = output("token", "ann", "--name", "Ann", "--expires-in", 3600, env=env, cwd=tmp_path)
    claims = jwt.decode(token, SECRET, ["HS256"])
    assert claims.pop("exp") == pytest.approx(time.time() + 3600, abs=120)
    assert claims == {"sub": "ann", "name": "Ann"}
    assert not list(tmp_path.iterdir())


def test_a_token_that_no_node_would_take_is_not_issued():
    assert "may not start with 'bot:'" in refusal("token", "bot:hard", "--secret", SECRET)


async def test_a_token_under_the_nodes_own_secret(node, connect):
    token = output("token", "backend", "--admin", *where(node))
    assert (await connect(node, token=token)).player == "backend"
    assert (await get(f"{node.http}/api/results", token=token)).status == 200


async def test_list_show_and_close(node, connect):
    ann, bob = await connect(node, "Ann"), await connect(node, "[red]Bob")
    room, waiting = await start_ur(ann, bob), await ann.create("scoreboard")
    assert sorted(
        line.split(None, 3) for line in output("rooms", "list", *where(node)).splitlines()
    ) == sorted([[room, "ur", "playing", "Ann, [red]Bob"], [waiting, "scoreboard", "waiting", "Ann, -"]])
    assert json.loads(output("rooms", "list", "--status", "waiting", "--json", *where(node)))["id"] == waiting

    shown = json.loads(output("rooms", "show", f"{node.http}/r/{room.upper()}?from=chat#top", *where(node)))
    assert ann.state[room].items() <= shown.items()

    assert output("rooms", "close", room, *where(node)) == f"Closed {room}"
    finished = await bob.wait_event(room, "finished")
    assert (finished["winners"], finished["how"]) == ([], "closed")
    assert "finished" in refusal("rooms", "close", room, *where(node))


async def test_a_room_is_closed_and_deleted_without_its_game_on_a_full_redis(start_node, connect, run):
    redis = run(RedisServer())
    node = start_node(*serving(Vault), redis_url=redis.url)
    ann, bob = await connect(node), await connect(node)
    room = await ann.create("vault", {"listed": True, "clock": {"per_move": 600}})
    await bob.join(room)
    await ann.act(room, {"type": "do", "what": "well"})
    redis.call("CONFIG", "SET", "maxmemory", 1)

    assert output("rooms", "close", room, *where(node)) == f"Closed {room}"
    await bob.wait_event(room, "finished", how="closed", seed=None)
    assert bob.state[room]["game"] == {"draws": 1, "held": "marker-of-seat-1"}

    assert output("rooms", "delete", room, *where(node)) == f"Deleted {room}"
    await bob.wait_frame("gone", room=room)
    (tombstone,) = redis.call("KEYS", f"*{room}*")
    assert redis.call("HKEYS", tombstone) == ["tomb", "last"]
    assert not any(redis.call("KEYS", f"*:{index}") for index in ("lobby", "timers", "expiries"))
    assert "no room" in refusal("rooms", "delete", room, *where(node))


async def test_a_stopped_servers_folder_can_be_read(start_node, connect):
    node = start_node(redis_url=None)
    room = await (await connect(node)).create()
    node.kill()
    assert output("rooms", "list", *where(node)).startswith(room)


def test_an_unknown_room_is_one_printable_line(server):
    message = refusal("rooms", "show", "\x1b[2Jnowhere", *where(server))
    assert "no room" in message
    assert message.isprintable()


def test_a_folder_with_no_games_is_not_created(tmp_path):
    assert "holds no games" in refusal("rooms", "list", cwd=tmp_path)
    assert not list(tmp_path.iterdir())
