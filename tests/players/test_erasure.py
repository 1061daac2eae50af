import asyncio
import json

import pytest
import redis

from astragal.services.players import erasure
from astragal.services.players.scrubbing import NAME, TEXT
from astragal.verify import verify
from tests.players.test_my_rooms import lists, rows
from tests.support.client import play_move, play_to_the_end, start_ur
from tests.support.waiting import eventually


def chat(text):
    return {"type": "chat", "text": text}


def keys_with(node, *words):
    """The node's keys that hold any of these words, but for the streams that cannot be edited."""
    with redis.from_url(node.redis_url, decode_responses=True) as client:
        readers = {"string": client.get, "hash": client.hgetall, "stream": client.xrange}
        keys = client.scan_iter(f"{node.prefix}:*", 5000)
        stored = {key: json.dumps(read(key)) for key in keys if (read := readers.get(client.type(key)))}
    found = (key for key, text in stored.items() if any(word in text for word in words))
    return [key for key in found if not key.endswith((":results", ":outbox"))]


async def read_all(read, field):
    found, cursor = [], None
    while (page := await read(cursor))[field]:
        found, cursor = found + page[field], page["cursor"]
    return found


async def test_a_name_and_chat_go_from_everywhere_and_the_game_stays_whole(nodes, backend, sign_in, connect):
    ann, bob = await sign_in(nodes[0], "Annabel"), await sign_in(nodes[1], "Bob")
    room = await start_ur(ann, bob, rules={"pieces": 1}, listed=True)
    await ann.act(room, chat("I live in Uruk"))
    await ann.wait_seq(room, (await bob.act(room, chat("good luck")))["seq"])
    result = await play_to_the_end(room, ann, bob)
    await ann.act(room, "rematch")
    near = await connect(nodes[0])
    await near.join(room)
    await lists(ann, room, status="finished")
    assert keys_with(nodes[0], "Annabel")

    await backend.erase(ann.player)
    assert keys_with(nodes[0], "Annabel", "Uruk") == []
    for member in (near, bob):
        reset = await member.wait_frame("joined", reset=True)
        assert [seat["name"] for seat in reset["state"]["room"]["seats"]] == [NAME, "Bob"]
    record = await backend.record(room)
    events = [event for update in record["updates"] for event in update["events"]]
    assert [event["text"] for event in events if event["type"] == "chat"] == [TEXT, "good luck"]
    assert record["room"]["result"] == result
    verify(record)
    assert not (await backend.get(room, seq=len(record["updates"]) - 1)).get("differs")
    for read, field in ((backend.results, "results"), (backend.events, "events")):
        (finish,) = [each for each in await read_all(read, field) if each["room"] == room and "seats" in each]
        assert "Annabel" not in json.dumps(finish)
        assert finish["seats"][1]["name"] == "Bob"
    await lists(bob, room, status="finished")

    back = await connect(nodes[1], token=ann.token)
    await back.join(room)
    await bob.act(room, chat("where did you go?"))
    await backend.erase(ann.player)
    assert await rows(back, "finished") == []
    assert keys_with(nodes[0], "Annabel", "Uruk") == []


async def test_a_room_in_play_is_erased_when_it_ends_and_later_ones_are_not(nodes, backend, sign_in):
    ann, bob = await sign_in(nodes[0], "Anneke"), await sign_in(nodes[1], "Bob")
    room = await start_ur(ann, bob)
    await lists(ann, room)
    await backend.erase(ann.player)
    assert await rows(ann) == []
    await play_move(room, ann, bob)
    assert bob.state[room]["room"]["seats"][0]["name"] == "Anneke"
    await bob.act(room, "resign")
    await bob.wait_frame("joined", reset=True)
    assert keys_with(nodes[0], "Anneke") == []
    assert "Anneke" not in json.dumps(await read_all(backend.results, "results"))

    later = await start_ur(ann, bob)
    await bob.act(later, "resign")
    (row,) = await lists(ann, later, status="finished")
    assert row["seats"][0]["name"] == "Anneke"


async def test_a_player_is_followed_through_changes_of_seat_and_name(nodes, backend, connect):
    """Gil sits, leaves, and sits elsewhere under another name. A namesake takes the old seat."""
    host, gil = await connect(nodes[0], "Host"), await connect(nodes[0], "Gil")
    other, namesake = await connect(nodes[0], "Other"), await connect(nodes[0], "Gil")
    room, visited = [await host.create("liars_dice") for _ in range(2)]
    for each in (room, visited):
        await gil.join(each)
        await gil.act(each, chat("secret one"))
        await gil.ask("leave", room=each)
    await namesake.join(room)
    await namesake.act(room, chat("not Gil's"))
    await other.join(room)
    await gil.join(room)
    gil = await connect(nodes[1], "Gilgamesh", gil.token)
    await gil.join(room)
    await other.ask("leave", room=room)
    await host.ask("act", room=room, action={"type": "start"})  # The seats close up.
    await gil.ask("act", room=room, action=chat("secret two"))
    for each in (room, visited):
        await backend.finish(each, [0])

    await backend.erase(gil.player)
    assert keys_with(nodes[0], "Gilgamesh", "secret one", "secret two") == []
    record = await backend.record(room)
    events = [event for update in record["updates"] for event in update["events"]]
    seated = [event["name"] for event in events if event["type"] == "seated"]
    assert seated == ["Host", NAME, "Gil", "Other", NAME, NAME]
    assert [event["text"] for event in events if event["type"] == "chat"] == [TEXT, "not Gil's", TEXT]
    assert not (await backend.get(room, seq=len(record["updates"]) - 1)).get("differs")


async def test_a_game_whose_view_has_names_still_replays_as_it_was(backend):
    seats = [{"player": "entrant", "name": "Ishtar"}, "rival"]
    room = (await backend.create("tournament", {"players": 2}, seats=seats, start=True))["id"]
    await backend.finish(room, [0])

    async def is_erased():
        await backend.erase("entrant")
        return "Ishtar" not in json.dumps(shown := await backend.get(room, seq=1)) and shown

    assert "differs" not in await eventually(is_erased)


async def test_a_scoreboard_loses_the_names_that_its_only_keeper_gave(nodes, backend, connect):
    keeper = await connect(nodes[0])
    room = await keeper.create("scoreboard", {"players": ["Enkidu", "Shamhat"], "listed": True})
    for name in ("Enkidu 1", "Enkidu 2"):
        await keeper.ask("act", room=room, action={"type": "rename", "seat": 1, "name": name})
    await backend.finish(room, [1])
    await backend.erase(keeper.player)
    assert keys_with(nodes[0], "Enkidu", "Shamhat") == []
    assert "Enkidu" not in json.dumps(await read_all(backend.results, "results"))
    assert (await (await connect(nodes[1])).join(room))["state"]["room"]["status"] == "finished"


async def test_a_repeat_completes_an_erasure_that_was_cut_short(
    nodes, backend, sign_in, players, monkeypatch
):
    ann, bob = await sign_in(nodes[0], "Annika"), await sign_in(nodes[0], "Bob")
    rooms = [await start_ur(ann, bob) for _ in range(3)]
    for room in rooms:
        await ann.act(room, "resign")
    ends = [((await backend.record(room))["updates"][-1]["at"], room) for room in rooms]  # These may tie.
    await lists(ann, *(room for _, room in sorted(ends, reverse=True)), status="finished")
    await bob.close()
    rewrite, hooked = erasure.rewrite, []

    async def hook(player):
        hooked.append(player)

    async def die_after_one(*arguments):
        await rewrite(*arguments)
        raise asyncio.CancelledError

    players.erasure.hooks.append(hook)
    monkeypatch.setattr(erasure, "_AT_ONCE", 1)
    monkeypatch.setattr(erasure, "rewrite", die_after_one)
    with pytest.raises(asyncio.CancelledError):
        await players.erasure.erase(ann.player)
    assert hooked == [ann.player]
    assert keys_with(nodes[0], "Annika")
    await backend.erase(ann.player)
    assert keys_with(nodes[0], "Annika") == []


async def test_an_event_that_comes_late_erases_its_room_and_lists_nothing(nodes, backend, sign_in, players):
    ann, bob = await sign_in(nodes[0], "Annette"), await sign_in(nodes[0], "Bob")
    room = await start_ur(ann, bob)
    await ann.act(room, "resign")
    await ann.close()
    await bob.ask("leave", room=room)
    at = (await eventually(lambda: _is_listed(backend, ann.player)))[0]["at"]
    await players.rooms.place(ann.player, room, "gone", at)  # As if no event of it had come yet.
    await backend.erase(ann.player)
    assert keys_with(nodes[0], "Annette")

    for place in ("seated", "finished"):
        await players.rooms.place(ann.player, room, place, at, "Annette")
    assert keys_with(nodes[0], "Annette") == []
    assert not await _is_listed(backend, ann.player)
    assert (await backend.rooms_of(ann.player))["rooms"] == []


async def _is_listed(backend, player):
    return (await backend.rooms_of(player, status="finished"))["rooms"]
