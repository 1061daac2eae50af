"""Declared routes, as Starlette's."""

from collections.abc import Iterable
from urllib.parse import unquote

from starlette import routing
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Scope

from astragal.api.http.route import Route


class _Path(routing.Route):
    """All the methods of one path. A parameter may hold a slash as `%2F`, since a player's id may."""

    def __init__(self, path: str, routes: Iterable[Route]) -> None:
        self._routes = {route.method: route for route in routes if route.path == path}
        super().__init__(path, self._respond, methods=list(self._routes))

    def matches(self, scope: Scope) -> tuple[routing.Match, Scope]:
        if _has_escaped_slash(scope):
            parts = (unquote(part) for part in scope["raw_path"].partition(b"?")[0].split(b"/"))
            scope = {**scope, "path": "/".join(p.replace("%", "%25").replace("/", "%2F") for p in parts)}
        return super().matches(scope)

    async def _respond(self, request: Request) -> Response:
        read = unquote if _has_escaped_slash(request.scope) else str
        parameters = {name: read(request.path_params[name]) for name in self.param_convertors}
        route = self._routes["GET" if request.method == "HEAD" else request.method]
        return await route.respond(request, parameters)


def _has_escaped_slash(scope: Scope) -> bool:
    return b"%2f" in (scope.get("raw_path") or b"").lower()


def paths(routes: list[Route]) -> list[routing.Route]:
    return [_Path(path, routes) for path in dict.fromkeys(route.path for route in routes)]
