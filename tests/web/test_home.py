"""The start page as a player's home: their games and results, ratings, and those who wait."""

import re

import pytest
from playwright.sync_api import expect

from astragal.api.tokens import issue
from astragal_client import Backend
from tests.support.backend import BACKEND, SECRET
from tests.support.http import fetch
from tests.support.nodes import Node, fresh_prefix
from tests.support.waiting import CLOCK_DEADLINE, wait_until
from tests.web.screens import LONG, MARKUP, look_over
from tests.web.tools import ROOT
from tests.web.visitor import LISTEN, PHONE, set_number

pytestmark = pytest.mark.slow

DAY = 86_400
PAGE = 50
# Under these rules no throw is 0, so light is to move.
LIGHT_STARTS = {"rules": "masters", "first": "light"}
REFUSALS = """async (requests) => {
    const client = await (await import("/astragal.js")).connect();
    const { plainly } = await import("/web/shell/wording.js");
    return Promise.all(requests.map(([game, options]) => client.create(game, options).catch(plainly)));
}"""


@pytest.fixture(scope="module")
def node(redis_url):
    hearts = f"--game={ROOT}/examples/hearts.py:Hearts"
    with Node(hearts, redis_url=redis_url, prefix=fresh_prefix(), env={"ASTRAGAL_SECRET": SECRET}) as node:
        yield node


@pytest.fixture(scope="module")
def backend(node):
    with Backend(node.http, token=BACKEND) as backend:
        yield backend


def start(backend, options, *names):
    seats = [{"player": name.lower(), "name": name} for name in names]
    return backend.create("ur", options, seats=seats, start=True)["id"]


def test_my_games_are_all_there_in_order_and_call_me(visit, node, backend):
    slow, slower = ({**LIGHT_STARTS, "clock": {"per_move": days * DAY}} for days in (1, 3))
    start(backend, slower, "Ada", MARKUP)
    start(backend, slow, "Ada", LONG)
    theirs = [start(backend, LIGHT_STARTS, name, "Ada") for name in ("Bo", "Cy", "Di", "Ed")]
    ada = visit("about:blank", **PHONE)
    ada.page.add_init_script(LISTEN)
    wait_until(lambda: len(backend.rooms_of("ada")["rooms"]) == 6)
    ada.page.goto(f"{node.http}/#token={issue(SECRET, 'ada', 'Ada')}")
    games = ada.page.locator(".my-games a")
    ada.press("Notify me")
    ada.press("Show all 6")
    expect(games).to_have_count(6)
    expect(games).to_contain_text([LONG, MARKUP, "Their move · Ur"])
    expect(games).to_contain_text(["Your move · Ur · 23 hours left", "Your move · Ur · 2 days left"])
    look_over(ada)
    expect(games.nth(1)).to_be_in_viewport(ratio=1)

    bo = visit(f"{node.http}/r/{theirs[0]}#token={issue(SECRET, 'bo', 'Bo')}")
    wait_until(lambda: not bo.move() and backend.get(theirs[0])["state"]["turn"] == [1])
    expect(games.nth(2)).to_contain_text(re.compile("Bo. Your move"))
    wait_until(lambda: "Your move" in ada.page.evaluate("alerts.notes"))

    start(backend, {**LIGHT_STARTS, "clock": {"per_move": 1}}, "Ada", "Flo")
    ada.sees(re.compile("Flo. Lost on time · Ur · just now View"), ".lobby", CLOCK_DEADLINE)
    expect(games.filter(has_text="Flo")).to_have_count(0)

    games.first.click()
    ada.sees("Resign")
    ada.sees("2 waiting for you", ".brand")
    backend.create("ur", {}, seats=[{"player": "ada"}, {"player": "bo"}])
    ada.sees("3 waiting for you", ".brand")
    ada.sees("Your match is ready", "#announcements")
    ada.page.get_by_role("link", name="Astragal").click()
    expect(games.first).to_contain_text("Your match is ready")


def test_rated_quickplay_leads_to_the_leaderboard_and_profiles(visit, node):
    ada = visit(node.http, MARKUP, **PHONE)
    ada.page.get_by_role("link", name="Leaderboard").click()
    ada.sees("Nobody is rated yet")
    ada.go(-1)
    ada.choose(Match="First to 3", Clock="3 days a move", Gear="Earn and shop")
    ada.press(re.compile("Rated game Finkel rules · 3 days a move"))
    ada.sees("Looking for a player")
    bo = visit(node.http, LONG, color_scheme="dark")
    bo.sees(re.compile(". is waiting: Finkel rules · 3 days a move · rated"), ".start")
    expect(bo.page.get_by_role("link", name="Join")).to_have_count(0)
    look_over(bo)
    bo.press(re.compile("is waiting"))
    assert bo.link == ada.link
    bo.resign()
    wait_until(lambda: fetch(f"{node.http}/api/leaderboards/ur").json()["players"])

    bo.page.goto(node.http)
    bo.sees("Lost by resignation", ".lobby")
    bo.page.get_by_role("link", name="Leaderboard").click()
    bo.sees("You are number 2")
    expect(bo.page.get_by_role("rowheader")).to_have_text([MARKUP, LONG])
    look_over(bo)
    bo.page.get_by_role("link", name=MARKUP).click()
    bo.sees(MARKUP, "h1")
    rating = fetch(f"{node.http}/api/leaderboards/ur").json()["players"][0]["rating"]
    expect(bo.page.get_by_role("cell")).to_have_text(["1", str(rating), "1"])
    expect(bo.page.get_by_text("Your results")).to_have_count(0)

    ada.page.goto(bo.page.url)
    ada.sees("Won by resignation")
    look_over(ada)
    ada.page.goto(f"{node.http}/?player=no/body")
    ada.sees("There is no such player")


def test_long_lists_come_in_pages(visit, node, backend):
    rated = {"rules": "masters", "clock": {"per_move": DAY}, "rated": True}
    rooms = [start(backend, rated, "Gus", f"P{number}") for number in range(PAGE + 1)]
    gus = visit(f"{node.http}/#token={issue(SECRET, 'gus', 'Gus')}")
    gus.press(f"Show all {PAGE + 1}")
    gus.page.goto("about:blank")
    for room in rooms:
        backend.finish(room, [0])
    ratings = f"{node.http}/api/players/gus"
    wait_until(lambda: fetch(ratings).json()["ratings"].get("ur-masters", {}).get("games") == PAGE + 1)

    gus.page.goto(node.http)
    expect(gus.page.locator(".my-games")).to_be_hidden()
    gus.page.get_by_role("link", name="All your games").click()
    gus.press("Show more")
    expect(gus.page.get_by_role("link", name="View")).to_have_count(PAGE + 1)
    gus.page.get_by_role("link", name="Ur, Masters rules").click()
    gus.sees("You are number 1")
    gus.press("Show more")
    expect(gus.page.get_by_role("rowheader")).to_have_count(PAGE + 2)
    expect(gus.button("Show more")).to_be_hidden()


def test_forms_are_refused_in_plain_words(visit, node):
    ada = visit(node.http, **PHONE)
    ada.page.get_by_label("Room code").fill("K7P X4M")
    ada.press("Join")
    ada.sees("No room", "#toasts")
    ada.press(re.compile("Hearts"))
    set_number(ada.page.get_by_label("Target"), 50)
    ada.press("Find a rated game")
    ada.sees("This room cannot be rated: hearts has no ladder for this choice of target", "#toasts")
    look_over(ada)

    refused = {
        "Players must have at least 1 entry": ["scoreboard", {"players": []}],
        "First to must be at least 1": ["ur", {"first_to": 0}],
        "First to must be a whole number": ["ur", {"first_to": 1.5}],
        "Listed is not in the right form": ["ur", {"listed": "yes"}],
    }
    assert ada.page.evaluate(REFUSALS, list(refused.values())) == list(refused)
