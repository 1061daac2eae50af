import json
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "protocol.md"


async def test_the_opening_example_plays_a_move(server, connect):
    example = PAGE.read_text("utf-8").split("```json\n")[1].split("```")[0].splitlines()
    client, room = await connect(server, hello=False), "ROOM"
    for line, expected in zip(example, ("welcome", "joined", "update"), strict=True):
        if expected == "update":  # A first throw of nothing gives the bot the first move.
            await client.until(lambda: client.state[room]["game"]["turn"] == 0)  # noqa: B023
        await client.socket.send(line.replace("ROOM", room))
        reply = await client.wait_frame(expected, id=json.loads(line)["id"])
        room = reply.get("room", room)
    assert reply["events"][1]["type"] == "moved"
