"""Keep-alive, and the limits on what a connection may send."""

import asyncio
import contextlib
import http.client
import io
import json

import pytest
from websockets.frames import Frame, Opcode

from astragal.api.tokens import issue
from tests.support.http import get
from tests.support.waiting import DEADLINE, eventually

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
UPGRADE = (
    b"GET /ws HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\r\n\r\n"
)
CHUNKED = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"


class Connection:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    async def ask(self, request=b""):
        """The next answer's status, headers and body."""
        self.writer.write(request)
        async with asyncio.timeout(DEADLINE):
            line, _, rest = (await self.reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
            headers = http.client.parse_headers(io.BytesIO(rest))
            return (
                int(line.split()[1]),
                headers,
                await self.reader.readexactly(int(headers["Content-Length"] or 0)),
            )

    async def rest(self):
        return await asyncio.wait_for(self.reader.read(), DEADLINE)


@pytest.fixture
async def dial():
    connections = []

    async def dial(node):
        connections.append(Connection(*await asyncio.open_connection("127.0.0.1", node.port)))
        return connections[-1]

    yield dial
    for connection in connections:
        connection.writer.close()


async def test_a_connection_takes_several_requests_and_then_a_websocket(server, dial):
    connection = await dial(server)
    status, headers, _ = await connection.ask(b"POST /api/results HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi")
    assert (status, headers["Allow"], headers["Server"]) == (405, "GET, HEAD", None)
    assert headers["Date"]
    assert (await connection.ask(b"GET /api/rooms HTTP/1.1\r\n\r\n" + HEALTH))[2].startswith(b'{"rooms"')
    assert (await connection.ask())[2] == b"ok\n"
    early = Frame(Opcode.TEXT, b'{"type":"hello"}').serialize(mask=True)
    assert (await connection.ask(UPGRADE + early))[0] == 101
    assert await connection.reader.readuntil(b'"welcome"')


@pytest.mark.parametrize(
    ("sent", "status", "code"),
    [
        (b"POST / HTTP/1.1\r\nContent-Length: 65537\r\n\r\n", 413, "too_large"),
        (b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 65537\r\n\r\n", 413, "too_large"),
        (b"POST / HTTP/1.1\r\nContent-Length: 3000000\r\n\r\n" + b"x" * 3_000_000, 413, "too_large"),
        (CHUNKED + (b"400\r\n" + b"x" * 1024 + b"\r\n") * 65, 413, "too_large"),
        (CHUNKED + b"nonsense\r\n", 400, "bad_request"),
        (CHUNKED + b"0\r\nTrailer: " + b"x" * 600_000, 400, "bad_request"),
        (b"GET / HTTP/1.1\r\nLong: " + b"x" * 33_000, 400, "bad_request"),
        (b"GET / HTTP/1.1\r\n" + b"Many: x\r\n" * 4000 + b"\r\n", 400, "bad_request"),
        (b"nonsense\r\n\r\n", 400, "bad_request"),
    ],
    ids=range(9),
)
async def test_a_request_beyond_the_limits_is_refused_in_json_and_is_the_last(
    server, dial, sent, status, code
):
    connection = await dial(server)
    await connection.ask(HEALTH)
    got, headers, body = await connection.ask(sent)
    assert (got, json.loads(body)["code"], headers["Connection"]) == (status, code, "close")
    assert await connection.rest() == b""


async def test_a_long_pipeline_is_cut_short(server, dial):
    connection = await dial(server)
    connection.writer.write(HEALTH * 1000)
    assert 0 < (await connection.rest()).count(b"200 OK") < 1000


@pytest.mark.parametrize(
    "sent", [UPGRADE.replace(b"/ws", b"/healthz"), HEALTH + UPGRADE], ids=["elsewhere", "out of turn"]
)
async def test_an_upgrade_that_cannot_be_had_is_answered_as_http(server, dial, sent):
    connection = await dial(server)
    assert (await connection.ask(sent))[2] == b"ok\n"
    assert b"101" not in (await connection.rest())[:12]


@pytest.mark.parametrize("kept_alive", [False, True])
async def test_half_a_head_has_a_deadline_however_it_drips(start_node, dial, kept_alive):
    node = start_node("--hello-timeout", "0.5")

    async def used_once():
        """A stall may make the first request miss the deadline too."""
        with contextlib.suppress(OSError, EOFError):
            connection = await dial(node)
            await connection.ask(HEALTH)
            return connection

    connection = await (eventually(used_once) if kept_alive else dial(node))
    connection.writer.write(b"GET /")

    def is_cut():
        connection.writer.write(b"x")
        return connection.writer.is_closing()

    await eventually(is_cut, timeout=DEADLINE / 2)


async def test_a_kept_connection_counts_against_its_address_once(start_node, dial):
    node = start_node("--rate-limit", "30", "--address-connections", "1")
    connection = await dial(node)
    assert [(await connection.ask(HEALTH))[0] for _ in range(2)] == [200, 200]
    assert (await get(f"{node.http}/")).json()["code"] == "too_many"
    assert (await get(f"{node.http}/readyz")).status == 200
    assert (await connection.ask(UPGRADE))[0] == 101


async def test_a_backends_connections_do_not_count_against_its_address(start_node, dial):
    node = start_node("--rate-limit", "30", "--address-connections", "1", "--secret", "k" * 32)
    token = issue("k" * 32, "backend", manage=True).encode()
    request = b"GET /api/admin/status HTTP/1.1\r\nAuthorization: Bearer %b\r\n\r\n" % token
    for _ in range(3):
        backend = await dial(node)
        assert [(await backend.ask(request))[0] for _ in range(2)] == [200, 200]
    assert (await (await dial(node)).ask(UPGRADE))[0] == 101
    assert (await backend.ask(b"GET / HTTP/1.1\r\n\r\n"))[0] == 429


async def test_each_request_on_a_proxys_connection_counts_against_its_own_client(start_node, dial, connect):
    node = start_node("--rate-limit", "30", "--address-connections", "1", "--trusted-proxy", "1")
    await connect(node, additional_headers={"X-Forwarded-For": "192.0.2.1"})
    proxy = await dial(node)
    request = b"GET %b HTTP/1.1\r\nX-Forwarded-For: 192.0.2.%d\r\n\r\n"
    assert [(await proxy.ask(request % (b"/", client)))[0] for client in (2, 1, 2)] == [200, 429, 200]
    assert (await proxy.ask(request % (b"/healthz", 1)))[0] == 200


@pytest.mark.parametrize(("head", "status"), [(HEALTH, 200), (UPGRADE, 101)])
async def test_a_head_of_32_kib_passes_though_it_is_nearly_all_one_cookie(server, dial, head, status):
    cookie = b"Cookie: a=".ljust(32 * 1024 - len(head) - 2, b"x")
    assert (await (await dial(server)).ask(head[:-2] + cookie + b"\r\n\r\n"))[0] == status
