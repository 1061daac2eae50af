"""`Idempotency-Key`: a repeat of a request gets the first answer, and changes nothing.

Nothing is locked, so a node that dies holds nobody up. Attempts that overlap, or follow one that stored no
answer, all reach the handler with the same nonce, and the effect itself refuses to happen twice, or after
a refusal.
"""

import contextlib
import hashlib
from collections.abc import Awaitable, Callable

import orjson
from starlette.responses import Response

from astragal.api.http.responses import refusal_response, response
from astragal.refusal import Refused
from astragal.store.requests import RequestStore

LONGEST_KEY = 255


async def once(
    store: RequestStore, sender: str, key: str, asked: object, run: Callable[[str], Awaitable[Response]]
) -> Response:
    if not 0 < len(key) <= LONGEST_KEY:
        raise Refused("bad_request", f"`Idempotency-Key` must have 1 to {LONGEST_KEY} characters")
    name = orjson.dumps([sender, key]).decode()
    fingerprint = hashlib.sha256(orjson.dumps(asked, option=orjson.OPT_SORT_KEYS)).hexdigest().encode()
    first = await store.begin(name, fingerprint)
    if first.fingerprint != fingerprint:
        raise Refused("key_reused", "this `Idempotency-Key` has come with another route or body before")
    if first.status:
        return response(first.body, "application/json", first.status)
    try:
        reply = await run(first.nonce)
    except Refused as refusal:
        if not refusal.is_final:
            raise
        reply = refusal_response(refusal)
    with contextlib.suppress(Refused):  # A repeat then finds the effect, and gives this answer again.
        await store.answer(name, first.nonce, reply.status_code, bytes(reply.body))
    return reply
