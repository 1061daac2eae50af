"""Posting events to a URL, signed as Standard Webhooks has it."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import httpx
import orjson
import standardwebhooks

from astragal.refusal import Refused

_TIMEOUT = 15.0


class Webhook:
    def __init__(self, url: str, secrets: Sequence[str]) -> None:
        self._url = url
        self._signers = [standardwebhooks.Webhook(secret) for secret in secrets]
        self._tls = httpx.create_ssl_context()
        self._idle: list[httpx.AsyncClient] = []
        """A client for each post under way, since one with many connections takes twice the CPU."""

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def post(self, event: dict[str, Any]) -> None:
        body, now = orjson.dumps(event), datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "Astragal",
            "webhook-id": event["id"],
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(
                each.sign(event["id"], now, body.decode()) for each in self._signers
            ),
        }
        client = self._idle.pop() if self._idle else httpx.AsyncClient(verify=self._tls, timeout=None)
        try:
            async with asyncio.timeout(_TIMEOUT):
                answer = await client.post(self._url, content=body, headers=headers)
        except TimeoutError:
            raise Refused("unavailable", f"the receiver did not answer within {_TIMEOUT:g} s") from None
        except httpx.HTTPError as error:
            raise Refused("unavailable", f"the receiver cannot be reached: {error!r}") from None
        finally:
            self._idle.append(client)
        if not answer.is_success:
            raise Refused("unavailable", f"the receiver answered {answer.status_code}")
