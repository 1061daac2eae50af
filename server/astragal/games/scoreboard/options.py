"""What the creator of a scoreboard chooses."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from astragal.game import Options, clean_name
from astragal.games.scoreboard.values import Name, Number, plain
from astragal.rules.score import Priority, Rules, StepMethod

MOST_PLAYERS = 16


class Condition(msgspec.Struct, forbid_unknown_fields=True):
    """Holds when `score OP value` does."""

    op: Literal[">=", ">", "<=", "<", "==", "!="]
    value: Number

    def __post_init__(self) -> None:
        self.value = plain(self.value)


_Preset = Literal["first_to_20", "darts_301"]
_DEFAULTS: dict[str, Any] = {
    "default_name": "Player",
    "default_score": 0,
    "default_step": 1,
    "step_method": "inc",
    "priority": "lose",
    "victory": None,
    "defeat": None,
    "invalid": None,
}
_PRESETS: dict[_Preset | None, dict[str, Any]] = {
    None: {},
    "first_to_20": {"victory": Condition(">=", 20)},
    "darts_301": {
        "default_score": 301,
        "step_method": "dec",
        "victory": Condition("==", 0),
        "invalid": Condition("<", 0),
    },
}

_Count = Annotated[int, Meta(ge=1, le=MOST_PLAYERS)]
_Names = Annotated[list[Name | None], Meta(min_length=1, max_length=MOST_PLAYERS)]


class ScoreboardOptions(Options):
    """What is left out comes from the preset. `players` is a number of seats, or a list of names."""

    preset: _Preset | None = None
    default_name: Name | UnsetType = UNSET
    default_score: Number | UnsetType = UNSET
    default_step: Number | UnsetType = UNSET
    step_method: StepMethod | UnsetType = UNSET
    priority: Priority | UnsetType = UNSET
    victory: Condition | UnsetType | None = UNSET
    defeat: Condition | UnsetType | None = UNSET
    invalid: Condition | UnsetType | None = UNSET
    players: _Count | _Names = 2
    ends: bool = True

    def __post_init__(self) -> None:
        for setting, default in (_DEFAULTS | _PRESETS[self.preset]).items():
            value = getattr(self, setting)
            if value is UNSET:
                setattr(self, setting, default)
            elif isinstance(value, float):
                setattr(self, setting, plain(value))
        self.default_name = self.default_name and (clean_name(self.default_name) or _DEFAULTS["default_name"])
        if self.preset is None:
            settings = {setting: getattr(self, setting) for setting in _DEFAULTS}
            self.preset = next((name for name in _PRESETS if _DEFAULTS | _PRESETS[name] == settings), None)
        if isinstance(self.players, list):
            self.players = [self.name_for(name) for name in self.players]

    def name_for(self, given: str | None) -> str:
        """One that is left empty on purpose stays so. One that only looks it does not."""
        return "" if given == "" else clean_name(given or "") or str(self.default_name)

    def rules(self) -> Rules:
        return Rules(**msgspec.to_builtins({setting: getattr(self, setting) for setting in _DEFAULTS}))
