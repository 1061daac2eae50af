"""Kept gear with no server: what may have it, and what a kit takes from one room to the next."""

import pytest

from astragal.game import Match, Options, Seats
from astragal.games.ur import Ur
from astragal.refusal import Refused
from astragal.room.creating import RoomSpec, Seat
from astragal.room.definition import GameDefinition
from astragal.rules.gear import Catalogue, Charge, Kind
from astragal.testing import Playtest
from tests.e2e.games.shop import LAMP, Buy, Dig, Shop
from tests.support.rooms import definition_of

KEPT = {"kept_gear": True}


def test_money_rep_tiers_and_charges_carry_over_and_the_hand_does_not():
    first = Playtest(Shop, kits=[{"money": 7}])
    for action in (Buy("lamp"), Buy("pick"), Dig()):
        first.act(0, action)
    kit = first.kit(0)
    levels = {"pick": 1, "lamp": 1}
    assert kit == {"money": 2, "rep": 1, "pack": {"lamp": 1}, "levels": levels, "charges": {"oil": 3750}}

    second = Playtest(Shop, kits=[{}, kit])
    new, old = second.state()["gear"]
    assert (old["money"], old["levels"], old["hand"], new["money"]) == (2, levels, None, 0)
    assert old["charges"] == {"oil": {"left": 3.75, "running": False}}
    assert {"type": "gear_brought", "seat": 1, "kit": kit} in second.events


def test_a_changed_catalogue_loses_nothing_that_it_still_defines():
    class Changed(Shop):
        @classmethod
        def catalogue(cls, options):
            rope = Kind("rope", tiers=1, names=["Hemp"], cost=[1], rep=[0], start=1)
            pick = Kind("pick", tiers=1, names=["Flint"], cost=[2], rep=[0])
            return Catalogue([rope, LAMP, pick], charges=[Charge("oil", item="lamp", full=9)])

    kit = {"money": 3, "levels": {"pick": 2, "lamp": 1, "boots": 1}, "charges": {"oil": 1500, "air": 1}}
    kept = Playtest(Changed, kits=[kit]).kit(0)
    assert (kept["levels"], kept["charges"]) == ({"rope": 1, "lamp": 1, "pick": 2}, {"oil": 1500})


def test_setup_finds_the_kits_and_a_bot_s_is_new():
    class Generous(Shop):
        @classmethod
        def setup(cls, table):
            for kit in table.gear:
                kit.money += kit.rep if table.kept_gear else 10
            return cls()

        def legal_actions(self, table, seat):
            return [Dig()]

    def purses(**given):
        return [kit["money"] for kit in Playtest(Generous, **given).state()["gear"]]

    assert purses() == [10, 10]
    assert purses(kits=[{"money": 1, "rep": 2}], fill="random") == [3, 0]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({}, "needs `gear: true`"),
        ({"gear": {"money": 1}}, "a starting purse"),
        ({"gear": True, "rules": {"pieces": 1}}, "custom `rules`"),
        (
            {"gear": True, "position": Playtest(Ur, {"rules": {"pieces": 1}}).state()["game"]["position"]},
            "position",
        ),
    ],
)
def test_ur_refuses_what_would_mint_money(options, why):
    with pytest.raises(Refused, match=why) as refusal:
        Playtest(Ur, options | KEPT)
    assert refusal.value.code == "bad_request"


@pytest.mark.parametrize(
    "options", [{"rules": "masters"}, {"rules": {"pieces": 7}}, {"bot": "easy"}, {"first_to": 3}]
)
def test_ur_plays_on_with_the_best_of_everything(options):
    best = {"money": 500, "levels": {"satchel": 9, "charm": 3, "shield": 1, "torch": 3}}
    play = Playtest(Ur, options | {"gear": True}, kits=[best])
    play.play_randomly(60)
    assert play.kit(0)["pack"] == {"shield": 1, "torch": 1}


def test_games_and_options_that_cannot_keep_gear():
    class Gearless(Shop):
        @classmethod
        def catalogue(cls, options):
            return None

    class OnOneDevice(Shop):
        @classmethod
        def seats(cls, options):
            return Seats(2, names=("A", "B"))

    class Nested(Shop):
        @classmethod
        def opens(cls, options):
            return [Match("shop", KEPT, players=2)]

    for game, why in [(Gearless, "no gear with these options"), (OnOneDevice, "the host has every seat")]:
        with pytest.raises(Refused, match=why):
            Playtest(game, KEPT)
    nested = GameDefinition(Nested, definition_of(Shop).limits, lambda name: nested)
    with pytest.raises(Refused, match="the rooms it opens"):
        RoomSpec(definition=nested, options=KEPT, host=Seat("p0", "p0")).create("room", bytes(32), 0)


def test_a_game_s_own_option_of_that_name_stays_its_own():
    class Own(Options):
        players: int = 2
        lamps: bool = True
        kept_gear: str = "no"

    class Older(Shop):
        Options = Own

        def view(self, table):
            return {"own": table.options.kept_gear, "ours": table.kept_gear}

    play = Playtest(Older, {"kept_gear": "yes"})
    assert play.state()["game"] == {"own": "yes", "ours": False}
    assert "gear_brought" not in [event["type"] for event in play.events]
