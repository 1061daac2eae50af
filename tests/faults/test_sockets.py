"""Clients that stop reading, and clients that vanish."""

import asyncio
import json
import socket

from tests.support.client import Client
from tests.support.play import assert_told_only, gauge, gauge_reaches, history, resume, start_scoreboard

MIB = 1 << 20


async def memory(node):
    return await gauge(node, "process_resident_memory_bytes")


async def test_a_spectator_who_stops_reading_is_cut_and_holds_nobody_up(start_node, connect):
    node = start_node("--max-chat", 15_000, "--max-room-bytes", 256 * MIB)
    player, watcher = await connect(node), await connect(node)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", node.port))
    stalled = await connect(node, sock=narrow)
    room = await start_scoreboard(player)
    for spectator in (watcher, stalled):
        await spectator.join(room)
    stalled.socket.transport.pause_reading()
    before, growth = await memory(node), 0

    chat = {"type": "chat", "text": "x" * 15_000}
    for _ in range(20):  # 30 MB in all, which is far more than the kernel takes off the node's hands.
        for _ in range(100):
            await player.ask("act", room=room, action=chat)
        await watcher.wait_seq(room, player.seq[room])
        growth = max(growth, await memory(node) - before)
    await gauge_reaches(node, "astragal_connections", 2)
    assert growth < 12 * MIB

    stalled.socket.transport.resume_reading()
    assert await stalled.wait_closed() == 1006
    assert stalled.seq[room] < 1000
    assert (await resume(await connect(node), room, stalled))["seq"] == player.seq[room]
    assert_told_only(await history(node, room), watcher, room)


async def test_dropped_connections_leave_nothing_behind(start_node, connect, store):
    node = start_node(redis_url=store.url)
    host = await connect(node)
    rooms = [await start_scoreboard(host) for _ in range(40)]
    await host.close()

    async def come_and_go(first, rounds):
        for number in range(rounds):
            client = await Client.open(node.url, compression=None)
            await client.socket.send('{"type":"hello"}')
            join = {"type": "join", "room": rooms[(first + number) % len(rooms)]}
            await client.socket.send(json.dumps(join))
            if number % 4:  # The others are gone before their answer.
                await client.wait_frame("joined")
            await client.drop()

    async def memory_after(rounds):
        await asyncio.gather(*(come_and_go(first, rounds // 20) for first in range(20)))
        for name in ("connections", "rooms", "subscriptions"):
            await gauge_reaches(node, f"astragal_{name}", 0)
        return await memory(node)

    warmed = await memory_after(3000)
    # Were a connection's objects or a room's task kept, each round would cost over a kilobyte.
    assert await memory_after(7000) - warmed < 4 * MIB
    assert store.call("PUBSUB", "SHARDCHANNELS") == []
    assert {store.call("HGET", key, "presence") for key in store.call("KEYS", "*:room:*")} == {"{}"}
    assert "Traceback" not in node.log()
