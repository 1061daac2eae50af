"""Rooms that were stored before players had lists."""

import json
from pathlib import Path

import pytest

from astragal.api.tokens import issue
from astragal.verify import verify
from astragal_client import AsyncBackend
from tests.players.test_erasure import keys_with
from tests.players.test_my_rooms import rows
from tests.stored.test_formats import open_node, redis  # noqa: F401
from tests.support.waiting import eventually


@pytest.fixture(params=[1, 2])
def stored(request):
    return json.loads((Path(__file__).parents[1] / f"stored/format-{request.param}.json").read_text())


async def test_they_are_listed_once_used_and_erased_even_if_not(open_node, connect, stored):  # noqa: F811
    node = open_node()
    ann, bob = [await connect(node, token=player["token"]) for player in stored["players"]]
    room = {kind: joined["room"] for kind, joined in stored["joined"].items()}

    async def is_listed(client, kind, status=None):
        return room[kind] in [row["id"] for row in await rows(client, status)]

    assert not await is_listed(bob, "ur with gear")
    await ann.join(room["ur with gear"])
    await ann.ask("act", room=room["ur in play"], action={"type": "chat", "text": "still here"})
    for kind in ("ur with gear", "ur in play"):
        await eventually(lambda: is_listed(bob, kind))  # noqa: B023

    token = issue(stored["redis"]["astragal:{nodes}:secret"][1], "backend", manage=True)
    async with AsyncBackend(node.http, token=token) as backend:
        await backend.erase(ann.player)
        verify(await backend.record(room["ur finished"]))
    left = " ".join(keys_with(node, r"\"Ann\"", r"\"A\""))
    assert room["ur in play"] in left
    assert room["ur finished"] not in left and room["scoreboard finished"] not in left

    await bob.join(room["ur finished"])
    await eventually(lambda: is_listed(bob, "ur finished", "finished"))
    assert not await is_listed(ann, "ur finished", "finished")
