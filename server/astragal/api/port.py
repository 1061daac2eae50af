"""The port of `astragal serve`: uvicorn's HTTP and our own websocket, on sockets that we listen on.

uvicorn's `Server` is left out, since it would take over the signals and accept one connection at a time.
"""

import socket
from collections.abc import Sequence

import uvicorn
from starlette.types import ASGIApp
from uvicorn.server import ServerState

from astragal.api.gateway import Gateway
from astragal.api.http.connection import HttpConnection
from astragal.api.listener import Listener
from astragal.api.ws.backlog import Backlog
from astragal.api.ws.websocket import WebSocket, new_trickle


class Port:
    def __init__(self, app: ASGIApp, gateway: Gateway, listening: Sequence[socket.socket]) -> None:
        config = uvicorn.Config(
            app,
            ws=WebSocket,
            interface="asgi3",
            workers=1,  # Or it reads WEB_CONCURRENCY.
            log_config=None,
            access_log=False,
            proxy_headers=False,  # Whose X-Forwarded-For to believe is for `Addresses` to say.
        )
        config.load()
        state, shared = ServerState(), {"gateway": gateway, "trickle": new_trickle(), "backlog": Backlog()}
        self.http_connections = state.connections
        self._listeners = [
            Listener(each, lambda: HttpConnection(config, state, shared)) for each in listening
        ]

    def close(self) -> None:
        """Stop accepting, and close each HTTP connection once it has its answer."""
        for listener in self._listeners:
            listener.close()
        for connection in list(self.http_connections):
            connection.shutdown()
