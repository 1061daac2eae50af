"""What a player of Ur can do."""

from typing import Annotated

import msgspec

from astragal.game import Action


class Move(Action):
    """Move the piece on a cell, or one from the "hand". With `ply`, a late or doubled click is stale."""

    origin: str = msgspec.field(name="from")
    ply: Annotated[int, msgspec.Meta(ge=0)] | None = None


class Takeback(Action):
    """Ask to undo your last move. Its throw stands."""

    anytime = True


class AnswerTakeback(Action):
    """Allow or decline your opponent's takeback."""

    anytime = True

    accept: bool


class Buy(Action):
    """Buy the next tier of a kind of gear."""

    kind: str


class Hold(Action):
    """Take an item from your pack in hand. Null empties the hand."""

    item: str | None


class Run(Action):
    """Start or stop a charge."""

    charge: str
    on: bool


class Refill(Action):
    """Pay to fill a charge."""

    charge: str


Errand = Buy | Hold | Run | Refill
"""An action on gear. None of them ends the turn."""
