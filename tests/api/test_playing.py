import hashlib
import hmac

from tests.support.client import play_move, play_to_the_end, start_ur
from tests.support.nodes import run_astragal
from tests.support.play import catch_up


async def test_a_match_across_two_nodes_is_one_history_for_everyone(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob, eve = await connect(first, "Ann"), await connect(second, "Bob"), await connect(second, "Eve")
    room = await start_ur(ann, bob, first_to=2, rules={"pieces": 2})
    watching = await eve.join(room)
    result = await play_to_the_end(room, ann, bob, eve)

    assert watching["seat"] is None
    assert ann.state[room] == bob.state[room] == eve.state[room]
    histories = [
        [(u["seq"], u["version"], u["events"]) for u in c.received("update")] for c in (ann, bob, eve)
    ]
    assert histories[0][1:] == histories[1] == histories[2]
    assert [seq for seq, _, _ in histories[0]] == list(range(2, ann.seq[room] + 1))
    victory, defeat, finished = histories[0][-1][2][-3:]
    assert (victory["type"], victory["seat"], victory["score"]) == ("victory", result["winners"][0], 2)
    assert (defeat["type"], defeat["seat"]) == ("defeat", 1 - result["winners"][0])
    assert finished["type"] == "finished"


async def test_each_throw_follows_from_the_seed_and_the_entropy(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await ann.create("ur", {"rules": {"pieces": 1}}, entropy="ann's")
    await bob.join(room, entropy="bob's ☃")
    await ann.wait_seq(room, 2)
    while ann.state[room]["room"]["status"] == "playing":
        game = ann.state[room]["game"]
        move = {"type": "move", "from": game["moves"][0]["from"]}
        update = await (ann, bob)[game["turn"]].act(room, move, entropy=f"at {game['ply']}")
        await ann.wait_seq(room, update["seq"])

    events = [e for update in (await bob.join(room, since=0))["updates"] for e in update["events"]]
    seed, mix, draws = bytes.fromhex(events[-1]["seed"]), bytes(32), []
    assert hashlib.sha256(seed).hexdigest() == ann.state[room]["room"]["commitment"]
    assert [e["value"] for e in events if e["type"] == "entropy"][:2] == ["ann's", "bob's ☃"]
    for event in events:
        if event["type"] == "entropy":
            mix = hashlib.sha256(mix + event["value"].encode()).digest()
        elif "draw" in event:
            draws.append(event["draw"])
            number = int.from_bytes(hmac.digest(seed, mix + event["draw"].to_bytes(8), "sha256"))
            if event["type"] == "rolled":
                assert event["dice"] == [number >> die & 1 for die in range(4)]
            else:
                assert event["first"] == number % 2
    assert draws == list(range(len(draws)))


async def test_an_update_holds_only_the_sections_that_changed(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    assert (await play_move(room, ann, bob))["state"].keys() - {"turn"} == {"game"}
    assert (await ann.act(room, {"type": "chat", "text": "<b>hi</b>"}))["state"] == {}
    assert (await bob.wait_event(room, "chat")) == {"type": "chat", "seat": 0, "text": "<b>hi</b>"}


async def test_resigning_gives_the_other_seat_the_match(server, connect):
    ann, bob = await connect(server, "Ann"), await connect(server, "Bob")
    room = await start_ur(ann, bob, first_to=3)
    update = await ann.act(room, "resign")
    assert update["events"][:2] == [
        {"type": "victory", "seat": 1, "name": "Bob", "score": 0},
        {"type": "defeat", "seat": 0, "name": "Ann", "score": 0},
    ]
    assert update["state"]["room"]["result"] == {"winners": [1], "how": "resigned"}
    assert [(s["has_won"], s["has_lost"]) for s in update["state"]["scores"]] == [
        (False, True),
        (True, False),
    ]
    assert (await bob.act(room, "resign"))["code"] == "not_playing"


async def test_a_rematch_is_a_new_room_with_the_same_players_once_all_have_asked(start_node, connect):
    ann, bob = await connect(start_node()), await connect(start_node())
    room = await start_ur(ann, bob, rules="masters", clock={"initial": 600})
    assert (await ann.act(room, "rematch"))["reason"] == "not_finished"
    await ann.act(room, "resign")
    asked = await ann.act(room, "rematch")
    assert (asked["state"]["room"]["rematch"], asked["state"]["room"]["next"]) == ([0], None)
    assert (await ann.act(room, "rematch"))["reason"] == "already_asked"
    await bob.act(room, "rematch")

    successor = (await ann.wait_event(room, "rematch"))["room"]
    old, new = ann.state[room]["room"], (await ann.join(successor))["state"]["room"]
    assert (old["next"], new["status"]) == (successor, "playing")
    assert (new["seats"], new["options"], new["host"]) == (old["seats"], old["options"], old["host"])
    assert new["commitment"] != old["commitment"]


async def test_a_player_who_uses_up_their_share_of_a_room_forfeits(start_node, connect):
    node = start_node("--max-updates", "40")
    ann, bob = await connect(node), await connect(node)
    room = await start_ur(ann, bob)
    replies = [await ann.act(room, {"type": "chat", "text": "hello"}) for _ in range(30)]
    assert [reply.get("code") for reply in replies] == [None] * 10 + ["too_many"] * 20
    while not ann.state[room]["room"]["result"]:
        game = ann.state[room]["game"]
        await (ann, bob)[game["turn"]].act(room, {"type": "move", "from": game["moves"][0]["from"]})
        await catch_up(room, ann, bob)
    assert ann.state[room]["room"]["result"] == {"winners": [1], "how": "limit"}
    assert run_astragal("verify", f"{node.http}/r/{room}").returncode == 0


async def test_a_new_name_is_taken_to_a_waiting_room_and_to_a_rematch(server, connect):
    ann, bob = await connect(server, "Ann"), await connect(server, "Bob")
    room = await ann.create("scoreboard")
    ann = await connect(server, "Anna", ann.token)
    assert (await ann.join(room))["state"]["room"]["seats"][0]["name"] == "Anna"
    await bob.join(room)
    await ann.act(room, {"type": "rename", "name": "Red"})
    await ann.act(room, "finish")
    await ann.act(room, "rematch")
    bob = await connect(server, "Robert", bob.token)
    rematch = (await bob.act(room, "rematch"))["state"]["room"]["next"]
    state = (await bob.join(rematch))["state"]
    assert [each["name"] for each in state["room"]["seats"] + state["scores"]] == ["Red", "Robert"] * 2
