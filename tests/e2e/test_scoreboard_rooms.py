import json
from pathlib import Path

import pytest

VECTORS = json.loads((Path(__file__).parents[1] / "vectors/score-vectors.json").read_text())


def as_action(op):
    if op["call"] == "step":
        return {"type": "step", "seat": op["player"], **dict(zip(["times"], op["args"], strict=False))}
    return {
        "type": "set" if op["call"] == "score" else op["call"],
        "seat": op["player"],
        "values": op["args"],
    }


@pytest.mark.parametrize("case", VECTORS["scenarios"] + VECTORS["documented"])
async def test_vectors(case, server, connect):
    keeper, screen = await connect(server), await connect(server)
    room = await keeper.create("scoreboard", {**case["config"], "players": case["players"], "ends": False})
    for seat, score in enumerate(case.get("start_scores", [])):
        await keeper.act(room, {"type": "set", "seat": seat, "values": [score]})
    await screen.join(room)
    for op in case["ops"]:
        expected = op["expect"]
        reply = await keeper.act(room, as_action(op))
        assert reply.get("code") == ("bad_request" if "raises" in expected else None), reply
        events = []
        if reply["type"] == "update":
            events = (await screen.wait_frame("update", seq=reply["seq"]))["events"]
        assert [event for event in events if event["type"] in ("victory", "defeat")] == [
            {"type": fired["kind"], "seat": op["player"], "name": fired["name"], "score": fired["score"]}
            for fired in expected["fired"]
        ]
        shown = screen.state[room]["scores"][op["player"]]
        assert shown == {
            "name": case["players"][op["player"]],
            **{key: expected[key] for key in ("score", "has_won", "has_lost")},
        }
        assert type(shown["score"]) is type(expected["score"])


async def test_a_decision_can_be_undone_after_a_kill(start_node, connect):
    node = start_node()
    other = start_node()
    ada, bo = await connect(node, "Ada"), await connect(node, "Bo")
    room = await ada.create("scoreboard", {"preset": "first_to_20"})
    await bo.join(room)
    await bo.act(room, {"type": "add", "values": [200]})
    assert await ada.wait_event(room, "victory") == {"type": "victory", "seat": 1, "name": "Bo", "score": 200}
    node.kill()

    ada = await connect(other, token=ada.token)
    assert (await ada.join(room))["state"]["game"]["decision"]["winners"] == [1]
    assert (await ada.act(room, "undo"))["events"] == [{"type": "undone", "seat": 1, "score": 0}]
    await ada.act(room, {"type": "step", "times": 20})
    await ada.act(room, "finish")
    assert ada.state[room]["room"]["result"] == {"winners": [0], "how": "victory"}


async def test_a_scorekeeper_is_watched_and_plays_again(server, connect):
    keeper, screen = await connect(server), await connect(server)
    room = await keeper.create("scoreboard", {"players": ["Ada", "Bo", "Cy"]})
    assert (await screen.join(room))["seat"] is None
    assert (await screen.act(room, "step"))["code"] == "not_seated"
    await keeper.act(room, {"type": "step", "seat": 2})
    await keeper.act(room, "finish")
    await keeper.act(room, "rematch")
    again = (await screen.join((await screen.wait_event(room, "rematch"))["room"]))["state"]
    assert [(entry["name"], entry["score"]) for entry in again["scores"]] == [
        ("Ada", 0),
        ("Bo", 0),
        ("Cy", 0),
    ]


async def test_quickplay_pairs_two_spellings_of_one_game(server, connect):
    ada, bo = await connect(server), await connect(server)
    short = {"preset": "darts_301", "default_score": 701}
    long = {**short, "default_score": 701.0, "step_method": "dec", "victory": {"value": 0.0, "op": "=="}}
    first = await ada.ask("quickplay", game="scoreboard", options=short)
    assert (await bo.ask("quickplay", game="scoreboard", options=long))["room"] == first["room"]


@pytest.mark.parametrize("number", [2**53, 2**53 + 1, 2**64 + 1, 10**300, -(2**63), 1e308, True, None])
async def test_a_number_that_json_cannot_carry_is_refused_by_name(number, server, connect):
    keeper = await connect(server)
    room = await keeper.create("scoreboard", {"players": 1})
    reply = await keeper.act(room, {"type": "set", "values": [number]})
    assert reply["code"] == "bad_request"
    assert "values[0]" in reply["message"]
