"""A websocket server for turn-based games."""

from typing import TYPE_CHECKING

__all__ = ["Server"]

if TYPE_CHECKING:
    from astragal.server import Server
else:

    def __getattr__(name: str) -> object:
        """Import the server only when it is asked for: a game's module needs none of it."""
        if name != "Server":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from astragal.server import Server

        return Server
