"""Plain HTTP requests to a node."""

import asyncio
import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.support.waiting import DEADLINE


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


def fetch(url, headers=None, method="GET", token=None, tls=None, body=None):
    """One request, with no proxy and no redirect. An error status is a response like any other."""
    scheme, host, *_ = urlsplit(url)
    if scheme == "https":
        connection = http.client.HTTPSConnection(host, timeout=DEADLINE, context=tls)
    else:
        connection = http.client.HTTPConnection(host, timeout=DEADLINE)
    headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
    try:
        connection.request(method, url.removeprefix(f"{scheme}://{host}") or "/", body, headers)
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read())
    finally:
        connection.close()


async def get(url, **options):
    """`fetch`, off the event loop."""
    return await asyncio.to_thread(fetch, url, **options)
