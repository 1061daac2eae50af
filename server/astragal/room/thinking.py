"""What a bot is told, and how it answers. It is told neither the seed nor the mix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import msgspec
from msgspec.structs import replace

from astragal.game import Action, Game
from astragal.room.bots import time_for_thought
from astragal.room.config import Config
from astragal.room.definition import GameDefinition, Limits
from astragal.room.errors import GameFault
from astragal.room.legal import bot_choices, due_bots
from astragal.room.room import Room
from astragal.room.search import Search
from astragal.room.simulation import Simulation
from astragal.room.state import State, StoredConfig
from astragal.rules.dice import FIRST_MIX


@dataclass(slots=True)
class Question:
    """It is pickled for the process that thinks."""

    seat: int
    level: str
    left: float
    """The time on the bot's clock."""
    told: bytes | tuple[StoredConfig, Limits, State]
    """A game's own bot gets what its seat sees. Ours get the room without its dice."""

    def answer(self, game: type[Game], dice: Random, has_time: Callable[[], bool]) -> Action:
        if isinstance(self.told, bytes):
            return game.bot(msgspec.json.decode(self.told), self.seat, self.level)
        stored, limits, state = self.told
        config = Config.load(stored, GameDefinition(game, limits))
        if self.level == "random":
            return dice.choice(bot_choices(Simulation(config, state, dice), self.seat))
        return Search(config, dice, has_time).choose(state, self.seat)


@dataclass(slots=True)
class Calculation:
    """Other work for the process that thinks."""

    function: Callable[[], object]
    left: float = math.inf

    def answer(self, *_: object) -> dict[str, object]:
        return {"result": self.function()}


def question(room: Room) -> Question:
    """For a room that has a `bot_due`. Bots that may all act take turns."""
    table = room.read()
    due = due_bots(table)
    if not due:
        raise GameFault(room.config.game, "legal_actions() no longer gives a bot anything to play")
    seat = due[room.state.seq % len(due)]
    return question_for(room, seat, table.seats[seat].bot or "")


def question_for(room: Room, seat: int, level: str) -> Question:
    config, state = room.config, room.state
    left = time_for_thought(state, seat)
    if not config.definition.is_our_level(level, config.game_options.get()):
        return Question(seat, level, left, room.views.whole(seat))
    without_dice = replace(config.stored(), seed=b""), config.limits, replace(state, mix=FIRST_MIX, keys={})
    return Question(seat, level, left, without_dice)
