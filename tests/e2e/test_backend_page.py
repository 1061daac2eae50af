"""examples/correspondence.py, and the code that docs/backend.md shows."""

import re
from pathlib import Path

import httpx

from astragal.api.tokens import issue
from tests.support.backend import SECRET
from tests.support.client import play_move
from tests.support.hosts import EXAMPLES, EmbeddedExample
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually

PAGE = Path(__file__).parents[2] / "docs/backend.md"
*QUOTED, SEPARATE = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
PASSWORDS = {"ann": "lapis", "bob": "shell"}


def test_the_page_quotes_the_example():
    example = (EXAMPLES / "correspondence.py").read_text("utf-8")
    assert QUOTED and [code for code in QUOTED if code not in example] == []


async def test_the_club_signs_players_in_opens_their_game_and_says_whose_turn_it_is(
    run, connect, monkeypatch
):
    club = run(EmbeddedExample(run(RedisServer()).url, "correspondence", {"ASTRAGAL_SECRET": SECRET}))
    async with httpx.AsyncClient(base_url=club.origin, trust_env=False) as site:

        async def ask(user, path, method="GET", **more):
            return (await site.request(method, path, auth=(user, PASSWORDS[user]), **more)).json()

        async def inboxes():
            return {user: notes for user in PASSWORDS if (notes := await ask(user, "/inbox"))}

        assert (await site.get("/token", auth=("ann", "shell"))).status_code == 401
        twice = [
            await ask("ann", "/challenges/bob", "POST", headers={"Idempotency-Key": "1"}) for _ in range(2)
        ]
        (room,) = {answer["room"] for answer in twice}
        ((first, notes),) = (await eventually(inboxes)).items()
        assert notes == [f"Your move in {room}"]

        players = {
            user: await connect(club, token=(await ask(user, "/token"))["token"]) for user in PASSWORDS
        }
        for player in players.values():
            joined = await player.join(room)
        assert joined["state"]["turn"] == [players[first].seat(room)]
        await play_move(room, *players.values())
        await players["bob"].act(room, "resign")

        async def ann_has_heard():
            return f"You won in {room}" in await ask("ann", "/inbox")

        await eventually(ann_has_heard)

    monkeypatch.setenv("ASTRAGAL_URL", club.http)
    monkeypatch.setenv("BACKEND_TOKEN", issue(SECRET, "backend", manage=True))
    exec(SEPARATE, separate := {})
    with separate["backend"] as backend:
        link = separate["open_match"](7, 1, 2)
        assert (
            link
            == f"{club.http}/r/{backend.get(link)['state']['room']['id']}"
            == separate["open_match"](7, 1, 2)
        )
