"""The one way in which a request is turned down."""

import logging

log = logging.getLogger(__name__)

_LONGEST_MESSAGE = 400


class Refused(Exception):
    """A request was refused. `code` is the protocol's error code, and `message` names the cause."""

    def __init__(
        self, code: str, message: str, reason: str | None = None, *, retry_after: float | None = None
    ) -> None:
        # A message may quote the request, which can be far longer than anyone would read.
        if len(message) > _LONGEST_MESSAGE:
            message = message[: _LONGEST_MESSAGE - 1] + "…"
        message = message.encode(errors="replace").decode()
        super().__init__(message)
        self.code = code
        self.message = message
        self.reason = reason
        self.retry_after = retry_after

    @property
    def is_final(self) -> bool:
        """Whether it is the request's answer, and not a reason to send it again."""
        return self.code not in ("rate_limited", "too_many", "internal", "unavailable")

    def fields(self) -> dict[str, str | float]:
        """The refusal as a client gets it."""
        fields = {
            "code": self.code,
            "message": self.message,
            "reason": self.reason,
            "retry_after": self.retry_after,
        }
        return {name: value for name, value in fields.items() if value is not None}


def illegal(reason: str, message: str) -> Refused:
    return Refused("illegal_action", message, reason)


class Fault(Refused):
    """A refusal that is not the client's doing, and that the operator should hear of."""

    def __init__(self, message: str) -> None:
        super().__init__("internal", message)


def log_if_fault(error: BaseException, where: str) -> None:
    """Log an error that is not the client's doing."""
    if isinstance(error, Fault):
        log.error("%s: %s", where, error.message, exc_info=error.__cause__)
    elif not isinstance(error, Refused):
        log.error("%s: a request failed", where, exc_info=error)


def as_refusal(error: BaseException, where: str) -> Refused:
    """What to tell the client of an error. A fault is logged here, and is then a fault no more."""
    log_if_fault(error, where)
    if isinstance(error, Fault):
        return Refused(error.code, error.message)
    if isinstance(error, Refused):
        return error
    return Refused("internal", "the server failed; its log has the cause")
