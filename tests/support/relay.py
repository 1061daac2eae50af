"""A go-between for a client and a real node, through which a test can lose, forge and cut."""

import asyncio
import contextlib
import json
from urllib.request import urlopen

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from tests.support.processes import free_port


class Relay:
    """`async with Relay(node) as relay`. `requests` holds all that clients sent.

    `on_frame(frame)` returns what the client gets in its place: a frame, a list of them, or None.
    `on_page(page)` may edit a record's page. While `is_open` is false, connections are refused.
    """

    def __init__(self, node):
        self.node = node
        self.port = free_port()
        self.url = f"ws://127.0.0.1:{self.port}/ws"
        self.requests = []
        self.on_frame = lambda frame: frame
        self.on_page = lambda page: None
        self.is_open = True
        self._clients = set()

    async def __aenter__(self):
        self._server = await serve(self._relay, "127.0.0.1", self.port, process_request=self._http)
        return self

    async def __aexit__(self, *_):
        self.cut()
        self._server.close()
        await self._server.wait_closed()

    def sent(self, type):
        return [request for request in self.requests if request["type"] == type]

    def cut(self, stay_shut=False):
        self.is_open = not stay_shut
        for client in self._clients:
            client.transport.abort()

    async def _http(self, connection, request):
        if not self.is_open:
            return connection.respond(503, "shut")
        if request.path == "/ws":
            return None
        page = await asyncio.to_thread(self._fetch, request.path)
        self.on_page(page)
        return connection.respond(200, json.dumps(page))

    def _fetch(self, path):
        with urlopen(self.node.http + path) as response:
            return json.load(response)

    async def _relay(self, client):
        self._clients.add(client)
        async with connect(self.node.url, max_size=None, proxy=None) as node:
            downward = asyncio.create_task(self._pass_down(node, client))
            with contextlib.suppress(ConnectionClosed):
                async for text in client:
                    self.requests.append(json.loads(text))
                    await node.send(text)
            downward.cancel()
        self._clients.remove(client)

    async def _pass_down(self, node, client):
        with contextlib.suppress(ConnectionClosed):
            async for text in node:
                frames = self.on_frame(json.loads(text)) or []
                for frame in frames if isinstance(frames, list) else [frames]:
                    await client.send(json.dumps(frame))
        client.transport.abort()
