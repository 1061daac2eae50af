"""The OpenAPI document of the declared routes."""

import inspect
import re
from typing import Any, NotRequired, TypedDict

import msgspec

from astragal.api.http.idempotency import LONGEST_KEY
from astragal.api.http.route import Route

_WHO = {
    "anyone": "Anyone may call it.",
    "player": "It takes that player's token, or a backend's.",
    "admin": "It takes a token with `admin: true`, or a backend's.",
    "backend": "It takes a backend's token, which has `manage: true`.",
}
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For a day, a repeat gets the first answer and changes nothing. Another body gets 422.",
    "schema": {"type": "string", "maxLength": LONGEST_KEY},
}


class Error(TypedDict):
    code: str
    message: str
    reason: NotRequired[str]
    retry_after: NotRequired[float]


class Nothing(TypedDict):
    pass


def document(routes: list[Route]) -> dict[str, Any]:
    shapes = [Error, *(shape for route in routes for shape in (route.body, _answer(route)) if shape)]
    schemas, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")

    def content(shape: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schemas[shapes.index(shape)]}}}

    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        summary, _, details = (inspect.getdoc(route.handler) or "").partition("\n")
        operation = {
            "operationId": route.handler.__name__,
            "summary": summary,
            "description": f"{details} {_WHO[route.who]}".strip(),
            "security": [] if route.who == "anyone" else [{"bearer": []}],
            "parameters": _parameters(route),
            "responses": {
                str(route.status): {"description": "Success", **content(_answer(route))},
                "default": {"description": "A refusal", **content(Error)},
            },
        }
        if route.body:
            needed = any(field.required for field in msgspec.structs.fields(route.body))
            operation["requestBody"] = {"required": needed, **content(route.body)}
        paths.setdefault(route.path.replace(":path}", "}"), {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Astragal", "version": "1"},
        "servers": [{"url": ".."}],  # Relative to the document, so that it holds under any prefix.
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}},
        },
    }


def _answer(route: Route) -> Any:
    return Nothing if route.answer is type(None) else route.answer


def _parameters(route: Route) -> list[dict[str, Any]]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)", route.path)
    ]
    for field in msgspec.structs.fields(route.query) if route.query else ():
        schema = msgspec.json.schema(field.type)
        given = next((each for each in schema.get("anyOf", ()) if each.get("type") != "null"), schema)
        parameters.append({"name": field.name, "in": "query", "required": field.required, "schema": given})
    return [*parameters, _KEY] if route.method == "POST" else parameters
