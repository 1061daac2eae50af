"""The code of docs/backend.md, run as it is written."""

import asyncio
import re
import types
from pathlib import Path

from tests.support.client import play_to_the_end

PAGE = Path(__file__).parents[2] / "docs/backend.md"
SECRET = "0123456789abcdef" * 4


async def test_a_backend_seats_its_users_and_learns_who_won(start_node, connect, monkeypatch):
    node = start_node("--no-guests", env={"ASTRAGAL_SECRET": SECRET})
    monkeypatch.setenv("ASTRAGAL_SECRET", SECRET)
    monkeypatch.setenv("ASTRAGAL_URL", node.http)
    backend = types.ModuleType("backend")
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)), vars(backend))

    room = await backend.open_match(1, 2)
    users = {3: "Eve", 2: "Bob", 1: "Ann"}
    eve, bob, ann = [await connect(node, token=backend.token_for(*user)) for user in users.items()]
    assert [(await user.join(room))["seat"] for user in (eve, bob, ann)] == [None, 1, 0]
    nothing, cursor = await asyncio.to_thread(backend.collect)
    assert nothing == {}

    (seat,) = (await play_to_the_end(room, ann, bob))["winners"]
    winners, cursor = await asyncio.to_thread(backend.collect, cursor)
    assert winners == {room: [["1", "2"][seat]]}
    assert (await asyncio.to_thread(backend.collect, cursor))[0] == {}
