"""What players and a backend can do to a room of any game, and how the page calls a player back."""

import re

import pytest
from playwright.sync_api import expect

from astragal.api.tokens import issue
from astragal_client import Backend
from tests.support.backend import BACKEND, SECRET
from tests.support.nodes import Node, fresh_prefix
from tests.support.waiting import wait_until
from tests.web.visitor import LISTEN, PHONE, next_to_move, play_moves

pytestmark = pytest.mark.slow

ABORT_AFTER = 30
DAY = 86_400


@pytest.fixture(scope="module")
def node(redis_url):
    with Node(redis_url=redis_url, prefix=fresh_prefix(), env={"ASTRAGAL_SECRET": SECRET}) as node:
        yield node


def test_a_table_is_led_paused_given_time_and_aborted(visit, node):
    ada = visit(node.http, "Ada")
    ada.choose(Clock="10 min + 5 s")
    ada.press(re.compile("Invite a friend"))
    ada.sees("must fill within 15 min")
    bo = visit(ada.link, **PHONE)
    bo.sees("You are invited")
    ada.press("Leave")
    bo.sees("This invitation was withdrawn")
    expect(bo.button("Take a seat")).to_be_hidden()

    bo.page.goto(ada.create("scoreboard", {"players": 3}))
    bo.page.get_by_label("Your name").fill("Bo")
    bo.press("Take a seat")
    ada.press(re.compile("Kick"))
    ada.confirm("Kick")
    bo.sees("You were kicked")

    ada.page.goto(node.http)
    bo.page.goto(
        ada.create(
            "ur",
            {
                "clock": {"initial": 600},
                "first": "light",
                "position": "4xx2/8/4xx2 l 7 0 7 0",
                "rules": "masters",
            },
        )
    )
    bo.press("Take a seat")
    expect(bo.button("Pause")).to_be_hidden()
    bo.press("More")
    bo.press("Give 30 s")
    expect(ada.page.get_by_role("timer")).to_have_text(["10:30", "10:00"])
    bo.press("Pause")
    bo.sees("Waiting for Ada to pause too")
    ada.press("Pause")
    bo.sees("The game is paused")
    bo.assert_usable()
    expect(ada.moves).to_have_count(0)
    bo.press("Resume")
    ada.sees("Bo asked to resume")
    ada.press("Resume")
    assert next_to_move(ada, bo) is ada
    expect(bo.button("Abort")).to_have_count(0)
    ada.press("How to play")
    bo.button("Abort").click(timeout=2 * ABORT_AFTER * 1000)
    ada.sees("The game was aborted", ".banner")
    expect(ada.page.get_by_role("dialog")).to_have_count(0)


def test_an_arranged_match_shows_its_backends_word_and_calls_its_player(visit, node):
    with Backend(node.http, token=BACKEND) as backend:
        options = {"clock": {"initial": 600}, "first": "light", "rules": "masters"}
        room = backend.create("ur", options, seats=[{"player": "ada"}, {"player": "bo"}])["id"]
        ada = visit("about:blank")
        ada.page.add_init_script(LISTEN)
        ada.page.goto(f"{node.http}/r/{room}#token={issue(SECRET, 'ada', 'Ada')}")
        ada.press("Take a seat")
        ada.press("Notify me")
        bo = visit(f"{node.http}/r/{room}#token={issue(SECRET, 'bo', 'Bo')}")
        bo.press("Take a seat")

        def play_a_round():
            for player in (ada, bo):
                while next_to_move(ada, bo) is player:
                    play_moves(1, player)

        ada.sees("Resign")
        expect(ada.button(re.compile("Pause|Give"))).to_have_count(0)
        play_a_round()
        heard = {"tones": 4, "notes": ["Your game has started", "Your move"]}
        wait_until(lambda: ada.page.evaluate("alerts") == heard)
        ada.press("Mute")
        play_a_round()
        assert ada.page.evaluate("alerts") == heard

        backend.announce(room, "<b>Five</b> minutes" + " more" * 90)
        bo.sees("Announcement: <b>Five</b> minutes")
        assert bo.page.locator(".prompt").bounding_box()["height"] < 70
        backend.mute("bo", seconds=DAY - 60)
        bo.page.get_by_label("Chat message").fill("why")
        bo.press("Send")
        bo.sees("You are muted for another 23 hours", "#toasts")
        ada.press("OK")
        ada.page.reload()
        ada.sees("Resign")
        expect(ada.button("Mute")).to_have_attribute("aria-pressed", "true")
        expect(ada.page.locator(".prompt")).to_have_count(0)
        backend.announce(room, "Time")
        backend.finish(room, [1])
        ada.sees("Bo won by adjudication", ".banner")
        ada.page.reload()
        ada.sees("Announcement: Time")
