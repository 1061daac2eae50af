"""Programs written for release 0.1.0 work with today's server and SDK.

The files in 0.1.0/ stand for users' own, and must never change. If a test here fails, mend the product.
"""

import hashlib
import sys
from pathlib import Path

import pytest

from astragal_client import Client
from tests.support.processes import Process

RELEASED = Path(__file__).with_name("0.1.0")


@pytest.fixture
async def sit(start_node):
    """Serves a released game, and gives the `Room` of each of two players."""
    node = start_node(
        "--game", RELEASED / "tictactoe.py:TicTacToe", "--game", RELEASED / "liars_dice.py:LiarsDice"
    )
    async with Client(node.url) as ann, Client(node.url) as bob:

        async def sit(game, **options):
            room = await ann.create(game, options)
            return room, await bob.join(room.id)

        yield sit


def test_the_files_are_as_they_were_released():
    files = sorted(path for path in RELEASED.iterdir() if path.suffix in (".py", ".html"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    assert digest == "a0af22a8e5b7e5d16ce6acb119a3d085882e2e8244dc9335b4c70667b2e2bc30"


async def test_tictactoe(sit):
    rooms = await sit("tictactoe")
    for ply, cell in enumerate((0, 3, 1, 4, 2)):
        await rooms[ply % 2].act({"type": "place", "cell": cell})
    assert rooms[0].result == {"winners": [0], "how": "line"}


async def test_liars_dice(sit):
    bidder, caller = await sit("liars_dice", lives=1)
    await bidder.act({"type": "start"})
    await bidder.act({"type": "bid", "count": 1, "face": 6})
    hand = bidder.state["game"]["hand"]
    called = await caller.act({"type": "call"})
    (hands,) = [event["hands"] for event in called.events if "hands" in event]
    assert hands[0] == hand
    assert caller.result["winners"] == [0 if [6] in hands else 1]


def test_the_random_bot(start_node, run):
    node = start_node()
    bots = [run(Process([sys.executable, RELEASED / "random_bot.py", node.url])) for _ in range(2)]
    assert [bot.wait() for bot in bots] == [0, 0]
    assert all("'how': 'home'" in bot.log() and "revealed=True" in bot.log() for bot in bots)
