"""Words for playing Ur in a test."""

from pathlib import Path

import pytest

from astragal.testing import Refused

EXAMPLE_GEAR = Path(__file__).parents[2] / "examples" / "ur_gear.toml"
BLANK, ONE, TWO, THREE, FOUR = 0b0000, 0b0001, 0b0011, 0b0111, 0b1111


def move(origin, **more):
    return {"type": "move", "from": origin, **more}


def buy(kind):
    return {"type": "buy", "kind": kind}


def hold(item):
    return {"type": "hold", "item": item}


def run(charge, on=True):
    return {"type": "run", "charge": charge, "on": on}


def refill(charge):
    return {"type": "refill", "charge": charge}


def take_up(kind):
    """The actions that buy a default kind, hold it and run it."""
    return [buy(kind), hold(kind), run(kind)]


def types(events):
    return [event["type"] for event in events]


def refusal(play, seat, action):
    """The reason, or else the code, with which a `Playtest` refuses an action and changes nothing."""
    before = play.state()
    with pytest.raises(Refused) as refused:
        play.act(seat, action)
    assert play.state() == before
    return refused.value.reason or refused.value.code
