"""Fetch a room's record, and check its dice with no knowledge of the game's rules."""

import asyncio
import hashlib
import hmac
import itertools
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from typing import Any, TypeVar, cast
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import orjson

from astragal_client.addresses import http_url
from astragal_client.connection import backoff
from astragal_client.errors import AstragalError, BadRecord, Unavailable, error_from
from astragal_client.shapes import Review

__all__ = ["DiceCheck", "Record", "check_dice", "fetch_record"]

Record = dict[str, Any]
_Fetched = TypeVar("_Fetched")

FORMAT = 1
_TRY_AGAIN = (429, 502, 503, 504)
_RATE_LIMITED_TRIES = 20


def fetch_record(server: str, room: str, timeout: float = 10, *, token: str | None = None) -> Record:
    """Every page of a room's record, joined into one. It blocks; `Room.record` does not.

    A private room needs the `token` of one of its players.
    """
    url = f"{_room_url(server, room)}/record"
    updates: list[Any] = []
    query = ""
    while True:
        page = _fetch_page(url + query, timeout, token)
        updates += page["updates"]
        if page.get("next") is None:
            return {**page, "updates": updates}
        previous, query = query, "?" + urlencode({"since": page["next"]})
        if query == previous:
            raise BadRecord(f"{url} gives the same page again and again")


def fetch_review(server: str, room: str, timeout: float = 10, *, token: str | None = None) -> Review:
    url = f"{_room_url(server, room)}/review"
    review = fetch_json(url, timeout, token)
    if not isinstance(review.get("moves"), list):
        raise AstragalError(f"{url} is not a room's review")
    return cast(Review, review)


async def fetch_record_from_any(
    servers: Sequence[str], room: str, timeout: float, token: str | None = None
) -> Record:
    return await from_any(servers, timeout, lambda server: fetch_record(server, room, timeout, token=token))


async def from_any(servers: Sequence[str], timeout: float, fetch: Callable[[str], _Fetched]) -> _Fetched:
    """Ask each node in turn, for `timeout` seconds or until all have been asked."""
    deadline = time.monotonic() + timeout
    failures = 0
    while True:
        try:
            return await asyncio.to_thread(fetch, servers[failures % len(servers)])
        except Unavailable:
            failures += 1
            if failures >= len(servers) and time.monotonic() > deadline:
                raise
        await asyncio.sleep(backoff(failures // len(servers)))


def _room_url(server: str, room: str) -> str:
    return f"{http_url(server)}/api/rooms/{quote(room.strip(), safe='')}"


def _fetch_page(url: str, timeout: float, token: str | None) -> Record:
    page = fetch_json(url, timeout, token)
    if not isinstance(page.get("updates"), list):
        raise BadRecord(f"{url} is not a room's record")
    return page


def fetch_json(url: str, timeout: float, token: str | None = None) -> dict[str, Any]:
    request = Request(url)
    if token:  # A redirect may lead to another host.
        request.add_unredirected_header("Authorization", f"Bearer {token.strip()}")
    for attempt in itertools.count(1):
        try:
            with urlopen(request, timeout=timeout) as response:
                page = _json_object(response.read())
            break
        except HTTPError as refusal:
            with refusal:
                if refusal.code != 429 or attempt == _RATE_LIMITED_TRIES:
                    raise _error_of(refusal, url) from None
            time.sleep(backoff(attempt))
        except (OSError, HTTPException) as error:
            raise Unavailable(f"cannot fetch {url}: {getattr(error, 'reason', error)}") from None
    return page


def _error_of(refusal: HTTPError, url: str) -> AstragalError:
    body = _json_object(refusal.read())
    message = body.get("message", f"{url} answered HTTP {refusal.code}")
    if refusal.code in _TRY_AGAIN:
        return Unavailable(message)
    return error_from(body) if "code" in body else AstragalError(message)


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


@dataclass
class Witness:
    """What a client sent and saw live, which an honest record must hold."""

    commitment: str
    _sent: dict[str, int | None] = field(default_factory=dict)
    _seen: dict[int, tuple[int, int]] = field(default_factory=dict)

    def sent(self, seq: int | None, entropy: str) -> None:
        """The server accepted this entropy, in update `seq` if that is known."""
        self._sent[entropy] = seq

    def saw(self, seq: int, events: Sequence[Mapping[str, Any]]) -> None:
        self._seen[seq] = _fingerprint(events, "entropy"), _fingerprint(events, "rolled")

    def copy(self) -> "Witness":
        return replace(self, _sent=dict(self._sent), _seen=dict(self._seen))

    def confirm(self, record: Record) -> None:
        """Raise `BadRecord` unless the record, whose updates count from 1, agrees."""
        if record["room"]["commitment"] != self.commitment:
            raise BadRecord("the record's commitment is not the one that was shown live")
        updates = record["updates"]
        for seq, (entropy, throws) in self._seen.items():
            if seq > len(updates):
                raise BadRecord(f"update {seq} was seen live, but the record ends at {len(updates)}")
            events = updates[seq - 1]["events"]
            if _fingerprint(events, "entropy") != entropy:
                raise BadRecord(f"update {seq}: the entropy is not what was seen live")
            if _throws_are_public(record) and _fingerprint(events, "rolled") != throws:
                raise BadRecord(f"update {seq}: the throws are not those that were seen live")
        recorded = {e["value"]: u["seq"] for u in updates for e in u["events"] if e["type"] == "entropy"}
        for value, place in self._sent.items():
            if value not in recorded or place not in (None, recorded[value]):
                where = f"update {place}" if place else "the record"
                raise BadRecord(f"{where} lacks the entropy {value!r} that this client sent")


def _fingerprint(events: Iterable[Mapping[str, Any]], kind: str) -> int:
    chosen = [event for event in events if event["type"] == kind]
    if not chosen:
        return 0
    return int.from_bytes(hashlib.sha256(orjson.dumps(chosen, option=orjson.OPT_SORT_KEYS)).digest()[:16])


def _throws_are_public(record: Record) -> bool:
    """Only Ur's events are known to say which draw gave what."""
    return bool(record["room"]["game"] == "ur")


@dataclass(frozen=True)
class DiceCheck:
    """A check that found nothing wrong. Without a revealed seed, no throw could be recomputed."""

    revealed: bool
    throws: int
    entropies: int


def check_dice(record: Record, witness: Witness | None = None) -> DiceCheck:
    """Check the seed against the commitment and recompute every throw, or raise `BadRecord`."""
    try:
        if record["format"] != FORMAT:
            raise BadRecord(f"the record has format {record['format']!r}; this client reads format {FORMAT}")
        for expected, update in enumerate(record["updates"], 1):
            if update["seq"] != expected:
                raise BadRecord(f"update {expected} is missing: the next in the record is {update['seq']!r}")
        if witness:
            witness.confirm(record)
        return _recompute(record, _revealed_seed(record))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks the field {error}" if isinstance(error, KeyError) else str(error)
        raise BadRecord(f"the record is malformed: {cause}") from None


def _revealed_seed(record: Record) -> bytes | None:
    endings = [event for each in record["updates"] for event in each["events"] if event["type"] == "finished"]
    if not endings:
        return None
    if endings[0]["seed"] is None:
        if _throws_are_public(record):
            raise BadRecord("the room has finished, but its seed was not revealed")
        return None
    seed = bytes.fromhex(endings[0]["seed"])
    if hashlib.sha256(seed).hexdigest() != record["room"]["commitment"]:
        raise BadRecord("the revealed seed does not match the commitment")
    return seed


def _recompute(record: Record, seed: bytes | None) -> DiceCheck:
    mix, draws, throws, entropies = bytes(32), 0, 0, 0
    for update in record["updates"]:
        for event in update["events"]:
            kind = event["type"]
            if kind == "entropy":
                mix = hashlib.sha256(mix + event["value"].encode()).digest()
                entropies += 1
            elif seed and _throws_are_public(record) and _is_a_draw(event):
                # A server that could skip a draw could choose among throws.
                if event["draw"] != draws:
                    fault = f"draw {draws} is due, but `{kind}` uses draw {event['draw']!r}"
                else:
                    fault = _fault(
                        event, int.from_bytes(hmac.digest(seed, mix + draws.to_bytes(8), "sha256"))
                    )
                if fault:
                    raise BadRecord(f"update {update['seq']}: {fault}")
                draws += 1
                throws += kind == "rolled"
    return DiceCheck(revealed=seed is not None, throws=throws, entropies=entropies)


def _is_a_draw(event: Mapping[str, Any]) -> bool:
    return event["type"] == "rolled" or (event["type"] == "game_started" and event.get("draw") is not None)


def _fault(event: Mapping[str, Any], drawn: int) -> str:
    """What is wrong with an event that claims this draw; empty if nothing is."""
    gives = f"draw {event['draw']} gives"
    if event["type"] == "game_started":
        first = drawn % 2
        return (
            "" if event["first"] == first else f"{gives} seat {first} the first move, not {event['first']!r}"
        )
    dice = [drawn >> die & 1 for die in range(len(event["dice"]))]
    if event["dice"] != dice:
        return f"{gives} the dice {dice}, not {event['dice']!r}"
    if any(dice) and event["roll"] != sum(dice):
        return f"{gives} a roll of {sum(dice)}, not {event['roll']!r}"
    return ""
