"""What a game asks of the world: a call, or a room. It leaves a named request in the state for a node."""

import hmac
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec
import orjson
from msgspec.structs import replace

from astragal.game import _OUTSIDE, Seat, _name_of
from astragal.room.ids import derived_id
from astragal.room.state import Call, Child, Request, Result, State, encode

MOST_REQUESTS = 64
MOST_BYTES = 256 * 1024
LONGEST_TIMEOUT = 600


def as_json(value: object, what: str) -> Any:
    """The value as it comes back from storage. Raises TypeError or ValueError."""
    try:
        data = orjson.dumps(msgspec.to_builtins(value, str_keys=True))  # orjson bounds the nesting.
    except (TypeError, ValueError, RecursionError) as error:
        raise TypeError(f"{what} must be JSON: {error}") from None
    if len(data) > MOST_BYTES:
        raise ValueError(f"{what} may take {MOST_BYTES} bytes as JSON, not {len(data)}")
    return orjson.loads(data)


def call(function: Callable[..., Any], arguments: Sequence[Any], timeout: float) -> Call:
    if _OUTSIDE.get(_name_of(function)) is not function:
        raise TypeError(f"mark {function!r} with @astragal.game.outside, so that any node can find it")
    if not 0 < timeout <= LONGEST_TIMEOUT:
        raise ValueError(f"a call's timeout is above 0 and up to {LONGEST_TIMEOUT} seconds")
    return Call(_name_of(function), as_json(arguments, "a call's arguments"), timeout)


def child(game: str, options: Mapping[str, Any], seats: Sequence[Seat]) -> Child:
    if type(game) is not str or not isinstance(options, Mapping) or not seats:
        raise TypeError("a room takes a game's name, a dict of options, and a list of seats")
    return Child(game, as_json(dict(options), "a room's options"), tuple(seats))


def ask(state: State, seed: bytes, name: str, errand: Call | Child, sender: str | None) -> str:
    """Put the request in the place of any of that name, and return its id."""
    if type(name) is not str:
        raise TypeError(f"a request's name is text, not {name!r}")
    if name not in state.requests and len(state.requests) >= MOST_REQUESTS:
        raise ValueError(f"a room may wait for {MOST_REQUESTS} calls and rooms at once")
    # No draw's message is as short as this key's. The errand counts, as a failover can repeat a `seq`.
    request_id = derived_id(hmac.digest(seed, b"requests", "sha256"), encode([state.seq, name, errand]))
    payer = sender if isinstance(errand, Call) else None
    state.requests = {**state.requests, name: Request(request_id, errand, state.at, payer)}
    return request_id


def end(state: State, name: str, winners: Sequence[int], how: str) -> None:
    """Ask for the room of that name to be ended, if it has not answered. Only the first wish counts."""
    request = state.requests.get(name)
    if request is None or request.ending or request.reply:
        return
    if not isinstance(request.errand, Child):
        raise ValueError(f"{name!r} is a call, not a room")
    seats = range(len(request.errand.seats))
    if type(how) is not str or not all(type(seat) is int and seat in seats for seat in winners):
        raise ValueError(f"that room ends with winners from 0 to {seats[-1]}, and a word for `how`")
    ending = replace(request, ending=Result(tuple(winners), how), due=state.at)
    state.requests = {**state.requests, name: ending}


def due(state: State) -> dict[str, float]:
    """When each request next needs a node, by id. A paused game hears no answers."""
    paused = state.seating.paused
    return {each.id: each.due for each in state.requests.values() if not (paused and each.reply)}


def find(state: State, request_id: str) -> Request | None:
    return next((request for request in state.requests.values() if request.id == request_id), None)


def new_rooms(before: State | None, after: State) -> set[str]:
    """The ids of those that a command has asked for."""
    rooms = {each.id for each in after.requests.values() if isinstance(each.errand, Child)}
    return rooms - {each.id for each in before.requests.values()} if before else rooms


def left_at_the_end(state: State) -> dict[str, Request]:
    """What was asked is still carried out, but nobody waits for an answer."""
    requests = state.requests.items()
    return {name: each for name, each in requests if not each.reply and (each.ending or not each.opened)}
