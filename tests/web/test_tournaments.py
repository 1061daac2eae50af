"""Tournaments: opening one, entering it, being called to a match and finding the way back."""

import json
import re

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.support.http import fetch
from tests.support.nodes import Node, fresh_prefix
from tests.web.screens import (
    LONG,
    MARKUP,
    assert_in_sight,
    assert_usable_at_each_size,
    at_each_size,
    look_over,
)
from tests.web.visitor import PHONE, set_number

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def node(redis_url):
    with Node("--bot-delay=0", redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


def open_form(visitor, entrants, **menus):
    visitor.press(re.compile("New tournament"))
    form = visitor.page.get_by_role("dialog")
    set_number(form.get_by_label("Most entrants"), entrants)
    for menu, label in {"Rules": "Short (3 pieces)", **menus}.items():
        form.get_by_role("combobox", name=menu).select_option(label=label)
    return form


def link(visitor, name):
    return visitor.page.get_by_role("link", name=name, exact=True)


def ask(socket, type, **fields):
    socket.send(json.dumps({"type": type, "id": 1, **fields}))
    while "id" not in (reply := json.loads(socket.recv())):
        pass
    assert reply["type"] != "error", reply


def test_a_knock_out_calls_its_entrants_wherever_they_are(visit, node):
    ada = visit(node.http, LONG, **PHONE)
    open_form(ada, 4, Clock="1 day a move")
    assert_usable_at_each_size(ada)
    ada.press("Create tournament")
    cup = ada.link
    bo = visit(cup, "Bo")
    bo.press("Enter the tournament")
    ada.sees("2 of 4 have entered")
    bo.press("Withdraw")
    ada.sees("1 of 4 have entered")
    bo.sees("Play the computer")
    bo.page.goto(cup)
    bo.press("Enter the tournament")
    bo.sees("You have entered")
    with connect(node.url, proxy=None, max_queue=None) as cy:
        ask(cy, "hello", name=MARKUP)
        ask(cy, "join", room=ada.room)
        ada.sees(MARKUP)
        assert_usable_at_each_size(ada)
        ada.press("Start now")
        ada.sees("You have a bye. Waiting for 1 match.", ".status")
        expect(ada.page.locator(".match .name")).to_have_text([LONG, "Bo", MARKUP, LONG])
        ada.sees("To be decided", ".match.coming")
        look_over(ada)
        ada.page.goto(node.http)
        ada.press("Easy")
        ada.sees("Resign")
        ada.press("How to play")

        link(bo, "Go to your match").click()
        bo.sees("Waiting for your opponent")
        expect(link(bo, "Tournament")).to_be_visible()
        bo.assert_usable()
        ask(cy, "join", room=bo.room)
        bo.sees("Resign")
        expect(link(bo, "Tournament")).to_be_visible()
        ask(cy, "act", room=bo.room, action={"type": "resign"})

    ada.sees("Your match is ready", "dialog")
    ada.press("Close")
    for _ in at_each_size(ada):
        assert_in_sight(link(ada, "Play"), ada.button("Resign"))
    link(ada, "Play").click()
    ada.sees("Waiting for your opponent")
    expect(ada.button(re.compile("Start now|Fill with bots|Kick"))).to_have_count(0)
    expect(ada.page.locator(".call")).to_be_empty()

    bo.sees("Your match is ready", ".call")
    link(bo, "Back to the tournament").click()
    bo.sees(re.compile(f"Final You meet .{LONG}"), ".status")
    bo.assert_usable()
    bo.press("Withdraw")
    bo.confirm("Withdraw")
    bo.sees("You withdrew", ".status")
    expect(bo.page.locator(".call")).to_be_empty()
    ada.sees("won by withdrawal")
    link(ada, "Back to the tournament").click()
    ada.sees(re.compile(f"{LONG}. won You are placed 1 of 3"), ".status")
    assert_usable_at_each_size(ada)


def test_an_organiser_watches_a_round_robins_table_fill(visit, node):
    ada = visit(node.http, **PHONE)
    form = open_form(ada, 17, System="Round robin")
    entrants = form.get_by_label("Most entrants")
    assert entrants.evaluate("field => field.validity.rangeOverflow")
    set_number(entrants, 3)
    form.get_by_label("I play in it too").uncheck()
    ada.press("Create tournament")
    ada.sees("0 of 3 have entered")
    expect(ada.page.get_by_label("Link to this room")).to_be_visible()
    ada.press("Fill with bots")
    ada.sees(" won", ".status")

    ranks = fetch(f"{node.http}/api/rooms/{ada.room}/record").json()["room"]["result"]["ranks"]
    expect(ada.page.locator(".standings td:first-child")).to_have_text([str(rank) for rank in sorted(ranks)])
    # Each of three rounds has a match and a bye.
    assert sum(map(int, ada.page.locator(".standings b").all_inner_texts())) == 6
    expect(ada.page.locator(".round h3")).to_have_text(["Round 3", "Round 2", "Round 1"])
    look_over(ada)
    ada.page.locator("a.match").first.click()
    ada.sees("Replay: step")
    for _ in at_each_size(ada):
        assert_in_sight(link(ada, "Back to the tournament"))
