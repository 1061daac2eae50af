from typing import ClassVar

import pytest

from astragal.config import Settings
from astragal.game import Action, Game, Options
from astragal.room.definition import GameDefinition, Limits
from astragal.testing import Playtest


class Poke(Action):
    pass


class Sound(Game):
    name = "sound"
    actions = (Poke,)
    LINES: ClassVar = [1, 2]

    def act(self, table, seat, action):
        table.emit({"type": "poked"}, only=[seat])
        table.emit({"type": "heard"})

    def view(self, table):
        return {}


class Chat(Action):
    pass


class Jump(Action):
    anytime: bool = False


class Listed(Options):
    listed: bool = False


async def waits(self, table, seat, action):
    pass


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"name": "two words"}, "letters, digits"),
        ({"cells": [None] * 9}, "cells would be shared by every room"),
        ({"__annotations__": {"secrets": list[int]}}, "secrets is annotated"),
        ({"__annotations__": {"name": str}, "name": "x"}, "name is annotated"),
        ({"actions": Poke}, "tuple of"),
        ({"actions": (Poke, Poke)}, "two actions named `poke`"),
        ({"actions": (Chat,)}, "may not have an action `chat`"),
        ({"actions": (Jump,)}, "a client could set it"),
        ({"Options": Listed}, "may not have an option `listed`"),
        ({"act": waits}, "may not be async"),
        ({"setup": lambda self, table: self}, "must be a @classmethod"),
        ({"view": Game.view}, "must define view"),
    ],
)
def test_a_mistake_in_the_class_is_named(mistake, cause):
    with pytest.raises(TypeError, match=cause):
        Playtest(type("Faulty", (Sound,), mistake))


def test_an_event_for_one_seat_keeps_its_place_and_keeps_the_seed_secret():
    play = Playtest(Sound)
    assert play.act(0, Poke()) == [{"type": "poked"}, {"type": "heard"}]
    assert {"type": "poked"} not in play.events + play.events_for(1)
    assert play.act(0, {"type": "resign"})[-1]["seed"] is None


LISTS = {"legal_actions": lambda self, table, seat: [Poke()]}
THINKS = {"bot": classmethod(lambda cls, state, seat, level: Poke())}


@pytest.mark.parametrize(
    ("members", "levels"),
    [
        ({"perfect_information": True}, ()),
        (LISTS, ("random",)),
        ({**LISTS, "perfect_information": True}, ("random", "search")),
        ({**LISTS, **THINKS, "bot_levels": ["random", "sly"]}, ("random", "sly")),
        ({"legal_actions": lambda self, seat: []}, ()),
        ({"__annotations__": {"legal_actions": int}, "legal_actions": 0}, ()),
        (
            {**LISTS, "__annotations__": {"perfect_information": bool}, "perfect_information": True},
            ("random",),
        ),
        ({**LISTS, "perfect_information": lambda self: False}, ("random",)),
        ({**THINKS, "bot_levels": (1, 2)}, ()),
        ({**THINKS, "__annotations__": {"bot_levels": tuple[str, ...]}, "bot_levels": ("sly",)}, ()),
    ],
)
def test_levels_come_from_hooks_and_settings_and_not_from_their_namesakes(members, levels):
    game = type("Levelled", (Sound,), members)
    assert GameDefinition(game, Limits.of(Settings(redis_url=""))).bot_levels == levels
    assert Playtest(game).act(0, Poke())


def test_a_mixin_keeps_a_name_that_game_came_to_have_later():
    class Helpers:
        bot_levels = 3

        def legal_actions(self):
            return "its own"

    class Mixed(Game, Helpers):
        pass

    assert (Mixed().legal_actions(), Mixed.bot_levels) == ("its own", 3)
