"""Records as people save them, and the shape that the checks rely on."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any, Literal, NotRequired, TypedDict

import msgspec
import orjson

from astragal_client.errors import BadRecord
from astragal_client.records import FORMAT, Record

MOST_FILE_BYTES = 256 << 20
"""The longest room that the default limits allow takes about a sixth of this."""

_BETWEEN_PAGES = re.compile(r"[\s\ufeff]*")

Event = dict[str, Any]


class Unreadable(Exception):
    """There is no whole record to check, which says nothing about the room."""


class _Event(TypedDict):
    type: str


class _Update(TypedDict):
    seq: int
    events: list[_Event]


class _Seat(TypedDict):
    name: str


class _Result(TypedDict):
    winners: list[int]
    how: str


class _Room(TypedDict):
    id: str
    game: str
    options: dict[str, Any]
    status: Literal["waiting", "playing", "finished"]
    seats: list[_Seat | None]
    commitment: str
    result: _Result | None


class _Page(TypedDict):
    room: _Room
    catalogue: NotRequired[dict[str, Any] | None]
    updates: list[_Update]


def check_shape(record: Record) -> None:
    if record.get("format") != FORMAT:
        raise Unreadable(f"the record has format {record.get('format')!r:.20}; this version reads {FORMAT}")
    try:
        msgspec.convert(record, _Page)
    except msgspec.ValidationError as error:
        raise BadRecord(f"the record is malformed: {str(error).replace('`$.', '`')}") from None


def events_of(record: Record, kind: str) -> list[Event]:
    return [event for update in record["updates"] for event in update["events"] if event["type"] == kind]


def read_pages(file: IO[bytes], name: str) -> list[Record]:
    """The pages in a file: one, several one after another, or a JSON list of them."""
    data = file.read(MOST_FILE_BYTES + 1)
    if len(data) > MOST_FILE_BYTES:
        raise Unreadable(f"{name} is larger than {MOST_FILE_BYTES >> 20} MiB, the most that a record may be")
    try:
        values = list(_json_values(data.decode(json.detect_encoding(data))))
        orjson.dumps(values)  # Refuses what no server sends: lone surrogates, huge numbers, deep nesting.
    except UnicodeDecodeError:
        raise Unreadable(f"{name} is not text in UTF-8, so it is not a room's record") from None
    except RecursionError:
        raise Unreadable(f"{name} is nested too deeply to be a room's record") from None
    except (ValueError, orjson.JSONEncodeError) as error:
        raise Unreadable(f"{name} is not a room's record in JSON: {error}") from None
    pages = [page for value in values for page in (value if isinstance(value, list) else [value])]
    if not pages:
        raise Unreadable(f"{name} is empty")
    for page in pages:
        if isinstance(page, dict) and page.keys() >= {"code", "message"}:
            raise Unreadable(f"{name} holds a server's error instead of a record: {page['message']!s:.200}")
        if not isinstance(page, dict) or not page.keys() >= {"format", "updates"}:
            raise Unreadable(f"{name} is not a room's record, which has `format`, `room` and `updates`")
    return pages


def _json_values(text: str) -> Iterator[Any]:
    decoder, place = json.JSONDecoder(), 0
    while (gap := _BETWEEN_PAGES.match(text, place)) and gap.end() < len(text):
        value, place = decoder.raw_decode(text, gap.end())
        yield value


def join_pages(pages: Sequence[Record]) -> Record:
    """One record from its pages, in any order. The last page has the room as it is by then."""
    for page in pages:
        check_shape(page)
    rooms = sorted({page["room"]["id"] for page in pages})
    if len(rooms) > 1:
        raise Unreadable(f"these are pages of different rooms, {rooms[0]} and {rooms[1]}: give one at a time")
    if len({page["room"]["commitment"] for page in pages}) > 1:
        raise BadRecord("the pages disagree about the commitment")
    ordered = sorted(pages, key=lambda page: page["updates"][0]["seq"] if page["updates"] else float("inf"))
    last = ordered[-1]
    if last.get("next") is not None:
        raise Unreadable(f"the record has more pages: add the one at ?since={last['next']!s:.20}")
    return {**last, "updates": [update for page in ordered for update in page["updates"]]}
