"""The shopping policy, from a client's state and against the real room."""

import random

import pytest

from astragal.games.ur import Ur
from astragal.games.ur.actions import Buy, Hold, Run
from astragal.games.ur.shopping import greedy, next_errand
from astragal.rules.gear import Catalogue, Charge, Kind, Value
from astragal.testing import Playtest
from tests.support.ur import EXAMPLE_GEAR, FOUR, ONE, buy, move, take_up


def shop(play, seat, origin=None):
    """Run the seat's errands. The room would raise for one that is not allowed."""
    errands = []
    while errand := next_errand(play.state(seat), seat, origin):
        play.act(seat, errand)
        errands.append(errand)
        assert len(errands) < 60, errands
    return errands


def play_out(play, most_moves=10_000):
    """Both seats shop and move greedily. Returns the kinds that were bought."""
    for _ in range(most_moves):
        if play.result:
            break
        seat = play.turn[0]
        shop(play, seat)
        play.act(seat, move(greedy(play.state()["game"]["moves"])["from"]))
    return {event["kind"] for event in play.events if event["type"] == "gear_bought"}


def with_just(kind, throw, position=None):
    cost = Ur.catalogue(Ur.Options(gear=True)).kinds[kind].cost[0]
    options = {"gear": {"money": cost, "rep": 99}, "first": "light", "position": position}
    play = Playtest(Ur, options, draws=[throw, ONE, ONE])
    play.act(0, buy(kind))
    return play


def test_there_are_no_errands_without_gear():
    assert next_errand(Playtest(Ur).state(), 0) is None


def test_it_raises_the_shield_only_for_a_move_that_leaves_a_piece_in_danger():
    play = with_just("shield", ONE, "4xx2/4d1l1/4xx2 l 6 0 6 0")
    assert shop(play, 0, "hand") == [Hold("shield"), Run("shield", True)]
    play = with_just("shield", ONE)
    for errand in take_up("shield")[1:]:
        play.act(0, errand)
    assert shop(play, 0) == [Run("shield", False)]


def test_it_lights_the_torch_only_for_a_rosette():
    assert shop(with_just("torch", FOUR), 0) == [Hold("torch"), Run("torch", True)]
    assert shop(with_just("torch", ONE), 0) == []


def test_it_buys_no_income_at_the_very_end():
    options = {"gear": {"money": 500, "rep": 99}, "position": "4xx2/8/4xx1l l 0 6 7 0"}
    assert not {"satchel", "torch"} & {e.kind for e in shop(Playtest(Ur, options, draws=[ONE]), 0)}
    assert Buy("satchel") in shop(Playtest(Ur, {**options, "first_to": 9}, draws=[ONE]), 0)


def test_every_default_kind_is_bought_in_a_match():
    bought = play_out(Playtest(Ur, {"gear": True, "first_to": 3}))
    assert bought == {"satchel", "charm", "shield", "torch"}


def test_it_shops_from_an_operators_catalogue():
    play = Playtest(Ur.from_gear_file(EXAMPLE_GEAR), {"gear": True, "first_to": 3})
    assert play_out(play, most_moves=150) == {"net", "censer"}


def wild_catalogue(chance):
    """Any catalogue that passes the checks, with extreme numbers."""
    pick, keys = chance.choice, ["a", "b", "c"]
    kinds, values, charges, effects = [], [], [], []
    for key in keys:
        tiers = chance.randint(0, 3)
        prices = {field: chance.choices([0, 1, 30, 2**53 - 1], k=tiers) for field in ("cost", "rep")}
        item, mult = pick([None, *keys]), chance.choices([0, 1e-300, 1, 2.5, 1000], k=3)
        start = chance.randint(0, tiers)
        kinds.append(Kind(key, tiers=tiers, names=[key] * tiers, item=item, mult=mult, start=start, **prices))
        values.append(Value(key, gear=key, at=chance.choices(range(5), k=3)))
        burn = {
            "full": pick([0, 1e-300, 3, 1e308]),
            "per_hour": pick([0, 1, 1e308]),
            "rate": pick([None, key]),
        }
        charges.append(Charge(key, item=item, hand=bool(item) and pick([True, False]), **burn))
    for does in chance.choices(["earnings", "purse", "blank_roll", "protect"], k=pick([4, 64])):
        value = pick(keys) if does == "blank_roll" else None
        effects.append({"does": does, "kind": pick(keys), "charge": pick([None, *keys]), "value": value})
    extras = {
        "purse": pick([2, 50, 10**9]),
        "earnings": {deed: {"money": pick([0, 7, 10**9]), "rep": 9} for deed in ("rosette", "capture")},
        "refills": {key: pick([0, 5, 10**9]) for key in keys[1:]},
        "effects": effects,
    }
    return Catalogue(kinds, values, charges, extras)


@pytest.mark.parametrize("seed", range(30))
def test_no_catalogue_breaks_the_game_or_the_policy(seed):
    chance = random.Random(seed)
    game = Ur.with_catalogue(wild_catalogue(chance))
    options = {"gear": {"money": chance.choice([0, 100])}, "rules": chance.choice(["finkel", "masters"])}
    play = Playtest(game, options, seed=chance.randbytes(32))
    play_out(play, most_moves=40)
    assert play.game.ply >= 40
    assert all(0 <= gear["money"] <= 10**9 for gear in play.state()["gear"])
