"""The one way in which a request is turned down."""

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

    def fields(self) -> dict[str, str | float]:
        """The refusal as a client gets it."""
        fields = {
            "code": self.code,
            "message": self.message,
            "reason": self.reason,
            "retry_after": self.retry_after,
        }
        return {name: value for name, value in fields.items() if value is not None}
