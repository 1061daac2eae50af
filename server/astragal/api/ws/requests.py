"""A client's text becomes a typed request here, once."""

from typing import Annotated, Any, Literal, get_args

import msgspec
import orjson

from astragal.api.nesting import check_nesting
from astragal.config import Settings
from astragal.game import _snake_case
from astragal.refusal import Refused
from astragal.room.definition import MOST_SEATS
from astragal.room.explaining import explain
from astragal.room.state import Status, encode

_LONGEST_ID = 128
_Seq = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
_Player = Annotated[str, msgspec.Meta(min_length=1, max_length=128)]
_Role = Literal["player", "spectator"]


class Change(msgspec.Struct, kw_only=True, gc=False):
    key: str | None = None
    entropy: str | None = None


class Hello(msgspec.Struct):
    name: str | None = None
    token: str | None = None


class Create(Change):
    game: str
    options: dict[str, Any] | None = None
    role: _Role | None = msgspec.field(default=None, name="as")
    reserve: Annotated[list[_Player | None], msgspec.Meta(max_length=MOST_SEATS)] | None = None


class Join(Change):
    room: str
    role: _Role | None = msgspec.field(default=None, name="as")
    since: _Seq | None = None
    version: str | None = None


class JoinByCode(Change):
    code: str
    role: _Role | None = msgspec.field(default=None, name="as")


class Code(msgspec.Struct):
    room: str


class Quickplay(Change):
    game: str
    options: dict[str, Any] | None = None
    follow: bool | None = None


class Act(Change):
    room: str
    action: dict[str, Any]
    seen: _Seq | None = None


class Leave(msgspec.Struct):
    room: str


class Legal(msgspec.Struct):
    room: str


class Rooms(msgspec.Struct):
    game: str | None = None
    status: str | None = None
    cursor: str | None = None


class MyRooms(msgspec.Struct):
    status: Status | None = None
    cursor: str | None = None


class Games(msgspec.Struct):
    pass


class Ping(msgspec.Struct):
    pass


_Named = Hello | Create | Join | Code | Quickplay | Act | Leave | Legal | Rooms | MyRooms | Games | Ping
Request = _Named | JoinByCode
ABOUT_A_ROOM = (Act, Join, Leave, Legal)
_SHAPES: dict[str, type[Request]] = {_snake_case(shape.__name__): shape for shape in get_args(_Named)}


def is_move(request: Request) -> bool:
    """Whether a clock may be waiting for it."""
    return type(request) is Act and request.action.get("type") not in ("chat", "rematch")


def is_chat(request: Request) -> bool:
    return type(request) is Act and request.action.get("type") == "chat"


def is_resume(request: Request) -> bool:
    return type(request) is Join and request.since is not None


def read_object(text: bytes) -> dict[str, Any]:
    try:
        message = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Refused("bad_request", f"the frame is not valid JSON: {error}") from None
    if type(message) is not dict:
        raise Refused("bad_request", "a request must be a JSON object")
    return message


def id_as_json(given: object) -> bytes | None:
    """A request's `id`, to be echoed."""
    if type(given) is int:
        return encode(given)
    if given is None:
        return None
    if type(given) is not str or len(given) > _LONGEST_ID:
        raise Refused("bad_request", f"`id` must be an integer, or text of at most {_LONGEST_ID} characters")
    return encode(given)


def read_request(message: dict[str, Any], text: bytes, settings: Settings) -> Request:
    check_nesting(message, text, settings.max_depth)
    name = message.get("type")
    shape = _SHAPES.get(name) if type(name) is str else None
    if shape is None:
        raise Refused("bad_request", f"`type` must be one of {', '.join(_SHAPES)}; not {name!r}")
    if shape is Join and message.get("room") is None and "code" in message:
        shape = JoinByCode
    try:
        request = msgspec.convert(message, shape)
    except msgspec.ValidationError as error:
        raise Refused("bad_request", f"{name}: {explain(error, shape)}") from None
    if (
        isinstance(request, Change)
        and max(len(request.key or ""), len(request.entropy or "")) > settings.max_key
    ):
        raise Refused(
            "bad_request", f"`key` and `entropy` may each have at most {settings.max_key} characters"
        )
    return request
