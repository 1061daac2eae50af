"""A table for trying moves out. It has dice of its own, and tells nobody anything."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from random import Random
from typing import Any

import msgspec
from msgspec.structs import replace

from astragal.game import Action
from astragal.room.config import Config
from astragal.room.draft import Draft
from astragal.room.legal import bot_choices
from astragal.room.state import Call, Child, State, encode


class Simulation(Draft):
    """Moves take no time here: no clock falls, and a timer fires only when nobody can move."""

    __slots__ = ("_dice",)

    def __init__(self, config: Config, state: State, dice: Random) -> None:
        super().__init__(config, replace(state), config.definition.load(state.game))
        self._dice = dice

    def draw(self, below: int) -> int:
        self.state.draws += 1
        return self._dice.randrange(below)

    def emit(self, event: Mapping[str, Any], only: Iterable[int] | None = None) -> None:
        pass

    def tell(self, event: Mapping[str, Any]) -> None:
        pass

    def _ask(self, name: str, errand: Call | Child) -> str:
        return ""  # Nothing is asked, so no answer comes.

    def next_step(self) -> tuple[int, Sequence[Action | None]]:
        """Any seat that can act, with its choices. Failing that, the one choice is to wait for a timer."""
        turn = self.turn
        for seat in turn if len(turn) < 2 else self._dice.sample(turn, len(turn)):
            if choices := bot_choices(self, seat):
                return seat, choices
        return 0, [None] if self.state.timers else []

    def play(self, seat: int, action: Action | None) -> None:
        """None waits for the first timer."""
        assert self.game is not None
        if action is not None:
            self.call_game(self.game.act, seat, action)
            return
        name, self.state.at = min(self.state.timers.items(), key=lambda timer: timer[1])
        self.timer(name, None)
        self.call_game(self.game.on_timer, name)

    def position(self) -> Hashable:
        """Bring `state` up to date, and return what tells it from others."""
        state, game = self.state, encode(self.game)
        state.game = msgspec.Raw(game)
        self.store_scores_and_gear()
        return game, state.turn, state.scores, bytes(state.gear), state.at, *state.timers.items()
