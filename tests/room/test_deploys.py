"""One room, served in turn by two versions of its game's code."""

import dataclasses
from typing import Annotated, Literal, TypedDict

import msgspec
import pytest
from msgspec import Meta, Struct

from astragal.game import Action, Game, Options
from astragal.refusal import Refused
from astragal.room.creating import rematch_spec
from tests.support.rooms import START, act, open_room, reopened, run_due, shown


class Go(Action):
    pass


def game_of(fields=(), options=(), go=lambda game, table: None, **more):
    def view(self, table):
        return {"game": msgspec.structs.asdict(self), "options": table.options}

    namespace = {
        "name": "changing",
        "actions": (Go,),
        "Options": options
        if isinstance(options, type)
        else msgspec.defstruct("O", options, bases=(Options,)),
        "seats": classmethod(lambda cls, options: 1),
        "act": lambda self, table, seat, action: go(self, table),
        "view": view,
    }
    return msgspec.defstruct("Changing", fields, bases=(Game,), namespace=namespace | more)


def field(name, kind, value):
    return name, kind, msgspec.field(default_factory=value)


def through(room, *games):
    for game in games:
        room = act(reopened(room, game), "p0", "go")
    return room


def test_a_new_field_outlasts_moves_through_old_code():
    def earn(game, table):
        game.coins += 30

    def count(game, table):
        game.moves += 1

    old, new = (
        game_of([("moves", int, 0)], go=count),
        game_of([("moves", int, 0), ("coins", int, 0)], go=earn),
    )
    room = act(through(open_room(old), new, old), "p0", "go")
    assert shown(reopened(room, new))["game"]["game"] == {"moves": 2, "coins": 30}


def card_types(style):
    old, new = [("rank", int)], [("rank", int), ("shine", int, 0)]
    if style == "dataclass":
        return dataclasses.make_dataclass("Card", old), dataclasses.make_dataclass("Card", new)
    if style == "typed dict":
        return TypedDict("Card", {"rank": int}), TypedDict("Card", {"rank": int, "shine": int}, total=False)
    config = {"struct": {}, "array": {"array_like": True, "tag": True}, "sparse": {"omit_defaults": True}}[
        style
    ]
    return msgspec.defstruct("Card", old, **config), msgspec.defstruct("Card", new, **config)


@pytest.mark.parametrize("style", ["struct", "array", "sparse", "dataclass", "typed dict"])
def test_a_new_field_deep_inside_goes_where_its_object_goes(style):
    old_card, new_card = card_types(style)

    def deal(game, table):
        game.hands[1] = [game.deck.pop(0), old_card(rank=9)]
        game.deck.reverse()

    def cards(card, deck, go=None):
        return game_of([field("deck", list[card], deck), field("hands", dict[int, list[card]], dict)], go=go)

    new = cards(new_card, lambda: [new_card(rank=rank, shine=rank * 10) for rank in (1, 0, 3)])
    room = reopened(through(open_room(new), cards(old_card, list, deal)), new)
    game = room.config.definition.load(room.state.game)
    assert game.deck == [new_card(rank=3, shine=30), new_card(rank=0, shine=0)]
    assert game.hands == {1: [new_card(rank=1, shine=10), new_card(rank=9)]}


def test_a_new_field_passes_to_the_copy_that_replaces_its_object():
    old_purse = msgspec.defstruct("Purse", [("gold", int, 0)], frozen=True)
    new_purse = msgspec.defstruct("Purse", [("gold", int, 0), ("gems", int, 0)], frozen=True)

    def earn(game, table):
        game.purse = msgspec.structs.replace(game.purse, gold=1)

    new = game_of([("purse", new_purse, new_purse(gems=5))])
    room = through(open_room(new), game_of([("purse", old_purse, old_purse())], go=earn))
    assert shown(reopened(room, new))["game"]["game"] == {"purse": {"gold": 1, "gems": 5}}


def test_a_value_that_old_code_cannot_read_is_left_to_new_code(caplog):
    room = open_room(game_of([("phase", Literal["bid", "play"], "play")]))
    with pytest.raises(Refused) as refusal:
        reopened(room, game_of([("phase", Literal["bid"], "bid")]))
    assert refusal.value.code == "unavailable"
    assert "$.phase" in caplog.text


class Limit(Struct, forbid_unknown_fields=True):
    most: Annotated[int, Meta(le=5)]


class Checked(Options):
    target: int = 1

    def __post_init__(self):
        if self.target > 500:
            raise ValueError("too high")


@pytest.mark.parametrize(
    ("kind", "stored", "now", "seen"),
    [
        (int, 800, [("target", Annotated[int, Meta(le=500)], 1)], 800),
        (int, 800, Checked, 800),
        (int, 800, [("target", str, "")], 800),
        (str, "blitz", [("target", Literal["slow"] | None, None)], "blitz"),
        (list, [{"most": 9, "gone": 1}], [("target", tuple[Limit, ...], ())], [{"most": 9}]),
        (int, 800, [("needed", int), ("target", int, 1)], 800),
    ],
)
def test_a_room_and_its_rematch_play_on_with_options_that_would_now_be_refused(
    kind, stored, now, seen, caplog
):
    room = open_room(game_of(options=[("target", kind)]), {"target": stored})
    room = through(room, game_of(options=now))
    assert shown(room)["game"]["options"]["target"] == seen
    assert "would now refuse" in caplog.text
    rematch = rematch_spec(act(room, "p0", "resign")).create("next", bytes(32), START)[0]
    assert shown(rematch)["game"]["options"]["target"] == seen


def test_a_renamed_option_is_upgraded_or_else_named_in_the_log(caplog):
    def upgrade_options(cls, options, format):
        return {"goal": options["target"] + format}

    old = game_of(options=[("target", int, 1)])
    room, renamed = open_room(old, {"target": 8}), [("goal", int, 1)]
    assert shown(through(room, game_of(options=renamed)))["game"]["options"] == {"goal": 1}
    assert "the option `target`" in caplog.text

    new = game_of(options=renamed, format=2, upgrade_options=classmethod(upgrade_options))
    upgraded = act(reopened(room, new), "p0", "go")
    assert shown(upgraded)["game"]["options"] == {"goal": 9}
    assert shown(upgraded)["room"]["options"].items() >= {"goal": 9, "listed": False}.items()
    assert shown(through(open_room(new, {"goal": 3}), new))["game"]["options"] == {"goal": 3}
    with pytest.raises(Refused, match="format 2"):
        reopened(open_room(new), old)


def test_a_games_own_upgrade_options_keeps_its_meaning():
    own = game_of(
        format=2,
        upgrade=classmethod(lambda cls, data, format: data),
        upgrade_options=lambda self, seat: 1 / 0,
    )
    assert through(open_room(game_of()), own).status == "playing"


@pytest.mark.parametrize("then_raises", [False, True])
def test_a_change_of_the_options_does_not_outlive_its_command(then_raises):
    def meddle(game, table):
        table.options.cards.append(2)
        assert not then_raises

    room = open_room(game_of(options=[("cards", list)], go=meddle), {"cards": [1]})
    try:
        room = act(room, "p0", "go")
    except Refused:
        assert then_raises
    state = shown(act(room, "p0", "chat", text="hi"))
    assert state["game"]["options"]["cards"] == state["room"]["options"]["cards"] == [1]


def test_a_game_can_give_up_a_name_that_every_room_now_has():
    def upgrade_options(cls, options, format):
        return {"colour": options["fill"]}

    room = open_room(game_of(options=[("fill", str, "red"), ("private", bool, True)]))
    renamed = game_of(options=[("colour", str, "")], format=2, upgrade_options=classmethod(upgrade_options))
    assert shown(through(room, renamed))["game"]["options"] == {"colour": "red"}

    ended = act(act(through(room, game_of()), "p0", "resign"), "p0", "rematch")
    rematch = rematch_spec(ended).create("next", bytes(32), START)[0]
    assert (rematch.status, rematch.config.private) == ("playing", False)


def test_a_game_can_take_up_a_name_that_its_open_rooms_use():
    room = reopened(open_room(game_of(), {"start_within": 5}), game_of(options=[("start_within", str, "a")]))
    assert shown(room)["game"]["options"] == {"start_within": "a"}
    assert shown(run_due(room, START + 5))["room"]["result"]["how"] == "no_show"
