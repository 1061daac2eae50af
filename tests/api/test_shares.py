"""What one client can cost a node, and that the others do not pay for it."""

import asyncio
import json

import pytest
from websockets.frames import Frame, Opcode

from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.play import STEP, gauge, history, start_scoreboard

KIB = 1024
LONG_CHAT = {"type": "chat", "text": "x" * 15_000}


def frame(opcode, data=b"", fin=True):
    return Frame(opcode, data, fin).serialize(mask=True)


async def room_of_a_megabyte(client):
    room = await start_scoreboard(client)
    for _ in range(70):
        await client.ask("act", room=room, action=LONG_CHAT)
    return room


async def until_refused(ask):
    for _ in range(2000):
        if (reply := await ask())["type"] == "error":
            assert (reply["code"], reply["retry_after"] > 0) == ("rate_limited", True), reply
            return reply["message"]
    pytest.fail("it was never refused")


async def test_a_closed_flood_is_read_no_further(start_node, connect):
    node = start_node("--rate-limit", "30")
    flooder = await connect(node, hello=False)
    flooder.socket.transport.write(frame(Opcode.TEXT) * 300_000)
    assert await flooder.wait_closed() == 1008
    assert await gauge(node, "astragal_commands_total") < 3000


@pytest.mark.parametrize(
    "flood",
    [
        frame(Opcode.TEXT) * 5000,
        frame(Opcode.PING) * 5000,
        frame(Opcode.TEXT, fin=False) + frame(Opcode.CONT, fin=False) * 5000 + frame(Opcode.CONT),
    ],
    ids=["texts", "pings", "fragments"],
)
async def test_a_later_request_overtakes_a_flood_that_no_rate_limits(start_node, connect, flood):
    node = start_node()
    flooder, other = await connect(node), await connect(node)
    room = await start_scoreboard(flooder, other)
    step = frame(Opcode.TEXT, json.dumps({"type": "act", "room": room, "action": STEP}).encode())
    node.freeze()  # So that it finds both waiting.
    flooder.socket.transport.write(flood + step)
    other.socket.transport.write(
        frame(Opcode.TEXT, json.dumps({"type": "act", "room": room, "action": STEP, "id": 0}).encode())
    )
    before = other.seq[room]
    node.thaw()
    assert (await other.wait_frame("update", id=0))["seq"] == before + 1
    await other.wait_seq(room, before + 2)


@pytest.mark.parametrize(
    "sent",
    [frame(Opcode.TEXT, b'"\xff"'), frame(Opcode.TEXT, b'"\xc3', fin=False) + frame(Opcode.CONT, b'"')],
    ids=["whole", "fragments"],
)
async def test_text_that_is_not_utf8_closes_with_1007(server, connect, sent):
    client = await connect(server)
    client.socket.transport.write(sent)
    assert await client.wait_closed() == 1007


async def test_a_resume_and_a_record_are_paged_by_bytes(start_node, connect):
    node = start_node("--max-chat", "15000")
    ann = await connect(node)
    room = await room_of_a_megabyte(ann)
    joined = await (await connect(node)).join(room, since=0)
    seqs = [update["seq"] for update in joined["updates"]]
    assert joined["truncated"]
    assert seqs == list(range(seqs[0], ann.seq[room] + 1))
    # A page is measured as it is stored, where a line of chat is both an event and a command.
    assert 250 * KIB < len(json.dumps(joined)) < 540 * KIB
    assert 250 * KIB < len((await get(f"{node.http}/api/rooms/{room}/record")).body) < 540 * KIB
    assert list(await history(node, room)) == list(range(1, ann.seq[room] + 1))


async def test_reading_is_charged_by_size_and_keeps_no_neighbour_from_moving(start_node, connect):
    unlimited, node = start_node("--max-chat", "15000"), start_node("--rate-limit", "1")
    large = await room_of_a_megabyte(await connect(unlimited))
    light, dark = await connect(unlimited), await connect(unlimited)
    room = await start_ur(light, dark)

    async def read():
        reply = await get(f"{node.http}/api/rooms/{large}/record")
        return {"type": "error" if reply.status == 429 else "record"} | reply.json()

    assert (await read())["type"] == "record"
    assert "for one address" in await until_refused(read)
    mover = (light, dark)[light.state[room]["game"]["turn"]]
    back = await connect(node, token=mover.token)
    await back.join(room, since=1)
    await asyncio.sleep(1)  # For the connection's own rate.
    move = {"type": "move", "from": back.state[room]["game"]["moves"][0]["from"]}
    assert (await back.act(room, move))["type"] == "update"


async def test_neighbours_who_use_up_an_addresss_moves_keep_no_seated_player_from_moving(start_node, connect):
    unlimited, node = start_node(), start_node("--rate-limit", "1", "--max-frame", "9000000")
    ann, neighbour = await connect(unlimited), await connect(unlimited)
    room, other_room = await start_scoreboard(ann), await start_scoreboard(neighbour)
    back, flooder = await connect(node, token=ann.token), await connect(node, token=neighbour.token)
    await back.join(room)
    await flooder.ask("act", room=other_room, action=STEP, padding="x" * 8_000_000)
    await asyncio.sleep(1)  # For the connection's own rate.
    assert "for one address" in (await (await connect(node)).act(room, STEP))["message"]
    assert (await back.act(room, STEP))["type"] == "update"


async def test_a_player_is_charged_across_connections_even_for_a_resume_that_is_reset(start_node, connect):
    unlimited, node = start_node("--max-chat", "15000"), start_node("--rate-limit", "3")
    ann = await connect(unlimited)
    room = await room_of_a_megabyte(ann)

    async def resume():
        client = await connect(node, token=ann.token)
        return await client.request("join", room=room, since=1, version="another")

    assert (await resume())["reset"]
    assert "for one player" in await until_refused(resume)


async def test_what_is_stored_is_bounded_and_chat_does_not_use_up_moves(start_node, connect):
    node = start_node("--rate-limit", "1000", "--address-bytes", "400000")
    light, dark = await connect(node), await connect(node)
    room = await start_ur(light, dark)
    chat = {"type": "chat", "text": "x" * 500}
    assert "chat stored an hour for one player" in await until_refused(lambda: light.act(room, chat))

    async def chat_as_a_new_guest():
        guest = await connect(node)
        reply = await guest.request("create", game="scoreboard", options={"players": 16})
        return reply if reply["type"] == "error" else await guest.act(reply["room"], chat)

    assert "chat stored an hour for one address" in await until_refused(chat_as_a_new_guest)
    await dark.wait_seq(room, light.seq[room])
    for _ in range(4):
        await play_move(room, light, dark)


async def test_moves_are_bounded_by_what_they_store(start_node, connect):
    ann = await connect(start_node("--rate-limit", "1000", "--address-bytes", "400000"))
    room = await start_scoreboard(ann, ends=False)
    assert "50000 bytes of moves" in await until_refused(lambda: ann.act(room, STEP))


async def test_an_opponents_flood_does_not_go_ahead_of_a_move(start_node, connect):
    node = start_node("--rate-limit", "1000")
    flooder, other = await connect(node), await connect(node)
    room = await start_scoreboard(flooder, other)
    before, chat = other.seq[room], {"type": "act", "room": room, "action": {"type": "chat", "text": "x"}}
    tabs = [await connect(node, token=flooder.token) for _ in range(20)]
    node.freeze()
    for tab in tabs:
        tab.socket.transport.write(frame(Opcode.TEXT, json.dumps(chat).encode()) * 15)
    step = {"type": "act", "room": room, "action": STEP, "id": 0}
    other.socket.transport.write(frame(Opcode.TEXT, json.dumps(step).encode()))
    node.thaw()
    assert (await other.wait_frame("update", id=0))["seq"] < before + 20


async def test_a_spectator_who_is_sent_too_much_is_closed_and_a_quiet_neighbour_is_not(start_node, connect):
    unlimited, node = start_node("--max-chat", "15000"), start_node("--rate-limit", "1")
    ann, bob = await connect(unlimited), await connect(unlimited)
    noisy, quiet = await start_scoreboard(ann), await start_scoreboard(bob)
    neighbour = await connect(node)
    await neighbour.join(quiet)
    watchers = [await connect(node) for _ in range(15)]  # Enough that a slow machine outruns their rate.
    for watcher in watchers:
        await watcher.join(noisy)
    for _ in range(1000):
        if not any(watcher.closed for watcher in watchers):
            await ann.ask("act", room=noisy, action=LONG_CHAT)
    assert {watcher.socket.close_code for watcher in watchers if watcher.closed} == {1008}
    await neighbour.wait_seq(quiet, (await bob.act(quiet, STEP))["seq"])


async def test_every_outcome_is_counted_from_zero(start_node):
    metrics = (await get(f"{start_node().http}/metrics")).text
    for outcome in ("ok", "unavailable", "internal", "rate_limited"):
        assert f'astragal_commands_total{{outcome="{outcome}"}} 0.0' in metrics
