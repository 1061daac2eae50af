"""What any released version stored must open whole, and play on."""

import json
from pathlib import Path

import pytest

from astragal.api.tokens import issue
from tests.stored.capture import FOR_GOOD, LIARS_DICE, dump, load
from tests.support.client import play_move, play_to_the_end
from tests.support.http import get
from tests.support.nodes import run_astragal
from tests.support.redis_servers import RedisServer


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*.json")), ids=lambda path: path.stem)
def stored(request):
    return json.loads(request.param.read_text())


@pytest.fixture
def redis(run, stored):
    server = run(RedisServer())
    with server.client() as client:
        load(client, stored["redis"])
    return server


@pytest.fixture
def open_node(start_node, redis):
    return lambda: start_node("--game", LIARS_DICE, *FOR_GOOD, redis_url=redis.url, prefix="astragal")


def holds(now, then):
    """Whether everything of `then` is in `now`. Later versions may add fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


async def test_tokens_histories_and_states_are_as_they_were(open_node, connect, stored):
    node = open_node()
    ann = await connect(node, token=stored["players"][0]["token"])
    assert (ann.player, ann.name) == (stored["players"][0]["player"], "Ann")
    for kind, then in stored["joined"].items():
        now = await ann.join(then["room"], since=0)
        assert holds(now["updates"][: then["seq"]], then["updates"]), kind
        assert "reset" not in await ann.join(then["room"], since=then["seq"], version=then["version"])
        if kind not in ("ur on the clock", "scoreboard decided"):  # Their timers have long been due.
            assert holds(now["state"], then["state"]), kind

    room = {kind: joined["room"] for kind, joined in stored["joined"].items()}
    assert room["ur in play"] in [card["id"] for card in (await ann.ask("rooms"))["rooms"]]
    admin = issue(stored["redis"]["astragal:{nodes}:secret"][1], "backend", admin=True)
    results = (await get(f"{node.http}/api/results", token=admin)).json()["results"]
    assert {room["ur finished"], room["scoreboard finished"]} <= {result["room"] for result in results}


async def test_every_room_plays_on(open_node, connect, stored):
    node = open_node()
    ann, bob = [await connect(node, token=player["token"]) for player in stored["players"]]
    room = {kind: joined["room"] for kind, joined in stored["joined"].items()}

    async def act(client, kind, **action):
        return await client.ask("act", room=room[kind], action=action)

    assert await ann.create(key="invitation") == room["ur waiting"]
    assert (await ann.ask("quickplay", game="ur", key="quick"))["room"] == room["quickplay waiting"]
    for each in room.values():
        await bob.join(each)
        await ann.join(each)
    assert (await ann.act(room["ur in play"], "resign", key="greeting"))["duplicate"]
    await act(bob, "ur in play", type="answer_takeback", accept=True)
    for kind in ("ur waiting", "quickplay waiting", "ur on the clock"):
        await play_move(room[kind], ann, bob)
    await play_move(room["ur against a bot"], ann)
    for kind in ("ur in play", "ur with gear"):
        await play_to_the_end(room[kind], ann, bob)
        assert run_astragal("verify", f"{node.http}/r/{room[kind]}").returncode == 0
    assert (await act(bob, "ur finished", type="rematch"))["state"]["room"]["next"]
    assert (await act(ann, "scoreboard in play", type="undo"))["state"]["scores"][1]["score"] == 301
    await ann.until(lambda: ann.state[room["scoreboard decided"]]["room"]["status"] == "finished", 60)
    assert (await act(ann, "secrets in play", type="resign"))["state"]["room"]["result"]["winners"] == [1]

    if "ur paused" in room:
        assert (await (await connect(node)).request("join", room=room["ur paused"]))["code"] == "forbidden"
        for player in (ann, bob):
            await act(player, "ur paused", type="resume")
        await play_move(room["ur paused"], ann, bob)
        assert bob.seat(room["ur after a kick"]) is None


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("state", {"format": 999, "lineup": "of another shape"}),
        ("state", {"format": 999}),
        ("charter", {"format": 999}),
        ("state", {"game_format": 999}),
    ],
)
async def test_a_newer_format_is_refused_plainly_and_left_as_it_is(
    open_node, connect, stored, redis, field, change
):
    room = stored["joined"]["ur on the clock"]["room"]
    key = f"astragal:{{{room[:2]}}}:room:{room}"
    redis.call("HSET", key, field, json.dumps(json.loads(redis.call("HGET", key, field)) | change))

    def kept():
        keys = dump(redis.client())
        fields = {name: keys[key][1][name] for name in ("v", "state", "charter")}
        return (
            fields,
            keys[key.replace(":room:", ":log:")],
            redis.call("ZSCORE", f"astragal:{{{room[:2]}}}:timers", room),
        )

    before = kept()
    ann = await connect(open_node(), token=stored["players"][0]["token"])
    for refusal in (await ann.request("join", room=room), await ann.act(room, "resign")):
        assert refusal["code"] == "unavailable"
        assert "format 999" in refusal["message"]
    assert kept() == before
