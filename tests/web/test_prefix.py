"""A node behind a real proxy, under the path prefix that docs/deploy.md sets up."""

import json
import re
import subprocess
import sys

import jwt
import pytest
from playwright.sync_api import expect

from tests.support.nodes import run_astragal
from tests.web.proxies import Caddy
from tests.web.tools import ROOT
from tests.web.visitor import NEARLY_WON, play_moves, play_to_the_end

IMPORT_AND_CREATE = """async ([root, options]) => {
    const { connect } = await import(`${root}/astragal.js`);
    const client = await connect();
    const room = await client.create("ur", options, { as: "spectator" });
    const record = await (await client.join(`${root}/r/${room.id}/`, { as: "spectator" })).record();
    client.close();
    return record.room.id;
}"""


@pytest.fixture(scope="module")
def proxy(server):
    with Caddy(server) as proxy:
        yield proxy


def test_the_page_invites_plays_and_reloads(visit, proxy):
    ada = visit(proxy.http, "Ada")
    ada.press(re.compile("Invite a friend"))
    link = ada.page.get_by_label("Link to this room").input_value()
    assert re.fullmatch(rf"{proxy.http}/r/\w+", link)
    bo = visit(f"{link}/", "Bo")
    bo.press("Take a seat")
    play_moves(2, ada, bo)
    ada.page.get_by_role("link", name="Astragal").click()
    expect(ada.page).to_have_url(f"{proxy.http}/")
    ada.page.get_by_role("link", name="Resume").click()
    expect(ada.page).to_have_url(link)
    for player in (ada, bo):
        player.page.reload()
        player.sees("Resign")
    play_moves(2, ada, bo)


def test_a_room_made_by_the_imported_sdk_is_played_and_verified(visit, proxy):
    ada = visit(proxy.http)
    room = ada.page.evaluate(IMPORT_AND_CREATE, [proxy.http, {"position": NEARLY_WON}])
    link = f"{proxy.http}/r/{room}"
    players = visit(link, "Bo"), visit(link, "Cy")
    for player in players:
        player.press("Take a seat")
    play_to_the_end(*players)
    assert run_astragal("verify", link).returncode == 0
    players[0].page.get_by_role("link", name="New game").click()
    expect(players[0].page).to_have_url(f"{proxy.http}/")


def test_the_python_sdk_plays_and_checks_the_record(proxy):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python-sdk.md").read_text("utf-8"), re.S)[1]
    output = subprocess.check_output([sys.executable, "-c", code.replace("127.0.0.1:8000", proxy.http)])
    assert b" wins\nDiceCheck(revealed=True" in output


def test_installations_on_one_origin_keep_their_own_guests(visit, server, start_node, run):
    proxy = run(Caddy(server, other=start_node()))
    ada = visit(proxy.origin)
    ada.sees("Online", "header")
    # Release 0.1.0 left its visitors' guests under this key.
    token = ada.page.evaluate("localStorage['astragal.token']")
    assert token
    for address in (proxy.http, proxy.origin):
        ada.page.goto(address)
        ada.sees("Online", "header")
    stored = ada.page.evaluate("({ ...localStorage })")
    assert (
        player_of(stored["astragal.token"]) == player_of(token) != player_of(stored["astragal/games.token"])
    )


def player_of(stored_token):
    return jwt.decode(json.loads(stored_token), options={"verify_signature": False})["sub"]
