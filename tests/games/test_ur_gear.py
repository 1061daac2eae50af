"""Ur with gear: every effect, and every errand that can be refused."""

import itertools

import pytest

from astragal.games.ur import Ur
from astragal.games.ur.game import MOST_FREE_ERRANDS
from astragal.rules.gear import Catalogue, Charge, Kind
from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import engine
from astragal.testing import Playtest
from tests.support.ur import (
    BLANK,
    EXAMPLE_GEAR,
    FOUR,
    ONE,
    TWO,
    buy,
    hold,
    move,
    refill,
    refusal,
    run,
    take_up,
    types,
)

CHASED = "4xx2/d1l5/4xx2 l 6 0 6 0"
ABOUT_TO_TAKE = "4xx2/ld6/4xx2 l 6 0 6 0"


def geared(*draws, errands=(), money=500, rep=100, game=Ur, **options):
    play = Playtest(game, {"first": "light", "gear": {"money": money, "rep": rep}, **options}, draws=draws)
    for errand in errands:
        play.act(0, errand)
    return play


def price(kind, tier=1):
    return Ur.catalogue(Ur.Options(gear=True)).kinds[kind].cost[tier - 1]


def offered(play):
    return [offer["from"] for offer in play.state()["game"]["moves"]]


def earned(events):
    return [(event["money"], event["rep"]) for event in events if event["type"] == "earned"]


def test_the_default_shops():
    state = Playtest(Ur, {"gear": True}).state()
    gear = state["gear"][0]
    assert [offer["kind"] for offer in gear["shop"]] == ["satchel", "charm", "shield", "torch"]
    assert len({offer["vendor"] for offer in gear["shop"]}) >= 2
    assert (gear["money"], gear["rep"], set(gear["charges"])) == (0, 0, {"shield", "torch"})
    assert all(kind["icon"] and kind["blurb"] and kind["howto"] for kind in state["catalogue"]["kinds"])


@pytest.mark.parametrize(
    ("position", "throw", "origin", "rules", "wages"),
    [
        (None, ONE, "hand", "finkel", []),
        (None, FOUR, "hand", "finkel", [(3, 1)]),
        (ABOUT_TO_TAKE, ONE, "a2", "finkel", [(4, 1)]),
        ("4xx2/8/4xxl1 l 6 0 7 0", ONE, "g1", "finkel", [(5, 2)]),
        ("4xx2/2ld4/4xx2 l 6 0 6 0", ONE, "c2", "masters", [(7, 2)]),
    ],
    ids=["nothing", "rosette", "capture", "home", "capture on a rosette"],
)
def test_deeds_earn(position, throw, origin, rules, wages):
    play = geared(throw, money=0, rep=0, position=position, rules=rules)
    assert earned(play.act(0, move(origin))) == wages
    assert [(gear["money"], gear["rep"]) for gear in play.state()["gear"]] == [*(wages or [(0, 0)]), (0, 0)]


@pytest.mark.parametrize(("money", "gain"), [(49, 1), (50, 0), (500, 0)])
def test_earnings_stop_at_the_purse_and_nothing_is_taken_away(money, gain):
    play = geared(FOUR, money=money)
    assert earned(play.act(0, move("hand"))) == [(gain, 1)]
    assert play.state()["gear"][0]["money"] == money + gain


def test_a_satchel_multiplies_earnings_and_the_purse():
    play = geared(ONE, money=price("satchel") + 60, position=ABOUT_TO_TAKE)
    assert play.act(0, buy("satchel")) == [
        {"type": "gear_bought", "seat": 0, "kind": "satchel", "level": 1, "cost": price("satchel")}
    ]
    assert play.state()["game"]["purse"] == [75, 50]
    assert earned(play.act(0, move("a2"))) == [(6, 1)]


def test_a_charm_gives_only_its_owners_blanks_a_worth_and_a_throw_stands():
    play = geared(ONE, BLANK, BLANK, errands=[buy("charm")])
    throws = [(e["seat"], e["dice"], e["roll"]) for e in play.act(0, move("hand")) if e["type"] == "rolled"]
    assert throws == [(1, [0, 0, 0, 0], 0), (0, [0, 0, 0, 0], 1)]
    before = play.state()["game"]
    play.act(0, buy("charm"))
    assert play.state()["game"] == before


def test_a_charm_is_not_sold_where_no_throw_is_worth_nothing():
    play = geared(ONE, rules="masters")
    assert "charm" not in [offer["kind"] for offer in play.state()["gear"][0]["shop"]]
    assert refusal(play, 0, buy("charm")) == "unknown_kind"


def test_a_running_shield_takes_the_capture_off_the_offer():
    play = geared(ONE, TWO, position=CHASED, errands=take_up("shield"))
    play.act(0, move("hand"))
    assert (offered(play), play.state()["game"]["shielded"]) == (["hand"], [True, False])
    assert refusal(play, 1, move("a2")) == "shielded"


@pytest.mark.parametrize("drop", [run("shield", False), hold(None), hold("torch")], ids=str)
def test_a_shield_works_only_in_the_hand_and_running(drop):
    play = geared(ONE, TWO, position=CHASED, errands=[buy("torch"), *take_up("shield"), drop])
    play.act(0, move("hand"))
    assert play.act(1, move("a2"))[0]["captures"]


def test_a_shield_that_closes_the_only_move_makes_the_server_pass():
    play = geared(ONE, TWO, ONE, position="4xx2/d1l5/4xx2 l 6 0 0 6", errands=take_up("shield"))
    assert types(play.act(0, move("hand"))) == ["moved", "rolled", "passed", "rolled"]


def test_a_shield_burns_on_every_ply_and_runs_out_before_the_next_throw():
    play = geared(ONE, *[BLANK] * 8, TWO, position=CHASED, errands=take_up("shield"))
    events = play.act(0, move("hand"))
    at = events.index({"type": "gear_ran_out", "seat": 0, "charge": "shield", "item": "shield"})
    assert types(events[:at]).count("passed") == 7
    assert types(events[at - 1 : at + 2]) == ["passed", "gear_ran_out", "rolled"]
    assert offered(play) == ["hand", "a2"]


def test_a_burning_torch_raises_what_rosettes_pay_and_nothing_else():
    play = geared(FOUR, ONE, money=price("torch"), position=ABOUT_TO_TAKE, errands=take_up("torch"))
    assert earned(play.act(0, move("hand")) + play.act(0, move("a2"))) == [(9, 1), (4, 1)]


def test_better_torches_burn_slower():
    left = []
    for upgrades in range(3):
        play = geared(FOUR, ONE, errands=take_up("torch") + [buy("torch")] * upgrades)
        play.act(0, move("hand"))
        left.append(play.state()["gear"][0]["charges"]["torch"]["left"])
    assert left[0] < left[1] < left[2]


def test_a_spent_charge_is_refilled_for_money():
    play = geared(ONE, *[BLANK] * 7, ONE, errands=take_up("shield"))
    play.act(0, move("hand"))
    assert refusal(play, 0, run("shield")) == "empty"
    assert play.act(0, refill("shield")) == [
        {"type": "gear_refilled", "seat": 0, "charge": "shield", "cost": 40}
    ]
    gear = play.state()["gear"][0]
    assert gear["money"] == 500 - price("shield") - 40
    assert gear["charges"]["shield"] == {"left": 8, "running": False}


def test_a_refill_needs_the_money():
    play = geared(FOUR, ONE, money=price("shield"), errands=take_up("shield"))
    play.act(0, move("hand"))
    assert refusal(play, 0, refill("shield")) == "money"


@pytest.mark.parametrize(
    ("setting", "action", "reason"),
    [
        ({}, buy("sword"), "unknown_kind"),
        ({"money": 0}, buy("satchel"), "money"),
        ({"rep": 0}, buy("shield"), "rep"),
        ({"errands": [buy("shield")]}, buy("shield"), "best"),
        ({}, hold("shield"), "no_item"),
        ({}, run("shield"), "no_item"),
        ({}, refill("torch"), "no_item"),
        ({}, run("engine"), "unknown_charge"),
        ({}, refill("engine"), "unknown_charge"),
        ({"errands": [buy("shield")]}, run("shield"), "not_held"),
        ({"errands": [buy("shield")]}, refill("shield"), "full"),
        ({}, {"type": "takeback"}, "no_takebacks"),
    ],
)
def test_refusals(setting, action, reason):
    assert refusal(geared(ONE, **setting), 0, action) == reason


def test_errands_wait_for_ones_turn():
    assert refusal(geared(ONE), 1, buy("torch")) == "not_your_turn"


def test_errands_leave_the_throw_the_moves_and_the_clock_alone():
    play = geared(FOUR, ONE, clock={"per_move": 10})
    play.act(0, move("hand"))
    play.wait(9)
    before = play.state()["game"]
    events = [event for errand in take_up("torch") for event in play.act(0, errand, entropy="again")]
    assert types(events) == ["entropy", "gear_bought", "entropy", "gear_held", "entropy", "gear_ran"]
    assert play.state()["game"] == before
    play.wait(1.5)
    assert play.result == {"winners": [1], "how": "timeout"}


def test_free_errands_are_limited_until_the_next_throw():
    play = geared(FOUR, ONE, errands=[hold(None)] * MOST_FREE_ERRANDS)
    assert refusal(play, 0, hold(None)) == "too_many"
    play.act(0, buy("torch"))
    play.act(0, move("hand"))
    assert types(play.act(0, hold("torch"))) == ["gear_held"]


def test_gear_lasts_the_whole_match():
    play = geared(ONE, ONE, position="4xx2/8/4xxl1 l 0 6 7 0", first_to=2, errands=take_up("shield"))
    assert "game_started" in types(play.act(0, move("g1")))
    assert play.state()["gear"][0]["charges"]["shield"] == {"left": 7, "running": True}


def test_an_operators_kinds_use_the_same_effects():
    game = Ur.from_gear_file(EXAMPLE_GEAR)
    errands = [buy("net"), buy("censer"), run("fog")]
    play = geared(ONE, BLANK, BLANK, money=35, game=game, position=ABOUT_TO_TAKE, errands=errands)
    assert earned(play.act(0, move("a2"))) == [(23, 2)]
    view = play.state()["game"]
    assert (view["purse"], view["shielded"], view["roll"]) == ([115, 100], [True, False], 2)


def test_a_kind_owned_from_the_start_brings_its_item():
    cloak = Kind("cloak", tiers=1, names=["Cloak"], cost=[0], rep=[0], start=1, item="cloak")
    effects = [{"does": "protect", "kind": "cloak", "charge": "dusk"}]
    catalogue = Catalogue([cloak], [], [Charge("dusk", item="cloak", per_hour=1)], {"effects": effects})
    play = geared(FOUR, ONE, game=Ur.with_catalogue(catalogue), errands=[hold("cloak"), run("dusk")])
    assert earned(play.act(0, move("hand"))) == []
    assert play.state()["game"]["shielded"] == [True, False]
    assert refusal(play, 0, refill("dusk")) == "no_refill"


@pytest.mark.parametrize("route", ["short", "long"])
def test_no_position_is_dead_even_if_both_sides_are_always_shielded(route):
    """Stop one side's foremost piece for rolls of 1 to 3, and the wall that does it is further on."""
    route = engine(RuleSet(route=route)).route
    # For each step that can be walled in, the step of the wall's own foremost piece.
    walled_in = {
        step: max(wall).bit_length() - 1
        for step in range(route.home - 2)
        if all(wall := route.facing[step + 1 : step + 4])
    }
    assert walled_in
    for light, dark in itertools.product(walled_in, repeat=2):
        assert walled_in[light] > dark or walled_in[dark] > light
