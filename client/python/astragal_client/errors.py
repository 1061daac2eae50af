"""Exceptions for the protocol's usual error codes, and two of the client's own."""

from collections.abc import Mapping
from typing import Any


class AstragalError(Exception):
    """The base of every error here. `code` is the protocol's word, `reason` a game's own."""

    code = "error"

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.reason = reason


class BadRequest(AstragalError):
    code = "bad_request"


class Unauthorized(AstragalError):
    code = "unauthorized"


class Forbidden(AstragalError):
    code = "forbidden"


class UnknownGame(AstragalError):
    code = "unknown_game"


class NoRoom(AstragalError):
    code = "no_room"


class RoomFull(AstragalError):
    code = "room_full"


class NotSeated(AstragalError):
    code = "not_seated"


class NotPlaying(AstragalError):
    code = "not_playing"


class NotYourTurn(AstragalError):
    code = "not_your_turn"


class IllegalAction(AstragalError):
    code = "illegal_action"


class Stale(AstragalError):
    code = "stale"


class TooMany(AstragalError):
    code = "too_many"


class Unavailable(AstragalError):
    """No node answered. Only a first connection and a request over HTTP give up like this."""

    code = "unavailable"


class Internal(AstragalError):
    code = "internal"


class Closed(AstragalError):
    """The client was closed, or the room left, while something still waited on it."""

    code = "closed"


class BadRecord(AstragalError):
    """A record failed the dice check. The message names the first thing that is wrong."""

    code = "bad_record"


_BY_CODE = {kind.code: kind for kind in AstragalError.__subclasses__()}


def error_from(reply: Mapping[str, Any]) -> AstragalError:
    """The exception for an `error` message. A code that has none of its own gives the base class."""
    code = str(reply.get("code"))
    error = _BY_CODE.get(code, AstragalError)(str(reply.get("message", code)), reply.get("reason"))
    error.code = code
    return error
