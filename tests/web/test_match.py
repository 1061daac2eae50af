"""Ur, played by clicking."""

import re

import pytest
from playwright.sync_api import expect

from astragal.games.ur.catalogue import default_catalogue
from tests.support.http import fetch
from tests.support.waiting import CLOCK_DEADLINE, wait_until
from tests.web.visitor import (
    LAN_HOST,
    LISTEN,
    NEARLY_WON,
    PHONE,
    next_to_move,
    play_moves,
    play_to_the_end,
    seat_two,
)

pytestmark = pytest.mark.slow


def recorded(node, visitor, *types):
    record = fetch(f"{node.http}/api/rooms/{visitor.room}/record").json()
    return [event for update in record["updates"] for event in update["events"] if event["type"] in types]


def test_two_play_to_the_end_through_a_kill_while_a_third_watches(visit, start_node):
    node = start_node()
    ada = visit(f"http://{LAN_HOST}:{node.port}", "Ada")
    assert ada.page.evaluate("crypto.subtle === undefined")
    ada.choose(Rules="Short (3 pieces)")
    ada.press(re.compile("Invite a friend"))
    watcher = visit(ada.link)
    watcher.sees("Free seat")
    bo = visit(ada.link, "Bo", **PHONE)
    bo.press("Take a seat")
    ada.sees("1 watching")
    play_moves(4, ada, bo)

    mover = next_to_move(ada, bo)
    node.kill()
    for visitor in (ada, bo, watcher):
        visitor.sees("Reconnecting", "header")
        visitor.assert_fits()
    mover.move()
    mover.sees("Sending your move")
    node.restart()
    play_to_the_end(ada, bo)

    (finished,) = recorded(node, ada, "finished")
    winner, loser = (ada, bo) if finished["winners"] == [0] else (bo, ada)
    for visitor, heading in ((winner, "Victory"), (loser, "Defeat"), (watcher, "Game over")):
        visitor.sees(heading, ".banner")
        visitor.sees("Dice verified", ".banner")
        assert len(visitor.log) == len(recorded(node, ada, "moved", "passed"))
    assert ada.log == bo.log == watcher.log
    assert ada.pieces == watcher.pieces
    winner.assert_accessible()


def test_a_match_keeps_score_and_everyone_follows_its_rematch(visit, server):
    options = {"position": NEARLY_WON, "first_to": 2}
    ada, bo = seat_two(visit, server, options)
    first_room = ada.link
    watcher = visit(first_room, reduced_motion="no-preference")
    play_to_the_end(ada, bo, watcher)
    winners = [event["winner"] for event in recorded(server, ada, "game_over")]
    expect(ada.page.locator(".wins")).to_have_text([str(winners.count(seat)) for seat in (0, 1)])

    ada.press("Rematch")
    bo.press("Accept rematch")
    for visitor in (ada, bo, watcher):
        expect(visitor.page).not_to_have_url(first_room)
    assert ada.link == bo.link == watcher.link
    bo.sees("Resign")
    watcher.sees("you are watching")


def test_the_computer_is_one_tap_away_and_playable_by_keyboard(visit, server):
    ada = visit(server.http, reduced_motion="no-preference")
    ada.button("Easy").focus()
    ada.page.keyboard.press("Enter")
    for _ in range(3):
        ada.sees("Your move", ".status")
        expect(ada.moves.first).to_be_focused()
        ada.page.keyboard.press("ArrowLeft")
        expect(ada.moves.last).to_be_focused()
        label = ada.moves.last.get_attribute("aria-label")
        ada.page.keyboard.press("Enter")
        ada.sees(label.replace("Move", "You moved"), "#announcements")
    next_to_move(ada)
    assert [event["seat"] for event in recorded(server, ada, "moved")].count(0) == 3


def test_the_keyboard_alone_lands_on_a_move_and_allows_the_chime(visit, server):
    ada, bo = seat_two(visit, server)
    play_moves(1, ada, bo)
    mover = next_to_move(ada, bo)
    mover.page.add_init_script(LISTEN)
    mover.page.bring_to_front()  # In Firefox, only one window has the focus.
    held_script = mover.hold("**/room/page.js")
    mover.page.reload(wait_until="commit")
    mover.sees("Opening the room")
    mover.page.keyboard.press("Shift")
    held_script().continue_()
    expect(mover.moves.first).to_be_focused()

    def has_chimed():
        mover.page.keyboard.press("Enter")
        (bo if mover is ada else ada).move()
        return mover.page.evaluate("alerts.tones")

    wait_until(has_chimed)


def test_each_lost_turn_is_shown(visit, server):
    ada = visit(server.http)
    ada.page.add_init_script(
        """window.said = [];
        new MutationObserver(() => {
            const text = document.querySelector(".status strong")?.textContent;
            if (text !== said.at(-1)) said.push(text);
        }).observe(document, { childList: true, subtree: true });"""
    )
    # Three games in four from this position have a pass.
    while True:
        bo = visit(ada.create("ur", {"position": NEARLY_WON}))
        ada.sees("Free seat")
        bo.press("Take a seat")
        play_to_the_end(ada, bo)
        if passes := recorded(server, ada, "passed"):
            break
        ada.page.goto(server.http)
    shown = [text for text in ada.page.evaluate("said") if re.search("no move|lost the turn", text or "")]
    assert [text.startswith("You") for text in shown] == [event["seat"] == 0 for event in passes]


def test_a_takeback_is_declined_and_then_allowed(visit, server):
    ada, bo = seat_two(visit, server)
    mover = next_to_move(ada, bo)
    other = bo if mover is ada else ada
    before = mover.pieces
    expect(mover.button("Takeback")).to_be_disabled()
    mover.move()
    mover.press("Takeback")
    other.press("Decline")
    mover.sees("declined the takeback", ".status")
    assert mover.pieces != before
    expect(mover.button("Takeback")).to_be_disabled()

    mover = next_to_move(ada, bo)
    other, before = bo if mover is ada else ada, mover.pieces
    mover.move()
    mover.press("Takeback")
    other.press("Allow")
    mover.sees("Move taken back")
    expect(other.moves).to_have_count(0)
    assert next_to_move(ada, bo) is mover
    assert mover.pieces == before


def test_a_finished_link_replays_step_by_step(visit, server):
    ada, bo = seat_two(visit, server)
    opening = ada.pieces
    play_moves(3, ada, bo)
    bo.resign()
    ada.sees("Victory")
    ada.sees("by resignation", ".banner")

    later = visit(ada.link)
    later.sees("Dice verified")
    steps = len(recorded(server, ada, "moved", "passed"))
    slider = later.page.get_by_role("slider", name="Step")  # The caption may tell of a mistake instead.
    expect(slider).to_have_value(str(steps))
    later.press("First step")
    later.sees(f"step 0 of {steps}")
    assert later.pieces == opening
    for step in range(1, steps + 1):
        later.press("Next step")
        expect(later.page.locator(".log li")).to_have_text(ada.log[-step:], use_inner_text=True)
    wait_until(lambda: later.pieces == ada.pieces != opening)
    later.press("How to play")
    later.press("Close")
    later.page.keyboard.press("ArrowLeft")
    expect(slider).to_have_value(str(steps - 1))
    later.press("First step")
    later.press("Play")
    wait_until(lambda: int(slider.input_value()) >= 2)
    later.assert_accessible()


def test_a_forged_record_is_not_called_verified(visit, server):
    def forge(route):
        record = route.fetch().json()
        events = [event for update in record["updates"] for event in update["events"]]
        next(event for event in events if event["type"] == "rolled")["dice"][0] ^= 1
        route.fulfill(json=record)

    ada = visit(server.http)
    ada.page.route("**/record", forge)
    ada.press("Easy")
    ada.resign()
    ada.sees("The dice failed the check", ".banner")


def test_a_clock_runs_down_and_loses_the_game(visit, server):
    ada, bo = seat_two(visit, server, {"clock": {"per_move": 5}})
    expect(ada.page.get_by_role("timer")).to_have_text(["0:05", "0:05"])
    play_moves(1, ada, bo)
    ada.sees("on time", ".banner", CLOCK_DEADLINE)
    expect(ada.page.get_by_role("timer").filter(has_text="0:00")).to_have_count(1)


def test_gear_is_bought_used_and_burns_down(visit, server):
    price = default_catalogue().kinds["torch"].cost[0]
    ada, bo = seat_two(visit, server, {"gear": {"money": price, "rep": 0}}, **PHONE)
    buyer = next_to_move(ada, bo)
    other = bo if buyer is ada else ada
    buyer.press("Shop")
    buyer.sees("Bazaar", "dialog")
    buyer.sees("reputation: you have 0", "[data-kind=shield]")
    buyer.assert_accessible()
    buyer.page.locator("[data-kind=torch]").get_by_role("button").click()
    buyer.sees("coins: you have 0", "[data-kind=satchel]")
    buyer.press("Close")
    assert [event["kind"] for event in recorded(server, ada, "gear_bought")] == ["torch"]
    buyer.sees(re.compile("^0/"), ".kit:first-child .purse")

    buyer.press("Use Reed torch")
    other.sees("Reed torch in hand", ".kit .running")
    charge = buyer.page.get_by_role("progressbar")
    full = charge.evaluate("bar => bar.value")
    buyer.move()
    wait_until(lambda: charge.evaluate("bar => bar.value") < full)
    buyer.assert_fits()
