"""The ASGI application: the HTTP routes and the websocket."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import WebSocketRoute

from astragal.api.http.middleware import CommonRules
from astragal.api.http.routes import ROUTES, no_route
from astragal.api.ws.asgi import serve_websocket
from astragal.config import Settings


def new_app(settings: Settings) -> Starlette:
    """It answers 503 whenever its `state.gateway` is None."""
    app = Starlette(
        routes=[*ROUTES, WebSocketRoute("/ws", serve_websocket)],
        middleware=[Middleware(CommonRules, settings)],
        exception_handlers={HTTPException: no_route},
    )
    app.router.redirect_slashes = False  # Behind a proxy we do not know our own address.
    app.state.gateway = None
    return app
