"""One person across addresses, tabs and devices."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.http import fetch
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

# Holds back what the server says, until `release()`.
HOLD = """
sessionStorage.held = 1;
const released = new Promise((resolve) => (window.release = resolve));
window.WebSocket = class extends WebSocket {
    set onmessage(hear) {
        super.onmessage = (event) => { window.isHeld = true; released.then(() => hear(event)); };
    }
};"""


def test_the_address_always_names_what_is_shown(visit, server):
    ada = visit(server.http)
    ada.press("Easy")
    link = ada.link
    ada.page.reload()
    for _ in range(2):
        ada.sees("Resign")
        ada.go(-1)
        ada.sees("Invite a friend")
        assert ada.page.url == f"{server.http}/"
        ada.go(1)
    ada.press("Share")
    expect(ada.page.get_by_label("Link to this room")).to_have_value(link)

    for path in ("/r/", "/nope", "/web/no/such.js"):
        assert ada.page.goto(server.http + path).status == 404
        ada.sees("There is no such page")
        assert fetch(server.http + path).json()["code"] == "not_found"
    ada.errors[:] = [error for error in ada.errors if "404" not in error]


def test_a_guest_is_one_player_in_every_tab_and_on_another_device(visit, start_node):
    node = start_node()
    ada = visit("about:blank")
    tabs = [ada.page, ada.page.context.new_page()]
    for tab in tabs:
        tab.add_init_script(f"if (location.host && !sessionStorage.held) {{ {HOLD} }}")
        tab.goto(node.http)
        wait_until(lambda: tab.evaluate("window.isHeld"))  # noqa: B023
    for tab in tabs:
        tab.evaluate("release()")
        expect(tab.locator("header")).to_contain_text("Online")
    name = tabs[0].get_by_label("Your name")
    guest = name.get_attribute("placeholder")
    expect(tabs[1].get_by_label("Your name")).to_have_attribute("placeholder", guest)
    tabs[1].close()

    name.fill("Ada")
    ada.choose(Match="First to 3")
    ada.press(re.compile("Quickplay"))
    ada.sees("Looking for a player")
    phone = visit(node.http)
    phone.sees(re.compile("Ada. is waiting: Finkel rules · first to 3"), ".start")

    link = ada.link
    ada.open_tab(node.http)
    ada.press("Play on another device")
    phone.page.goto(ada.page.get_by_label("Your own link").input_value())
    phone.confirm("Switch")
    phone.open_tab(link)
    phone.sees("Leave")

    phone.page.goto(node.http)
    expect(phone.page.get_by_label("Your name")).to_have_value("Ada")
    phone.page.get_by_label("Your name").clear()
    phone.press("Easy")
    phone.sees(guest, ".player.near")
    assert json.loads(phone.page.evaluate("localStorage['astragal.name']")) == ""
