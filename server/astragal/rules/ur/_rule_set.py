"""The five choices that make a variant of Ur."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

PLY_CAP = 15_000
"""A game that nobody has won by this ply is drawn."""

_ALLOWED: dict[str, tuple[object, ...]] = {
    "route": ("short", "long"),
    "dice": (3, 4),
    "zero_rolls": (0, 4),
    "safe_rosettes": (True, False),
    "pieces": (1, 2, 3, 4, 5, 6, 7),
}


@dataclass(frozen=True, slots=True)
class RuleSet:
    """A variant of the game. The defaults are Finkel's.

    >>> RuleSet.of({"pieces": 3})
    RuleSet(route='short', dice=4, zero_rolls=0, safe_rosettes=True, pieces=3)
    >>> RuleSet.of("masters").ways
    (0, 3, 3, 1, 1)
    """

    route: Literal["short", "long"] = "short"
    dice: int = 4
    zero_rolls: int = 0
    """The worth of a throw with no die marked."""
    safe_rosettes: bool = True
    pieces: int = 7

    def __post_init__(self) -> None:
        if type(self.safe_rosettes) is int and self.safe_rosettes in (0, 1):
            object.__setattr__(self, "safe_rosettes", bool(self.safe_rosettes))
        for field, allowed in _ALLOWED.items():
            value = getattr(self, field)
            if type(value) is not type(allowed[0]) or value not in allowed:
                choices = ", ".join(map(repr, allowed))
                raise ValueError(f"the rule {field!r} must be one of {choices}, not {value!r:.40}")

    @classmethod
    def of(cls, rules: str | Mapping[str, Any] | RuleSet) -> RuleSet:
        """The rule set for a preset's name, or for a mapping whose missing fields come from `finkel`."""
        if isinstance(rules, RuleSet):
            return rules
        if isinstance(rules, str) and rules in PRESETS:
            return PRESETS[rules]
        if not isinstance(rules, Mapping):
            raise ValueError(f"rules must be 'finkel', 'masters' or a mapping of fields, not {rules!r:.40}")
        for field in rules:
            if field not in _ALLOWED:
                raise ValueError(f"there is no rule {field!r:.40}; the rules are {', '.join(_ALLOWED)}")
        return cls(**rules)

    @property
    def name(self) -> str | None:
        """The name of the preset with these fields, if there is one."""
        return next((name for name, preset in PRESETS.items() if preset == self), None)

    @property
    def ways(self) -> tuple[int, ...]:
        """How many of the 2 ** `dice` throws give a roll of 0, 1, 2, 3 and 4."""
        rolls = [self.roll(throw) for throw in range(1 << self.dice)]
        return tuple(map(rolls.count, range(5)))

    def roll(self, throw: int) -> int:
        """The worth of a throw: a number below 2 ** `dice` whose bit i says whether die i is marked."""
        if type(throw) is not int or not 0 <= throw < 1 << self.dice:
            raise ValueError(
                f"a throw of {self.dice} dice is from 0 to {(1 << self.dice) - 1}, not {throw!r:.40}"
            )
        return throw.bit_count() or self.zero_rolls


PRESETS = {
    "finkel": RuleSet(),
    "masters": RuleSet(route="long", dice=3, zero_rolls=4, safe_rosettes=False),
}
