"""Posting events to a URL, signed as Standard Webhooks has it."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import httpx
import orjson
import standardwebhooks

from astragal.refusal import Refused
from astragal.shards import SHARDS

_TIMEOUT = 15.0


class Webhook:
    def __init__(self, url: str, secrets: Sequence[str]) -> None:
        self._url = url
        self._signers = [standardwebhooks.Webhook(secret) for secret in secrets]
        # One at a time for each shard, so none waits for a connection.
        limits = httpx.Limits(max_connections=len(SHARDS), max_keepalive_connections=8)
        self.client = httpx.AsyncClient(limits=limits, timeout=None, headers={"User-Agent": "Astragal"})

    async def post(self, event: dict[str, Any]) -> None:
        body, now = orjson.dumps(event), datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": event["id"],
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(
                each.sign(event["id"], now, body.decode()) for each in self._signers
            ),
        }
        try:
            async with asyncio.timeout(_TIMEOUT):
                answer = await self.client.post(self._url, content=body, headers=headers)
        except TimeoutError:
            raise Refused("unavailable", f"the receiver did not answer within {_TIMEOUT:g} s") from None
        except httpx.HTTPError as error:
            raise Refused("unavailable", f"the receiver cannot be reached: {error!r}") from None
        if not answer.is_success:
            raise Refused("unavailable", f"the receiver answered {answer.status_code}")
