"""Small screens: what play needs is in sight, and every control can be seen and reached."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.screens import LONG, assert_in_sight, assert_usable_at_each_size, at_each_size
from tests.web.visitor import PHONE, next_to_move

pytestmark = pytest.mark.slow

IS_CUT = (
    "title => title.scrollWidth > title.clientWidth || title.offsetHeight > title.parentNode.clientHeight"
)
HOLD_THE_SHIELD = """() => {
    const { setTimeout } = window, held = [];
    window.setTimeout = (then, ...rest) => rest[0] === 400 ? void held.push(then) : setTimeout(then, ...rest);
    return () => {
        window.setTimeout = setTimeout;
        return held.map((then) => then()).length;
    };
}"""
PRESS_AND_MOVE_AT_ONCE = """button => {
    const move = document.querySelector(".move .target");
    button.click();
    move.dispatchEvent(new MouseEvent("click", { bubbles: true }));
}"""


def double_tap(button, delay=60):
    """The 400 ms in which the page ignores a second tap last until it has come, even on a slow machine."""
    release = button.page.evaluate_handle(HOLD_THE_SHIELD)
    button.dblclick(delay=delay)
    assert release.evaluate("release => release()")


def test_a_match_with_gear_and_its_replay_fit_a_phone(visit, server):
    ada = visit(server.http, **PHONE)
    assert_usable_at_each_size(ada)
    # Under these rules no throw is 0.
    options = {
        "gear": {"money": 75, "rep": 20},
        "clock": {"initial": 600},
        "rules": "masters",
        "first": "light",
    }
    bo = visit(ada.create("ur", options, name="Ada"), LONG, **PHONE)
    assert_usable_at_each_size(ada)
    watcher = visit(ada.link)
    bo.press("Take a seat")
    page = ada.page

    assert next_to_move(ada, bo) is ada
    ada.press("Shop")
    for kind in ("torch", "shield"):
        double_tap(page.locator(f"[data-kind={kind}]").get_by_role("button"), delay=0)
    ada.sees("Now: rosette earnings ×3, lasts 3 turns", "[data-kind=torch]")  # noqa: RUF001
    ada.sees("Next: rosette earnings ×3, lasts 6 turns", "[data-kind=torch]")  # noqa: RUF001
    ada.sees("A refill costs 40", "[data-kind=shield]")
    ada.sees("A capture4 coins1 reputation", ".wages")
    ada.assert_usable()
    ada.press("Close")
    page.bring_to_front()  # In Firefox, only one window has the focus.
    ada.press("How to play")
    ada.press("Close")
    page.keyboard.press("ArrowRight")
    expect(ada.moves.first).to_be_focused()
    ada.sees("8 turns left", ".gear-bar")
    ada.button("Use Bronze shield").evaluate(PRESS_AND_MOVE_AT_ONCE)
    while next_to_move(ada, bo) is ada:
        ada.move()

    bo.page.get_by_label("Chat message").fill("well " * 40)
    bo.page.keyboard.press("Enter")
    expect(ada.button("Chat: 1 unread")).to_be_visible()
    toast, clock = (page.locator(part).first.bounding_box() for part in ("#toasts p", ".clock"))
    assert toast["y"] + toast["height"] <= clock["y"]
    for _ in at_each_size(ada):
        assert_in_sight(
            *map(page.locator, (".board", ".status", ".watchers", ".gear-bar")), ada.button("Resign")
        )
        ada.sees(re.compile(r"W threw \d"), ".status")
        assert not page.locator(".status strong").evaluate(IS_CUT)
    ada.assert_accessible()

    while next_to_move(ada, bo) is bo:
        bo.move()
    double_tap(ada.button(re.compile("Refill")), delay=0)
    ada.sees("8 turns left", ".gear-bar")
    bo.press("More")
    bo.press("Pause")
    ada.sees("W asked to pause", ".prompt")
    assert page.locator(".prompt").bounding_box()["height"] < 50  # The name is cut, and takes no lines.
    ada.resign()
    ada.sees("Dice verified")
    record = page.evaluate(f"fetch('/api/rooms/{ada.room}/record').then(reply => reply.json())")
    events = [event for update in record["updates"] for event in update["events"]]
    types = [event["type"] for event in events]
    assert types.index("gear_ran") < types.index("moved")
    errands = [each for each in types if each.startswith("gear_")]
    assert errands == ["gear_bought", "gear_bought", "gear_held", "gear_ran", "gear_refilled"]
    assert_usable_at_each_size(ada)

    bo.press("Rematch")
    page.reload()
    ada.sees("Replay: step")
    for _ in at_each_size(ada):
        assert_in_sight(page.locator(".board"), page.locator(".result"), ada.button("Accept rematch"))
    assert ada.log == watcher.log


def test_coins_that_a_full_purse_loses_are_shown(visit, server):
    ada = visit(server.http, **PHONE)
    # Whatever the throw, under these rules, one of the four pieces goes home.
    position = "4xx1l/7l/4xxll l 0 3 7 0"
    options = {"gear": {"money": 48, "rep": 0}, "rules": "masters", "position": position, "bot": "easy"}
    ada.create("ur", options | {"first": "light"})
    ada.page.get_by_role("button", name=re.compile("Move .* home")).locator(".target").first.click()
    ada.sees("Earned 2 coins, 2 reputation. Purse full: 3 lost", ".gear-bar")


def test_a_scoreboard_fits_a_phone_and_its_best_score_wins(visit, server):
    ada = visit(server.http, **PHONE)
    ada.press(re.compile("New scoreboard"))
    ada.page.get_by_role("combobox", name="Game").select_option(label="Just keep score")
    names = ada.page.get_by_label("Players, one a line")
    names.fill(" \n")
    assert names.evaluate("field => field.validationMessage") == "Name at least one player."
    names.fill(f"Ada\n{LONG}")
    ada.assert_usable()
    ada.press("Create scoreboard")
    for _ in at_each_size(ada):
        assert_in_sight(*map(ada.button, ("+1", "Undo", "Finish")))
    for _ in range(3):
        ada.press("+1")
    points = ada.page.locator(".points")
    expect(points).to_have_text(["3", "0"])
    double_tap(ada.button("Undo"))
    ada.press("Finish")
    ada.confirm("Finish")
    ada.sees(re.compile("Ada. won"))
    expect(points).to_have_text(["2", "0"])
    ada.page.goto(server.http)
    ada.sees(re.compile(f"Ada. vs .{LONG}"), ".results")


def test_eight_at_darts_fit_a_phone_and_a_double_tap_undoes_one_visit(visit, server):
    ada = visit(server.http, **PHONE)
    ada.create("scoreboard", {"preset": "darts_301", "players": list("ABCDEFGH")})
    page = ada.page
    for visit_total, following in (("60", "B"), ("45", "C")):
        ada.sees("Visit total", ".readout")
        page.keyboard.type(f"{visit_total}\n")
        ada.sees(f"{following} Visit total", ".readout")
    assert_in_sight(page.locator(".scores"), ada.button("Enter"), ada.button("Undo"))
    name, mark = (page.locator(f".score:has(.throws) {part}").bounding_box() for part in (".name", ".throws"))
    assert name["y"] + name["height"] <= mark["y"]
    double_tap(ada.button("Undo"))
    ada.sees("B Visit total", ".readout")
    page.keyboard.type("1\n")
    expect(page.locator(".points")).to_have_text(["241", "300", *["301"] * 6])
    ada.assert_usable()
