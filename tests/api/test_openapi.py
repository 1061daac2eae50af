"""The OpenAPI document is true: of which routes there are, who may call them, and what they answer."""

import json
import re

import jsonschema
import pytest

from astragal.api.http.routes import ROUTES
from astragal.api.tokens import issue
from tests.support.backend import BACKEND, SECRET, post
from tests.support.http import fetch, get

PUBLIC = {
    "/api/openapi.json",
    "/api/rooms",
    "/api/rooms/{room}/record",
    "/api/rooms/{room}/review",
    "/api/players/{player}",
    "/api/leaderboards/{ladder}",
}
"""What anyone may GET. Every other route must be guarded."""
PAIR = [{"player": "walker", "data": 1}, {"player": "rambler"}]
BODIES = {
    "create_room": {"game": "ur", "options": {"listed": True}, "seats": [PAIR[0], None], "meta": {"a": 1}},
    "act": {"action": {"type": "gift", "seat": 0, "coins": 1}},
    "finish": {"winners": [0]},
    "kick": {"seat": 0},
    "announce": {"text": "hello"},
    "grant": {"money": 1},
}


@pytest.fixture(scope="module")
def document(managed):
    return fetch(f"{managed.http}/api/openapi.json").json()


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def validate(document, described, value):
    schema = described["content"]["application/json"]["schema"]
    jsonschema.validate(value, {**schema, "components": document["components"]})


def filled(path, room="nosuchroom"):
    return path.format(room=room, player="walker", game="ur", ladder="ur")


def test_it_has_every_route_under_api_and_no_other(document):
    served = {
        (method, re.sub(r":\w+}", "}", route.path))
        for route in ROUTES
        for method in route.methods - {"HEAD"}
        if route.path.startswith("/api/")
    }
    assert {(method, path) for method, path, _ in operations(document)} == served
    names = [operation["operationId"] for *_, operation in operations(document)]
    assert len(set(names)) == len(names)
    for schema in document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_every_guarded_route_refuses_every_token_but_the_right_one(managed, document):
    refused = [
        (None, 401),
        ("junk", 401),
        (issue("another secret" * 3, "backend", manage=True), 401),
        (issue(SECRET, "backend", expires_in=-5, manage=True), 401),
        (issue(SECRET, "somebody"), 403),
        (issue(SECRET, "backend", admin=True), 403),
        (issue(SECRET, "walker"), 403),
    ]
    for method, path, operation in operations(document):
        assert (not operation["security"]) == (method == "GET" and path in PUBLIC), path
        for number, (token, status) in enumerate(refused if operation["security"] else ()):
            is_results = path == "/api/results" and number == 5
            is_their_own = method == "GET" and "{player}" in path and number == 6
            reply = fetch(managed.http + filled(path), method=method, token=token, body="{")
            if is_results or is_their_own:
                assert reply.status not in (401, 403), path
            else:
                assert reply.status == status, (method, path, number)
                validate(document, operation["responses"]["default"], reply.json())


async def test_real_answers_fit_their_schemas(managed, document):
    async def new_room(game):
        return (await post(managed, "rooms", {"game": game, "seats": PAIR, "start": True})).json()["id"]

    finished = await new_room("ur")
    await post(managed, f"rooms/{finished}/finish", {"winners": [0]})
    await post(managed, "rooms", BODIES["create_room"])
    # Reading goes first, while there is something to read.
    for method, path, operation in sorted(operations(document), key=lambda each: each[0] != "GET"):
        room = finished if method == "GET" else await new_room("quest")
        body = BODIES.get(operation["operationId"], {})
        if "requestBody" in operation:
            validate(document, operation["requestBody"], body)
        reply = await get(
            managed.http + filled(path, room), method=method, token=BACKEND, body=json.dumps(body)
        )
        assert str(reply.status) in operation["responses"], (method, path, reply.text)
        validate(document, operation["responses"][str(reply.status)], reply.json())


def test_every_body_refuses_a_field_that_it_does_not_know(managed, document):
    for method, path, operation in operations(document):
        if "requestBody" in operation:
            reply = fetch(managed.http + filled(path), method=method, token=BACKEND, body='{"misspelt": 1}')
            assert (reply.status, "`misspelt`" in reply.text) == (400, True), path


def test_a_page_of_another_site_may_use_every_method_and_header(managed, document):
    allowed = fetch(f"{managed.http}/api/rooms", method="OPTIONS").headers
    assert {method for method, *_ in operations(document)} <= set(
        allowed["Access-Control-Allow-Methods"].split(", ")
    )
    assert "Idempotency-Key" in allowed["Access-Control-Allow-Headers"]
    assert fetch(f"{managed.http}/api/rooms", method="PUT").headers["Allow"] == "GET, HEAD, POST"
