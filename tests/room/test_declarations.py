from typing import ClassVar

import pytest

from astragal.game import Action, Game, Options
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
