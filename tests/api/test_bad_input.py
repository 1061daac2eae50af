import json
import random

import pytest

from tests.support.client import play_move, start_ur


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ("{nope", "not valid JSON"),
        ('{"type": "ping", "x": NaN}', "not valid JSON"),
        ('{"type": "ping", "x": "\\ud800"}', "not valid JSON"),
        ("[]", "object"),
        ('{"type": "ping", "id": true}', "`id`"),
        ('{"type": "ping", "id": 99999999999999999999999}', "`id`"),
        ('{"type": ["ping"]}', "`type`"),
        ('{"type": "ping", "x": ' + "[" * 32 + "]" * 32 + "}", "deeper than 32"),
        ("[" * 5000, "not valid JSON"),
        (b'{"type": "ping"}', "binary"),
    ],
    ids=lambda value: repr(value)[:40],
)
async def test_a_frame_that_is_no_request_is_refused_and_the_socket_stays_open(server, connect, frame, cause):
    client = await connect(server)
    await client.socket.send(frame)
    assert cause in (await client.wait_frame("error", code="bad_request"))["message"]
    assert (await client.ask("ping", unknown_field=[[1]] * 40))["at"] > 0


@pytest.mark.parametrize(
    ("kind", "fields", "code", "cause"),
    [
        ("dance", {}, "bad_request", "dance"),
        ("create", {}, "bad_request", "`game`"),
        ("create", {"game": "chess"}, "unknown_game", "chess"),
        ("create", {"game": "ur", "options": {"colour": 1}}, "bad_request", "`colour`"),
        ("create", {"game": "ur", "options": {"first_to": 100}}, "bad_request", "first_to"),
        ("create", {"game": "ur", "options": {"listed": "yes"}}, "bad_request", "listed"),
        ("create", {"game": "ur", "options": {"clock": {}}}, "bad_request", "per_move"),
        ("create", {"game": "ur", "options": {"clock": {"initial": -1}}}, "bad_request", "clock.initial"),
        ("create", {"game": "ur", "as_": "referee"}, "bad_request", "`as`"),
        ("create", {"game": "ur", "key": "k" * 65}, "bad_request", "`key`"),
        (
            "create",
            {"game": "ur", "options": {"bot": "god"}},
            "bad_request",
            "one of easy, hard, master, medium",
        ),
        ("create", {"game": "ur", "options": {"rules": {"route": "x"}}}, "bad_request", "one of long, short"),
        ("join", {"room": "nosuchroom"}, "no_room", "nosuchroom"),
        ("join", {"room": "{a}:*"}, "no_room", "{a}:*"),
        ("join", {"room": "abcd", "since": -1}, "bad_request", "`since`"),
        ("leave", {"room": 7}, "bad_request", "`room`"),
        ("act", {"room": "abcd", "action": "resign"}, "bad_request", "`action`"),
        ("rooms", {"status": "lost"}, "bad_request", "`status`"),
        ("rooms", {"cursor": "x"}, "bad_request", "`cursor`"),
        ("quickplay", {"game": "ur", "options": {"bot": "easy"}}, "bad_request", "create"),
    ],
)
async def test_a_bad_request_gets_its_code_and_cause(server, connect, kind, fields, code, cause):
    refusal = await (await connect(server)).request(kind, **fields)
    assert refusal["code"] == code
    assert cause in refusal["message"]


async def test_a_refused_action_changes_nothing_and_disturbs_nobody(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    mover, other = (ann, bob) if ann.state[room]["game"]["turn"] == 0 else (bob, ann)
    for client, action, code in [
        (other, {"type": "move", "from": "hand"}, "not_your_turn"),
        (other, {"type": "move", "from": "hand", "ply": 99}, "stale"),
        (mover, {"type": "move", "from": "h2"}, "illegal_action"),
        (mover, {"type": "move", "from": "hand", "to": "a1"}, "bad_request"),
        (mover, {"type": "chat", "text": "x" * 501}, "bad_request"),
        (mover, {"type": "start"}, "illegal_action"),
        (mover, {}, "bad_request"),
    ]:
        assert (await client.act(room, action))["code"] == code
    assert (await play_move(room, ann, bob))["seq"] == 3


async def test_a_request_may_come_in_fragments(server, connect):
    client = await connect(server)
    await client.socket.send(['{"type": "pi', 'ng", ', '"id": "☃"}'])
    assert (await client.wait_frame("ok"))["id"] == "☃"


async def test_fuzzed_requests_each_get_one_reply_and_none_is_internal(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob, gear=True)
    rng = random.Random(7)
    odd = [
        None,
        True,
        0,
        -1,
        2**63,
        1e308,
        0.5,
        "",
        " ",
        "\0",
        "ur",
        room,
        "é" * 70,
        [],
        [None],
        {},
        {"type": 1},
    ]
    samples = [
        {
            "type": "create",
            "game": "ur",
            "options": {"rules": {"pieces": 2}, "clock": {"initial": 5}},
            "key": "k",
        },
        {
            "type": "create",
            "game": "scoreboard",
            "options": {"players": ["a"], "victory": {"op": ">", "value": 1}},
        },
        {
            "type": "create",
            "game": "ur",
            "options": {"position": "", "gear": {"money": 1}},
            "reserve": [None, "a"],
        },
        {"type": "join", "room": room, "as": "player", "since": 1, "version": "v", "entropy": "e"},
        {"type": "act", "room": room, "action": {"type": "buy", "kind": "torch"}, "seen": 1},
        {"type": "act", "room": room, "action": {"type": "move", "from": "hand", "ply": 0}},
        {"type": "rooms", "game": "ur", "status": "waiting", "cursor": "waiting|ur|abc"},
    ]

    def mutate(value):
        if not isinstance(value, dict) or rng.random() < 0.1:
            return rng.choice(odd)
        field = rng.choice(list(value))
        return value | {field: mutate(value[field])}

    for number in range(1500):
        request = mutate(rng.choice(samples))
        if isinstance(request, dict):
            start = len(ann.frames)
            await ann.socket.send(json.dumps(request | {"id": f"f{number}"}))
            reply = await ann.until(lambda: [f for f in ann.frames[start:] if "id" in f])  # noqa: B023
            assert [frame["id"] for frame in reply] == [f"f{number}"]
            assert reply[0].get("code") != "internal", request
            if reply[0]["type"] == "joined" and reply[0]["room"] != room:
                await ann.ask("leave", room=reply[0]["room"])
