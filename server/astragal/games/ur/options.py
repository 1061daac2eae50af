"""What the creator of an Ur room may choose."""

from dataclasses import asdict
from functools import cache
from typing import Annotated, Literal

import msgspec

from astragal.game import Options
from astragal.games.ur.effects import Amount
from astragal.games.ur.variant import Variant
from astragal.rules.ur import Board, RuleSet, Side


class CustomRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A rule set by its fields. The defaults are Finkel's."""

    route: Literal["short", "long"] = "short"
    dice: Literal[3, 4] = 4
    zero_rolls: Literal[0, 4] = 0
    safe_rosettes: bool = True
    pieces: Annotated[int, msgspec.Meta(ge=1, le=7)] = 7


class StartingPurse(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What each seat has when a match with gear begins."""

    money: Amount = 0
    rep: Amount = 0


class UrOptions(Options):
    """The Royal Game of Ur. Seat 0 is light."""

    rules: Literal["finkel", "masters"] | CustomRules = "finkel"
    position: str | None = None
    first: Side | None = None
    first_to: Annotated[int, msgspec.Meta(ge=1, le=99)] = 1
    bot: Literal["easy", "medium", "hard", "master"] | None = None
    gear: bool | StartingPurse = False

    def __post_init__(self) -> None:
        rules = variant_of(self.rules).rules
        self.rules = rules.name or CustomRules(**asdict(rules))  # type: ignore[assignment]
        if self.gear == StartingPurse():
            self.gear = True
        if self.position is not None:
            self._settle_position(Board.parse(self.position))

    def _settle_position(self, board: Board) -> None:
        ur = variant_of(self.rules)
        forces = ur.forces(board)
        if ur.won in forces:
            raise ValueError("the position is already won")
        self.first = board.side = self.first or board.side
        self.position = None if forces == (ur.start, ur.start) else board.position


@cache
def variant_of(rules: str | CustomRules) -> Variant:
    return Variant(RuleSet.of(rules if isinstance(rules, str) else msgspec.structs.asdict(rules)))
