import asyncio
import gzip

import pytest
import redis
from websockets.exceptions import InvalidStatus

from astragal.api.tokens import issue
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.waiting import eventually

SECRET = "secret" * 6


@pytest.mark.parametrize(
    ("path", "status", "content_type"),
    [
        ("/healthz", 200, "text/plain"),
        ("/readyz", 200, "text/plain"),
        ("/", 200, "text/html"),
        ("/r/anyroom", 200, "text/html"),
        ("/astragal.js", 200, "text/javascript"),
        ("/api/rooms", 200, "application/json"),
        ("/api/rooms?status=lost", 400, "application/json"),
        ("/api/rooms/nosuchroom/record", 404, "application/json"),
        ("/api/rooms/nosuchroom/record?since=-1", 400, "application/json"),
        ("/api/results", 401, "application/json"),
        ("/web/../__init__.py", 404, "application/json"),
        ("/nowhere", 404, "application/json"),
        ("/ws", 426, "text/plain"),
    ],
)
async def test_routes(server, path, status, content_type):
    reply = await get(server.http + path)
    assert (reply.status, reply.headers.get_content_type()) == (status, content_type)


async def raw(node, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", node.port)
    writer.write(request)
    writer.write_eof()  # Or the connection would be kept alive.
    reply = await reader.read()
    writer.close()
    return reply


async def test_head_has_no_body_and_other_methods_are_answered(server):
    assert (await raw(server, b"HEAD /healthz HTTP/1.0\r\n\r\n")).endswith(b"close\r\n\r\n")
    assert (await raw(server, b"DELETE / HTTP/1.1\r\n\r\n")).startswith(b"HTTP/1.1 405")
    assert (await raw(server, b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi")).startswith(b"HTTP/1.1 405")
    assert (await raw(server, b"GET /" + b"x" * 40_000)).startswith(b"HTTP/1.1 400")


async def test_allow_origin_decides_which_pages_may_connect_and_read(start_node, server, connect):
    node = start_node("--allow-origin", "https://games.example")
    for origin in ("https://games.example", node.http, None):
        await connect(node, origin=origin)
    with pytest.raises(InvalidStatus, match="403"):
        await connect(node, origin="https://other.example")

    async def shared_with(node, origin):
        return (await get(f"{node.http}/api/rooms", headers={"Origin": origin})).headers[
            "Access-Control-Allow-Origin"
        ]

    assert await shared_with(node, "https://games.example") == "https://games.example"
    assert await shared_with(node, "https://other.example") is None
    assert await shared_with(server, "https://other.example") == "*"


async def test_a_record_comes_in_pages_and_holds_what_members_saw(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    moved = await play_move(room, ann, bob)
    for _ in range(1000):
        await ann.act(room, {"type": "chat", "text": "hi"})
    first = (await get(f"{server.http}/api/rooms/{room.upper()}/record")).json()
    second = (await get(f"{server.http}/api/rooms/{room}/record?since={first['next']}")).json()
    assert (first["format"], first["room"], second["next"]) == (1, ann.state[room]["room"], None)
    assert [update["seq"] for update in first["updates"] + second["updates"]] == list(range(1, 1004))
    assert first["updates"][2]["events"] == moved["events"]


async def test_results_give_every_finished_room_once_to_an_admin(start_node, connect):
    node = start_node(env={"ASTRAGAL_SECRET": SECRET})
    ann, bob = await connect(node), await connect(node)
    admin, cursor = issue(SECRET, "backend", admin=True), ""
    assert (await get(f"{node.http}/api/results", token=ann.token)).status == 403
    assert (await get(f"{node.http}/api/results?cursor=junk", token=admin)).status == 400

    for count in (40, 0, 3):
        rooms = [await start_ur(ann, bob) for _ in range(count)]
        for room in rooms:
            await ann.act(room, "resign")
            await ann.act(room, {"type": "chat", "text": "well played"})
        page = (await get(f"{node.http}/api/results?cursor={cursor}", token=admin)).json()
        cursor = page["cursor"]
        assert sorted(result["room"] for result in page["results"]) == sorted(rooms)
    fields = {"room", "game", "options", "host", "seats", "result", "scores", "meta", "at"}
    assert page["results"][0].keys() == fields
    assert page["results"][0]["result"] == {"winners": [1], "how": "resigned"}


async def test_metrics_count_connections_rooms_and_outcomes_behind_a_token(start_node, connect):
    node = start_node("--metrics-token", "sesame")
    ann = await connect(node)
    await ann.act(await ann.create(), "resign")
    assert (await get(f"{node.http}/metrics", token="wrong")).status == 401
    lines = (await get(f"{node.http}/metrics", token="sesame")).text.splitlines()
    assert {
        "astragal_connections 1.0",
        "astragal_rooms 1.0",
        'astragal_commands_total{outcome="ok"} 2.0',
        'astragal_commands_total{outcome="not_playing"} 1.0',
        "astragal_commit_seconds_count 1.0",
        "astragal_conflicts_total 0.0",
        "astragal_timer_lateness_seconds_count 0.0",
    } <= set(lines)


async def test_a_client_that_closes_its_half_still_gets_its_answer(server):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(b"GET /api/rooms HTTP/1.1\r\n\r\n")
    writer.write_eof()
    assert (await reader.read()).startswith(b"HTTP/1.1 200")
    writer.close()


async def test_old_results_are_dropped(start_node, connect, redis_url, prefix):
    node = start_node("--results-ttl", "1", env={"ASTRAGAL_SECRET": SECRET})
    ann = await connect(node)
    await ann.act(await ann.create("ur", {"bot": "easy"}), "resign")
    with redis.Redis.from_url(redis_url) as client:
        await eventually(lambda: not client.keys(f"{prefix}:*:results"))
    assert (await get(f"{node.http}/api/results", token=issue(SECRET, "b", admin=True))).json()[
        "results"
    ] == []


async def test_the_pages_files_are_compressed_and_revalidated(server):
    plain = await get(f"{server.http}/astragal.js")
    packed = await get(f"{server.http}/astragal.js", headers={"Accept-Encoding": "br, gzip"})
    assert gzip.decompress(packed.body) == plain.body
    assert (
        await get(f"{server.http}/astragal.js", headers={"If-None-Match": plain.headers["ETag"]})
    ).status == 304
