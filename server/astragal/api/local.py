"""The backend's routes for code in the node's own process."""

from starlette.types import ASGIApp, Receive, Scope, Send

from astragal.api.http.middleware import LOCAL
from astragal_client import AsyncBackend

_PATIENCE = 3.0


def local_backend(app: ASGIApp) -> AsyncBackend:
    """It calls the application, with no socket between them, so it needs no token."""
    import httpx

    async def trusting(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, LOCAL: True}, receive, send)

    transport = httpx.ASGITransport(trusting)
    return AsyncBackend(
        "http://astragal", token="", patience=_PATIENCE, http_options={"transport": transport}
    )
