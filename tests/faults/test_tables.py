"""What copes with people is a commit like any other: it races, is retried, and outlasts its node."""

import json
from functools import partial

import jwt
import pytest

from astragal.store.keys import Keys
from tests.e2e.games import serving
from tests.e2e.games.tables import Relay
from tests.support.client import play_move, play_to_the_end, start_ur
from tests.support.http import get
from tests.support.nodes import run_astragal
from tests.support.play import act_once, catch_up, conflicts, history, legal_move, persist
from tests.support.races import race
from tests.support.waiting import CLOCK_DEADLINE, eventually

SECRET = "s" * 32


@pytest.fixture
def nodes(start_node, store, link):
    """The first one's commits can be held back."""
    return [start_node(*serving(Relay), redis_url=url) for url in (link.url, store.url)]


def backdate(store, room, change):
    """Edit a room's state as if more time had passed."""
    (key,) = store.call("KEYS", f"*:room:{room}")
    state = json.loads(store.call("HGET", key, "state"))
    change(state)
    store.call("HSET", key, "state", json.dumps(state))


async def events(node, room):
    return [event["type"] for update in (await history(node, room)).values() for event in update]


def assert_verified(node, room, *flags):
    result = run_astragal("verify", f"{node.http}/r/{room}", *flags)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("loser", ["kick", "start"])
async def test_a_kick_against_a_start(nodes, link, connect, loser):
    ann, bob = await connect(nodes[0]), await connect(nodes[1])
    elsewhere = await connect(nodes[1], token=ann.token)
    room = await ann.create("relay", {"most": 3})
    await ann.wait_seq(room, (await bob.join(room))["seq"])
    actions = {"kick": {"type": "kick", "seat": 1}, "start": "start"}
    held = ann.act(room, actions.pop(loser))
    lost, _ = await race(nodes[0], link, held, elsewhere.act(room, *actions.values()))
    assert lost["reason"] == {"kick": "already_started", "start": "too_few"}[loser]
    assert ("kicked" in await events(nodes[1], room)) != ("started" in await events(nodes[1], room))


@pytest.mark.parametrize("loser", ["abort", "move"])
async def test_an_abort_against_the_first_move(nodes, link, store, connect, loser):
    pair = [await connect(nodes[1]), await connect(nodes[1])]
    room = await start_ur(*pair)
    seat, move = pair[0].state[room]["turn"][0], legal_move(pair[0], room)
    backdate(store, room, lambda state: state["unmoved"].update({str(seat): state["at"] - 30}))
    nodes[1].restart()
    mover = await connect(nodes[loser != "move"], token=pair[seat].token)
    waiter = await connect(nodes[loser != "abort"], token=pair[1 - seat].token)
    requests = {"abort": waiter.act(room, "abort"), "move": mover.act(room, move)}
    lost, _ = await race(nodes[0], link, requests.pop(loser), *requests.values())
    assert lost["code"] == {"abort": "illegal_action", "move": "not_playing"}[loser]
    assert ("moved" in await events(nodes[1], room)) != ("finished" in await events(nodes[1], room))
    if loser == "move":
        assert_verified(nodes[1], room)


async def test_a_pause_against_a_falling_flag(nodes, link, store, connect, prefix):
    ann, bob = await connect(nodes[0]), await connect(nodes[0])
    room = await start_ur(ann, bob, clock={"per_move": 600})
    await ann.wait_seq(room, (await bob.act(room, "pause"))["seq"])
    await play_move(room, ann, bob)
    keys = Keys(prefix)
    updates = partial(store.call, "XLEN", keys.of_room(room).log)

    async def fall():
        """A stall counts as an outage, and the clock is then extended instead."""
        while "finished" not in await events(nodes[1], room):
            before = updates()
            backdate(store, room, lambda state: state["clock"].update(left=[0, 0]))
            store.call("ZADD", keys.of(room[:2], "timers"), 1, room)
            await eventually(lambda before=before: updates() > before, CLOCK_DEADLINE)

    lost, _ = await race(nodes[0], link, ann.act(room, "pause"), fall())
    assert (lost["code"], ann.state[room]["room"]["result"]["how"]) == ("not_playing", "timeout")
    assert "paused" not in await events(nodes[1], room)


async def test_a_reclaim_against_the_bots_move(nodes, link, connect, start_node, store):
    nodes[1].kill()
    ann, bob = await connect(nodes[0]), await connect(nodes[0])
    room = await ann.create("relay")
    await bob.join(room)
    await bob.act(room, "resign")
    other = start_node(*serving(Relay), redis_url=store.url)
    elsewhere = await connect(other, token=bob.token)
    await elsewhere.join(room)
    other.freeze()  # Or it might be the one to think.

    async def reclaim():
        (key,) = store.call("KEYS", f"*:room:{room}")
        store.call("HSET", key, "thinker", f"{store.call('HGET', key, 'v')} 99999999999999:for-good")
        other.thaw()
        await act_once(elsewhere, room, {"type": "reclaim"})

    before = await conflicts(nodes[0])
    await race(nodes[0], link, act_once(ann, room, {"type": "go"}), reclaim(), at='"bot":"any"}]')
    await ann.wait_event(room, "reclaimed")
    assert await conflicts(nodes[0]) > before
    await act_once(elsewhere, room, {"type": "go"})
    await ann.wait_event(room, "went", seat=1)
    assert [(event["seat"], event["bot"]) for event in ann.events(room, "went")] == [(0, None), (1, None)]


async def test_a_withdrawal_against_the_last_offer_opens_no_room(nodes, link, store, connect):
    ann, bob = await connect(nodes[0]), await connect(nodes[1])
    room = await start_ur(ann, bob)
    await bob.act(room, "resign")
    await ann.wait_seq(room, (await bob.act(room, "rematch"))["seq"])
    asked, _ = await race(nodes[0], link, ann.act(room, "rematch"), bob.ask("leave", room=room))
    assert (ann.state[room]["room"]["rematch"], asked["state"]["room"]["next"]) == ([0], None)
    assert len(store.call("KEYS", "*:room:*")) == 1
    assert_verified(nodes[1], room)


async def test_a_rematch_whose_node_dies_is_created_by_the_first_to_join(nodes, link, connect):
    ann, bob = await connect(nodes[0]), await connect(nodes[1])
    room = await start_ur(ann, bob)
    await bob.act(room, "resign")
    await ann.wait_seq(room, (await bob.act(room, "rematch"))["seq"])  # Or the trap catches a stale attempt.
    trap = link.trap('"type":"rematch"', reply=True)
    await ann.socket.send(json.dumps({"type": "act", "room": room, "action": {"type": "rematch"}}))
    await eventually(lambda: trap.sprung)
    nodes[0].kill()
    rematch = (await bob.wait_event(room, "rematch"))["room"]
    assert (await bob.join(rematch))["state"]["room"]["status"] == "playing"


async def test_each_action_happens_once_and_the_record_verifies(start_node, connect):
    node = start_node()
    ann, bob, troll = [await connect(node) for _ in range(3)]
    options = {"rules": {"pieces": 2}, "clock": {"initial": 600}, "start_within": 600}
    room = await ann.create("ur", options, as_="spectator")

    async def twice(client, type, **fields):
        first = await client.ask("act", room=room, action={"type": type, **fields}, key=type)
        assert (await client.act(room, {"type": type, **fields}, key=type))["seq"] == first["seq"]

    await troll.join(room)
    await twice(ann, "kick", seat=0)
    assert (await troll.join(room))["seat"] is None
    assert (await troll.request("join", room=room, as_="player"))["code"] == "forbidden"
    await ann.join(room)
    await bob.join(room)
    await twice(ann, "give_time", seat=1, seconds=60)
    for type in ("pause", "resume"):
        for client in (ann, bob):
            await twice(client, type)
    await catch_up(room, ann, bob)
    assert ann.state[room]["clock"]["left"] == [600, 660]
    await play_to_the_end(room, ann, bob)
    await twice(ann, "rematch")
    await twice(ann, "withdraw_rematch")
    assert_verified(node, room)


async def test_timers_and_absences_outlast_their_node(start_node, connect):
    survivor = start_node(*serving(Relay))
    watcher = await connect(survivor)

    async def happened(rooms):
        wanted = ("started", "finished", "handed_to_bot", "rematch_withdrawn")
        return {type in await events(survivor, room) for room, type in zip(rooms, wanted, strict=True)}

    async def die_before_any_is_due():
        node = start_node(*serving(Relay))
        ann, bob = await connect(node), await connect(node)
        relay, over = await ann.create("relay"), await start_ur(ann, bob)
        await bob.join(relay)
        await ann.act(over, "resign")
        await ann.act(over, {"type": "rematch", "lapses": True})
        filled = await ann.create("ur", {"fill": {"level": "easy", "after": 3}, "start_within": 5})
        empty = await ann.create("ur", {"start_within": 3})
        node.kill()
        rooms = filled, empty, relay, over
        return await happened(rooms) == {False} and (ann, rooms)

    async def all_have_happened():
        return await happened(rooms) == {True}

    ann, rooms = await eventually(die_before_any_is_due)
    filled, empty, relay, _ = rooms
    await eventually(all_have_happened, CLOCK_DEADLINE)
    back = await connect(survivor, token=ann.token)
    await persist(back, "join", room=relay)
    await back.wait_event(relay, "back", seat=0)
    assert (await watcher.join(empty))["state"]["room"]["result"] == {"winners": [], "how": "no_show"}
    await back.act(filled, "resign")
    assert_verified(survivor, filled)


async def test_quickplays_bots_think_at_the_cost_of_the_address_that_asked(start_node, store, connect):
    ann = await connect(start_node(redis_url=store.url))
    origins = set()
    for request in ("create", "quickplay"):
        (key,) = store.call("KEYS", f"*:room:{(await ann.ask(request, game='ur'))['room']}")
        origins.add(json.loads(store.call("HGET", key, "charter")).get("origin"))
    assert len(origins) == 1
    assert all(origins)


async def test_repeating_quickplay_does_not_reopen_a_private_room_to_one_who_left(server, connect):
    ann, bob, cy = [await connect(server) for _ in range(3)]
    request = {"game": "ur", "options": {"private": True}, "key": "once"}
    room = (await ann.ask("quickplay", **request))["room"]
    await ann.ask("leave", room=room)
    for player in (bob, cy):
        await player.join(room)
    assert (await ann.request("quickplay", **request)).get("code") == "forbidden"


async def test_a_private_room_is_for_its_players_alone(start_node, connect):
    node = start_node(*serving(Relay), env={"ASTRAGAL_SECRET": SECRET})
    ann, bob, cy, stranger = [await connect(node) for _ in range(4)]
    room = await ann.create("relay", {"private": True, "most": 3})
    assert (await stranger.request("join", room=room, as_="spectator"))["code"] == "forbidden"
    await cy.join(room)
    await ann.act(room, {"type": "kick", "seat": 1})
    await bob.join(room)
    await ann.act(room, "start")
    for outsider in (cy, stranger):
        assert (await outsider.request("join", room=room))["code"] == "forbidden"
    assert [event["type"] for event in cy.events(room)] == ["kicked", "unseated"]

    backend, admin = (jwt.encode({"sub": "backend", claim: True}, SECRET) for claim in ("manage", "admin"))
    tokens = (None, "junk", cy.token, admin, bob.token, backend)
    replies = [await get(f"{node.http}/api/rooms/{room}/record", token=token) for token in tokens]
    assert [reply.status for reply in replies] == [401, 401, 403, 403, 200, 200]
