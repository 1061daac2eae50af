import re

import pytest
from playwright.sync_api import expect

from tests.web.screens import assert_in_sight, at_each_size
from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow

TV = {"viewport": {"width": 1920, "height": 1080}, "color_scheme": "dark"}


def key_in(visitor, number, then="Enter"):
    for digit in str(number):
        visitor.press(digit)
    visitor.press(then)


def expect_scores(visitor, *scores):
    expect(visitor.page.locator(".points")).to_have_text([str(score) for score in scores])


def test_301_is_kept_on_a_phone_and_shown_on_a_tv(visit, server):
    phone = visit(server.http, **PHONE)
    phone.press(re.compile("New scoreboard"))
    phone.page.get_by_label("Players, one a line").fill(" Ada\r\n\n<b>Bo</b>\n")
    phone.press("Create scoreboard")
    first_room = phone.link
    tv = visit(first_room, **TV)
    expect(tv.page.locator(".score .name")).to_have_text(["Ada", "<b>Bo</b>"])
    expect(tv.page.locator(".keypad")).to_have_count(0)

    def throw(total, *scores):
        key_in(phone, total)
        expect_scores(phone, *scores)
        expect_scores(tv, *scores)

    throw(180, 121, 301)
    throw(181, 121, 301)
    phone.sees("180 at most", "#toasts")
    throw(54, 121, 247)
    phone.press("Undo")
    expect_scores(phone, 121, 301)
    throw(45, 121, 256)
    throw(140, 121, 256)
    tv.sees("Bust", ".score:first-child")
    phone.sees("Bo", ".readout")
    for visitor in (phone, tv):
        visitor.assert_usable()
        visitor.assert_accessible()
    expect(phone.button("Undo")).to_be_in_viewport(ratio=1)

    phone.page.reload()
    phone.sees("Bo", ".readout")
    tv.sees("To throw", ".score:last-child")
    expect(tv.page.locator(".visits")).to_have_text(["180140 bust", "45"])
    throw(0, 121, 256)
    tv.sees("To throw", ".score:first-child")
    for seat in ("Bo", "Ada"):
        phone.press("Undo")
        phone.sees(seat, ".readout")
        expect_scores(phone, 121, 256)
    throw(121, 0, 256)
    tv.sees("wins!")
    phone.press("Undo")
    expect_scores(phone, 121, 256)
    expect(tv.page.locator(".decision")).to_be_empty()
    phone.page.keyboard.type("121\n")
    tv.sees("Winner", ".score:first-child")
    phone.press("Finish")
    tv.press("Full screen")
    phone.press("Rematch")
    for visitor in (phone, tv):
        expect_scores(visitor, 301, 301)
    assert tv.link == phone.link != first_room
    assert tv.page.evaluate("document.fullscreenElement !== null")
    phone.page.keyboard.type("1\n")
    expect_scores(tv, 300, 301)


def test_an_impatient_second_press_counts_only_for_a_step(visit, start_node):
    node = start_node()
    ada = visit(node.http)
    ada.create("scoreboard", {"players": ["Ada"]})

    def press_unanswered(name, times):
        expect(ada.button(name)).to_be_enabled()
        node.freeze()
        for _ in range(times):
            ada.press(name)
        node.thaw()

    press_unanswered("+1", 3)
    expect_scores(ada, 3)
    press_unanswered("Undo", 2)
    key_in(ada, 10)
    expect_scores(ada, 12)


def test_players_keep_their_own_scores(visit, server):
    ada = visit(server.http, "Ada")
    ada.press(re.compile("New scoreboard"))
    ada.page.get_by_role("combobox", name="Game").select_option(label="First to 20")
    ada.page.get_by_label("Who keeps score").select_option(index=1)
    ada.press("Create scoreboard")
    bo = visit(ada.link, "Bo", **PHONE)
    bo.press("Take a seat")
    bo.press("+1")
    key_in(ada, 7)
    expect_scores(bo, 7, 1)
    key_in(bo, 3, "Subtract")
    expect_scores(ada, 7, "\N{MINUS SIGN}2")
    bo.press("Undo")
    expect_scores(ada, 7, 1)
    bo.press("Rename")
    bo.page.get_by_label("Name", exact=True).fill("Boris")
    bo.press("Save")
    ada.sees("Boris")
    expect(bo.button("Finish")).to_have_count(0)
    for _ in at_each_size(bo):
        assert_in_sight(bo.page.locator(".scores"), bo.button("+1"))
