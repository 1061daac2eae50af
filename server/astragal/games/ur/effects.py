"""What a catalogue means to Ur: its `extras`. Rooms store them, so this shape is kept for good."""

from typing import Annotated, Literal

import msgspec

from astragal.rules.gear import Catalogue

MOST_MONEY = 1_000_000_000

Deed = Literal["rosette", "capture", "home"]
Amount = Annotated[int, msgspec.Meta(ge=0, le=MOST_MONEY)]


class Wage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    money: Amount = 0
    rep: Amount = 0


class Effect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Something that owning `kind` does; with `charge`, only while that runs."""

    does: Literal["earnings", "purse", "blank_roll", "protect"]
    kind: str
    value: str | None = None
    """Where its number comes from, in place of the kind's `mult`."""
    charge: str | None = None
    on: tuple[Deed, ...] = ()
    """The deeds whose earnings it multiplies. None named is all."""


class Economy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    purse: Annotated[int, msgspec.Meta(ge=2, le=MOST_MONEY)] = MOST_MONEY
    """What a purse holds before any effect."""
    earnings: dict[Deed, Wage] = {}
    refills: dict[str, Amount] = {}
    """The price of filling each charge that can be filled."""
    effects: tuple[Effect, ...] = ()


def economy_of(catalogue: Catalogue) -> Economy:
    return msgspec.convert(catalogue.extras, Economy)
