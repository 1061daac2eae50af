"""A hosted issuer's public keys, which a node keeps so that checking a token seldom waits for the issuer."""

import asyncio
import logging
import time

import jwt

from astragal.refusal import Refused

log = logging.getLogger(__name__)

_REFRESH_PAUSE = 300.0
_COOLDOWN = 5.0
"""After a fetch that did not bring the key that was wanted. Anyone can make up a `kid`."""
_TIMEOUT = 3.0


class Issuer:
    def __init__(self, jwks_url: str) -> None:
        # The client's own cache forgets the keys while the issuer is down, and then asks for every token.
        self._client = jwt.PyJWKClient(
            jwks_url, cache_jwk_set=False, timeout=_TIMEOUT, headers={"User-Agent": "astragal"}
        )
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetching: asyncio.Task[None] | None = None
        self._answers = True
        self._quiet_until = 0.0

    async def key(self, kid: str | None) -> jwt.PyJWK:
        if kid not in self._keys and time.monotonic() >= self._quiet_until:
            await self._refresh()
            if kid not in self._keys:
                self._quiet_until = time.monotonic() + _COOLDOWN
        if kid in self._keys:
            return self._keys[kid]
        if self._answers:
            raise Refused("unauthorized", f"the issuer has no key with the token's `kid`, {kid!a:.60}")
        raise Refused("unavailable", "the issuer's keys cannot be fetched; send the same request again")

    async def run(self) -> None:
        """Until cancelled: learn of new keys ahead of their use, and drop those that were withdrawn."""
        while True:
            await self._refresh()
            await asyncio.sleep(_REFRESH_PAUSE if self._answers else _COOLDOWN)

    async def _refresh(self) -> None:
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        await asyncio.shield(self._fetching)

    async def _fetch(self) -> None:
        try:
            keys = await asyncio.wait_for(asyncio.to_thread(self._client.get_signing_keys), _TIMEOUT)
            self._keys, self._answers = {key.key_id: key for key in keys}, True
        except Exception as error:  # What a bad answer raises depends on how it is bad.
            if self._answers:
                log.warning("--jwks-url gives no keys, so those that this node has stay in use: %r", error)
            self._answers = False
