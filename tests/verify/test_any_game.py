"""`astragal verify --game`: any game's record, replayed through its code."""

import copy
import json

import pytest

from astragal.registry import load_game
from astragal.verify import verify
from astragal_client.errors import BadRecord
from tests.support.examples import EXAMPLES
from tests.support.http import get
from tests.support.nodes import Node, fresh_prefix, run_astragal

HEARTS, TICTACTOE = f"{EXAMPLES}/hearts.py:Hearts", f"{EXAMPLES}/tictactoe.py:TicTacToe"


@pytest.fixture(scope="module")
def node(redis_url):
    with Node("--game", HEARTS, "--game", TICTACTOE, redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


async def record_of(node, room):
    return (await get(f"{node.http}/api/rooms/{room}/record")).json()


async def move(client, room):
    await client.until(lambda: 0 in client.state[room]["turn"] or client.state[room]["room"]["result"])
    if not client.state[room]["room"]["result"]:
        await client.act(room, (await client.ask("legal", room=room))["actions"][0], entropy="salt")


async def test_hearts_shows_its_moves_at_the_end_and_a_changed_card_is_caught(node, connect, tmp_path):
    ada = await connect(node)
    room = await ada.create("hearts", {"target": 1, "clock": {"per_move": 600}})
    await ada.act(room, {"type": "start", "fill": "random"})
    await move(ada, room)
    assert not any("command" in update for update in (await record_of(node, room))["updates"])
    while not ada.state[room]["room"]["result"]:
        await move(ada, room)

    checked = run_astragal("verify", f"{node.http}/r/{room}", "--game", HEARTS)
    assert checked.returncode == 0, checked
    assert "51 draws, recomputed" in checked.stdout
    record, game = await record_of(node, room), load_game(HEARTS)
    assert not verify(record).complete
    record["room"]["seats"][0]["of_a_later_server"] = True
    assert verify(record, game=game).complete

    plays = [n for n, each in enumerate(record["updates"]) if "card" in each["command"].get("action", {})]
    ours, theirs = (record["updates"][n]["command"]["action"]["card"] for n in plays[4:6])
    swapped = json.loads(json.dumps(record["updates"][plays[4]]).replace(f'"{ours}"', f'"{theirs}"'))
    forged = copy.deepcopy(record)
    forged["updates"][plays[4]] = swapped
    with pytest.raises(BadRecord, match=f"update {plays[4] + 1}: the rules refuse"):
        verify(forged, game=game)
    forged["updates"][plays[4]] = swapped | {"command": record["updates"][plays[4]]["command"]}
    with pytest.raises(BadRecord, match="but the replay gives"):
        verify(forged, game=game)

    del record["updates"][9]["command"]
    report = verify(record, game=game)
    assert not report.complete
    assert any("no command for update 10" in line for line in report.unchecked)
    (tmp_path / "record.json").write_text(json.dumps(record))
    wrong_game = run_astragal("verify", tmp_path / "record.json", "--game", TICTACTOE)
    assert (wrong_game.returncode, "is of `hearts`" in wrong_game.stderr) == (2, True)


async def test_a_game_of_perfect_information_shows_its_moves_as_they_are_played(node, connect):
    ada = await connect(node)
    room = await ada.create("tictactoe")
    await (await connect(node)).join(room)
    await ada.wait_event(room, "started")
    await ada.act(room, {"type": "place", "cell": 4}, key="secret")
    command = (await record_of(node, room))["updates"][-1]["command"]
    assert command == {"type": "act", "player": ada.player, "action": {"type": "place", "cell": 4}}
