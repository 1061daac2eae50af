"""What a player takes away from a room: their gear, and a change of rating."""

import re

import pytest
from playwright.sync_api import expect

from astragal_client import Backend
from tests.support.backend import BACKEND
from tests.support.gear import shop_node
from tests.support.nodes import fresh_prefix
from tests.web.screens import assert_in_sight, at_each_size, look_over
from tests.web.visitor import PHONE, set_number


@pytest.fixture(scope="module")
def node(redis_url):
    with shop_node(redis_url, fresh_prefix()) as node:
        yield node


def test_gear_is_brought_to_a_game_and_seen_outside_it(visit, node):
    ada = visit(node.http, **PHONE)
    profile = ada.page.get_by_role("link", name="Your profile")
    player = profile.evaluate("link => new URL(link.href).searchParams.get('player')")
    with Backend(node.http, token=BACKEND) as backend:
        backend.grant(player, "ur", money=40, rep=3)
    ada.choose(Gear="Earn, shop and keep")
    ada.press(re.compile("Quickplay"))
    ada.sees(re.compile("kept gear", re.IGNORECASE))
    ada.press("Play the computer")
    ada.press("Shop")
    for kind in ("satchel", "torch"):
        ada.page.locator(f"[data-kind={kind}]").get_by_role("button").click()
    ada.sees("15/75 coins", "dialog")
    game = ada.link

    ada.page.goto(node.http)
    ada.press("Your gear")
    ada.sees("40/50 coins3 reputationIt is in use", "dialog")
    ada.assert_usable()
    ada.press("Close")
    ada.press("Easy")
    ada.page.get_by_role("link", name="Go to that game").click()
    expect(ada.page).to_have_url(game)
    ada.resign()
    ada.page.get_by_role("link", name="New game").click()

    ada.press(re.compile("Shop"))
    set_number(ada.page.get_by_label("Players"), 1)
    ada.page.get_by_label("Bring and keep my gear").check()
    ada.press("Create room")
    ada.press("Dig")
    ada.sees("money 1")
    ada.resign()
    ada.sees("Rematch")
    ada.page.goto(node.http)
    ada.press("Your gear")
    for words in ("Ur15/75 coins", "Reed satchel", "Reed torch", "3 turns left", "Shop1 coins"):
        ada.sees(words, "dialog")
    look_over(ada)


def test_a_rated_match_says_so_and_ends_with_the_change_of_rating(visit, node):
    ada, bo = visit(node.http, "Ada", **PHONE), visit(node.http, "Bo")
    ada.press(re.compile("Rated game"))
    ada.sees("someone near your own rating")
    expect(ada.button(re.compile("Copy link|Fill with bots"))).to_have_count(0)
    bo.press(re.compile("Rated game"))
    assert_in_sight(ada.page.get_by_text("Rated", exact=True))
    bo.resign()
    ada.sees("Your rating: 1103 (+103)", ".banner")
    bo.sees("Your rating: 945 (\N{MINUS SIGN}55)", ".banner")
    for _ in at_each_size(ada):
        assert_in_sight(ada.page.locator(".rating"), ada.button("Rematch"))
    ada.page.reload()
    ada.sees("Your rating: 1103 (+103)", ".result")
    for _ in at_each_size(ada):
        assert_in_sight(ada.page.locator(".rating"))
