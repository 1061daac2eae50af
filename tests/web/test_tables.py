"""The page among other clients: being moved, private rooms and pauses."""

import json
import re

from websockets.sync.client import connect

from tests.support.http import fetch
from tests.support.waiting import wait_until
from tests.web.visitor import next_to_move

AS_THIS_PLAYER = """async ([link, action]) => {
  const { openSession } = await import("/web/shell/session.js");
  await (await (await openSession()).join(link)).act(action);
}"""


def test_a_waiter_who_comes_back_is_moved_to_another(visit, start_node):
    node = start_node()
    ada = visit(node.http, "Ada")
    ada.press(re.compile("Quickplay"))
    first = ada.link
    (waiting,) = wait_until(lambda: fetch(f"{node.http}/api/rooms").json()["rooms"])
    ada.page.goto("about:blank")
    wait_until(lambda: not fetch(f"{node.http}/api/rooms").json()["rooms"])
    with connect(node.url, proxy=None, max_queue=None) as bo:
        bo.send(json.dumps({"type": "hello", "id": 1}))
        bo.recv()
        bo.send(json.dumps({"type": "quickplay", "id": 2, "game": "ur", "options": waiting["options"]}))
        other = json.loads(bo.recv())["room"]
        for _ in range(2):  # The second time, the old link leads on.
            ada.page.goto(first)
            ada.sees("Resign")
            assert ada.link.endswith(other) and other not in first


def test_a_private_match_is_joined_paused_and_verified(visit, server):
    ada = visit(server.http)
    link = ada.create("ur", {"private": True}, name="Ada")
    bo = visit(link)
    next_to_move(ada, bo)
    visit(link).sees("This room is private")
    for player in (ada, bo):
        player.page.evaluate(AS_THIS_PLAYER, [link, {"type": "pause"}])
    for player in (ada, bo):
        player.sees("The game is paused")
        wait_until(lambda: not player.moves.count())  # noqa: B023
    bo.page.evaluate(AS_THIS_PLAYER, [link, {"type": "resign"}])
    ada.sees("Dice verified")
