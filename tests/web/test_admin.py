"""The operator's console, against a node whose webhook fails."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from astragal.api.tokens import issue
from astragal_client import Backend, NoRoom
from tests.support import webhooks
from tests.support.backend import BACKEND, SECRET, managed_node
from tests.support.hosts import EmbeddedExample
from tests.support.http import fetch
from tests.support.nodes import fresh_prefix, run_astragal
from tests.support.redis_servers import RedisServer
from tests.support.waiting import wait_until
from tests.web.proxies import Caddy
from tests.web.screens import LONG, MARKUP, look_over
from tests.web.visitor import PHONE

ODD_ID = "a/b?c#d %2F&é"
REFUSED = re.compile(r"Failed to load resource: the server responded with a status of 4\d\d .*/api/")


@pytest.fixture(scope="module")
def node(redis_url, browser):
    """One for each browser, since the tests leave their marks on it."""
    with webhooks.Receiver(lambda event: 500) as receiver:
        flags = "--webhook", receiver.url, "--webhook-secret", webhooks.SECRET, "--retry-for", "1"
        with managed_node(redis_url, fresh_prefix(), *flags) as node:
            yield node


@pytest.fixture
def backend(node):
    with Backend(node.http, token=BACKEND) as backend:
        yield backend


def sign_in(operator, token=BACKEND):
    operator.page.get_by_label("Token").fill(token)
    operator.page.keyboard.press("Enter")


def follow(operator, link):
    operator.page.get_by_role("link", name=link, exact=True).first.click()


def find(operator, text):
    follow(operator, "Find")
    expect(operator.page.get_by_role("searchbox")).to_have_value("")
    operator.page.get_by_role("searchbox").fill(text)
    operator.page.keyboard.press("Enter")


def forgive_refusals(operator):
    """A browser logs each one as an error."""
    operator.errors[:] = [error for error in operator.errors if not REFUSED.match(error)]


def say(node, player, room, *actions):
    with connect(node.url, proxy=None) as socket:
        requests = [{"type": "hello", "token": issue(SECRET, player)}, {"type": "join", "room": room}]
        requests += [{"type": "act", "room": room, "action": action} for action in actions]
        for number, request in enumerate(requests):
            socket.send(json.dumps({"id": number, **request}))
            while (reply := json.loads(socket.recv())).get("id") != number:
                pass
            assert reply["type"] != "error", reply


def test_only_a_manage_token_signs_in_and_the_status_keeps_up(visit, node, backend):
    operator = visit(f"{node.http}/admin", **PHONE)
    page, addresses = operator.page, []
    page.on("request", lambda request: addresses.append(request.url))
    for token, complaint in [
        ("žeton?", "That is not a token"),
        (issue("another secret" * 3, "op", manage=True), "not signed with this server's secret"),
        (issue(SECRET, "op", expires_in=-5, manage=True), "expired"),
        (issue(SECRET, "op", admin=True), "lacks the claim “manage”"),
    ]:
        sign_in(operator, token)
        operator.sees(complaint, ".alert")
    look_over(operator)

    sign_in(operator, f" Bearer {BACKEND} ")
    operator.sees(f"process {node.pid}")
    room = backend.create("ur")["id"]
    say(node, "ann", room, {"type": "chat", "text": "I was here first"})
    backend.kick(room, 0)
    say(node, "bo", room)
    operator.sees(re.compile(r"Requests/s(0\.\d|[1-9])"), ".totals")
    failure = page.get_by_role("listitem").filter(has_text=room).last
    expect(failure).to_contain_text(re.compile("webhook 1Set aside.*the receiver answered 500"))
    operator.sees(re.compile("Set aside[1-9]"), ".totals")
    look_over(operator)
    find(operator, BACKEND)
    operator.sees("That is your token")
    operator.go(-1)
    follow(operator, room)
    page.reload()
    operator.sees(re.compile("Seat 0: bo.*Chatann I was here first"))

    # A token that runs out while it is in use. The next one leads back to the same screen.
    page.evaluate(
        "token => sessionStorage.setItem('astragal.console', token)", issue(SECRET, "op", expires_in=-5)
    )
    page.reload()
    operator.sees(re.compile("The token was refused.*expired"))
    sign_in(operator)
    operator.sees(f"Room {room}")
    operator.press("Sign out")
    operator.sees("Sign in")
    assert BACKEND not in page.evaluate("JSON.stringify([sessionStorage, localStorage, document.cookie])")
    assert BACKEND not in "".join([*addresses, page.url, node.log()])
    forgive_refusals(operator)


def test_a_room_is_found_stepped_through_and_dealt_with(visit, node, backend):
    seats = [{"player": "mal", "name": MARKUP, "data": "<b>a dagger</b>"}, {"player": "wide", "name": LONG}]
    opened = backend.create("quest", seats=[*seats, {"player": "cy"}], start=True)
    room = opened["id"]
    backend.act(room, {"type": "gift", "seat": 1, "coins": 77})
    say(node, "mal", room, {"type": "chat", "text": MARKUP + LONG * 3})
    operator = visit(f"{node.http}/admin/", **PHONE)
    page = operator.page
    sign_in(operator)
    find(operator, "ONERROR")
    operator.sees("1 room.")
    operator.sees(f"Players{MARKUP}mal")
    look_over(operator)
    find(operator, opened["link"])
    operator.sees(f"{MARKUP} {MARKUP}{LONG}")

    steps = page.locator(".panel", has_text="Step through")
    expect(steps).not_to_contain_text("Mine")
    page.get_by_label("As seen by").select_option("0")
    expect(steps).to_contain_text(re.compile("Step 3 of 3.*Coins0770.*Mine<b>a dagger</b>"))
    look_over(operator)
    operator.press("First step")
    expect(steps).to_contain_text(re.compile("Step 1 of 3.*Coins000.*Mine<b>a dagger"))
    page.get_by_role("slider").press("ArrowRight")
    expect(steps).to_contain_text(re.compile("Step 2 of 3.*Coins0770"))
    operator.press("Step 3")
    expect(steps).to_contain_text(re.compile("Step 3 of 3.*Chat seat .<img"))

    operator.press("Announce")
    page.get_by_label("Message").fill("x" * 501)
    page.keyboard.press("Enter")
    operator.sees("must have 1 to 500 characters", "dialog")
    look_over(operator)
    page.get_by_label("Message").fill("<i>Be kind</i>")
    page.keyboard.press("Enter")
    operator.sees("Announced <i>Be kind</i>")

    for deed in ("Kick seat 0", "Adjudicate", "Delete"):
        operator.press(deed)
        look_over(operator)
        page.keyboard.press("Enter")  # On Cancel.
        expect(page.locator("dialog")).to_have_count(0)
    assert backend.get(room)["seq"] == 4
    operator.press("Adjudicate")
    page.get_by_role("checkbox", name=LONG).check()
    operator.confirm("Adjudicate")
    operator.sees("Finished: adjudicated")
    assert backend.get(room)["state"]["room"]["result"]["winners"] == [1]
    operator.press("Delete")
    operator.confirm("Delete")
    operator.sees("Find", "h1")
    with pytest.raises(NoRoom):
        backend.get(room)
    page.goto(f"{node.http}/admin/#room={room}")
    operator.sees("There is no room")
    forgive_refusals(operator)


def test_a_player_is_kicked_muted_banned_and_erased(visit, node, backend):
    def restrictions():
        path = f"/api/players/{quote(ODD_ID, safe='')}/restrictions"
        return fetch(node.http + path, token=BACKEND).json()

    room = backend.create("ur", seats=[{"player": ODD_ID, "name": MARKUP}, "bo"], start=True)["id"]
    wait_until(lambda: backend.rooms_of(ODD_ID)["rooms"])
    operator = visit(f"{node.http}/admin#room={room}", color_scheme="dark", **PHONE)
    page = operator.page
    sign_in(operator)
    expect(page.locator(".board .piece, .board .tile").first).to_be_visible()
    operator.press("Kick seat 0")
    operator.confirm("Kick")
    operator.sees("Finished: resigned")
    look_over(operator)
    wait_until(lambda: backend.rooms_of(ODD_ID, status="finished")["rooms"])
    follow(operator, MARKUP)
    operator.sees(f"Finished rooms{room}")

    operator.press("Mute")
    operator.confirm("Mute")
    operator.sees("MutedLift the muteUntil")
    operator.press("Ban")
    page.get_by_role("combobox").select_option(label="Until it is lifted")
    page.get_by_label("Reason").fill(MARKUP)
    look_over(operator)
    operator.confirm("Ban")
    operator.sees(f"Until it is lifted: {MARKUP}")
    look_over(operator)
    assert restrictions() == {
        "ban": {"reason": MARKUP, "seconds": None},
        "mute": {"reason": "", "seconds": pytest.approx(86400, abs=600)},
    }
    operator.press("Lift the ban")
    operator.sees("Not banned")
    assert restrictions()["ban"] is None

    operator.press("Erase")
    operator.confirm("Erase")
    operator.sees("No name known", "h1")
    assert backend.get(room)["state"]["room"]["seats"][0]["name"] == "Erased player"

    # As part of a path, this id would turn lifting a ban into erasing the player "ban".
    page.goto(f"{node.http}/admin#player=.")
    operator.sees("A browser cannot ask for this id")


def test_it_works_behind_a_proxy(visit, run, node, backend):
    room, proxy = backend.create("ur")["id"], run(Caddy(node))
    operator = visit(f"{proxy.http}/admin#room={room}")
    sign_in(operator)
    link = operator.page.get_by_role("link", name="Open its page")
    expect(link).to_have_js_property("href", f"{proxy.http}/r/{room}")


def test_embedded_it_lists_every_room_and_tells_of_an_outage(visit, run):
    redis = run(RedisServer())
    club = run(EmbeddedExample(redis.url))
    token = run_astragal("token", "op", "--manage", "--redis-url", redis.url).stdout.strip()
    with Backend(club.http, token=token) as backend:
        rooms = {backend.create("tictactoe")["id"] for _ in range(300)}
    operator = visit(f"{club.http}/admin/#find")
    page = operator.page
    sign_in(operator, token)
    operator.sees("rooms so far.")
    count = page.locator("main [role=status]", has_text="rooms")
    while "so far" in count.inner_text():
        operator.press("Look further")
    assert sorted(page.locator("main a").all_inner_texts()) == sorted(rooms)

    follow(operator, "Status")
    operator.sees("Nodes1", ".totals")
    club.terminate()
    operator.sees("These figures are from")
    page.close()
    operator.errors[:] = [error for error in operator.errors if "/api/admin/status" not in error]
