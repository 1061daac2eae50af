"""Random games, in search of a mistake; and the shortest game that still shows it."""

from collections.abc import Callable, Iterator, Mapping
from random import Random
from typing import Any

import msgspec
from msgspec.structs import replace

from astragal.room import options as room_options
from astragal.room.definition import GameDefinition
from astragal.testing import Playtest
from astragal.tools.cases import RESIGN, Case, Finding, Position, Run, Step

SHORT = 12
"""A case with more steps than this starts from a position instead, if that shows the mistake too."""
SHRINKING_STEPS = 20_000
"""Counted in steps and not in seconds, so that a seed always gives the same report."""
_DISTURBED_GAMES, _DISTURBED_STEPS = 0.2, 0.05
_REPEATED_EVERY = 10
_MORE_GAMES = 30
_OTHER_DICE = 30


class Plan(msgspec.Struct, frozen=True):
    games: int
    seed: int
    max_moves: int
    game_timeout: float
    run_calls: bool


class Fuzzer:
    def __init__(self, definition: GameDefinition, options: Mapping[str, Any], plan: Plan) -> None:
        """Raises Refused for options that the game does not take."""
        stored = room_options.checked(definition, options)
        self._seats = definition.seats(room_options.of_game(definition, stored))
        self._game, self._options, self._plan = definition.game, options, plan
        self._budget = 0
        self.games = self.moves = 0
        self.unfinished = 0
        """The games that came to wait for a call, a room or a backend."""

    def search(self) -> Finding | None:
        """The first mistake, shrunk."""
        games = map(self._random_game, range(self._plan.games))
        for found in games:
            self.games += 1
            if found:
                return found if found.kind == "hangs" else self._shrunk(found, games)
        return None

    def _random_game(self, number: int) -> Finding | None:
        name = f"{self._plan.seed}-{number}".encode()
        dice, seats = Random(name), self._seats
        players = dice.randint(seats.fewest or seats.most, seats.most)
        disturbs = dice.random() < _DISTURBED_GAMES

        def random_steps(test: Playtest) -> Iterator[Step]:
            for _ in range(self._plan.max_moves):
                if self._plan.run_calls and any("function" in each for each in test.requests.values()):
                    yield ("run_calls",)
                    continue
                if not (step := test._random_step(dice)):
                    return
                if disturbs and dice.random() < _DISTURBED_STEPS:
                    seat = dice.randrange(players)
                    step = dice.choice([("act", seat, RESIGN), ("away", seat), ("back", seat)])
                yield step

        run = Run(Case(self._game, self._options, players, name, self._plan.game_timeout), random_steps)
        self.moves += len(run.steps)
        self._budget -= len(run.steps)
        if run.finding:
            return run.finding
        if run.test and _goes_on(run.test):
            return Finding("endless", run.case)
        self.unfinished += bool(run.test and not run.test.result)
        is_repeated = number % _REPEATED_EVERY == 0 and ("run_calls",) not in run.steps
        return self._unrepeatable(run.case) if is_repeated else None

    def _failing(self, case: Case) -> Finding | None:
        self._budget -= len(case.steps) + 1
        return Run(case).finding

    def _unrepeatable(self, case: Case) -> Finding | None:
        self._budget -= 2 * len(case.steps) + 1
        first, second = Run(case), Run(case)
        if first.test and second.test and _outcome(first.test) != _outcome(second.test):
            return Finding("unrepeatable", first.case)
        return None

    def _endless(self, case: Case) -> Finding | None:
        run = Run(case)
        if run.finding or not run.test:
            return None
        self._budget -= self._plan.max_moves
        try:
            run.test.play_randomly(self._plan.max_moves)
        except Exception:  # Another mistake, for another day.
            return None
        return Finding("endless", run.case) if _goes_on(run.test) else None

    def _shrunk(self, found: Finding, later_games: Iterator[Finding | None]) -> Finding:
        check = {"endless": self._endless, "unrepeatable": self._unrepeatable}.get(found.kind, self._failing)
        self._budget = SHRINKING_STEPS

        def same(case: Case) -> Finding | None:
            again = check(case)
            return again if again and again.cause == found.cause else None

        best = _shortest_beginning(found, same)
        if check == self._failing:  # Leaving a step out changes the dice, so other games often do better.
            for _, other in zip(range(_MORE_GAMES), later_games, strict=False):
                if other and other.cause == found.cause and len(other.case.steps) < len(best.case.steps):
                    best = other
                if self._budget < SHRINKING_STEPS / 2:
                    break
        best = self._without_needless_steps(best, same)
        if len(best.case.steps) > SHORT and found.kind != "unrepeatable":
            best = _from_a_position(best, same)
        return best

    def _without_needless_steps(self, best: Finding, same: Callable[[Case], Finding | None]) -> Finding:
        """Cut out ever shorter stretches, until none can go."""
        size = len(best.case.steps) // 2 or 1
        while size and self._budget > 0:
            before, start = best, 0
            while start < len(steps := best.case.steps) and self._budget > 0:
                shorter = same(replace(best.case, steps=steps[:start] + steps[start + size :]))
                best, start = (shorter, start) if shorter else (best, start + (size if size > 4 else 1))
            if best is before:
                size = size // 2 if size > 8 else size - 1
        return best


def _shortest_beginning(found: Finding, same: Callable[[Case], Finding | None]) -> Finding:
    steps = found.case.steps
    lengths = [0, *(2**power for power in range(len(steps).bit_length()))]
    return next(filter(None, (same(replace(found.case, steps=steps[:length])) for length in lengths)), found)


def _from_a_position(found: Finding, same: Callable[[Case], Finding | None]) -> Finding:
    """A position holds neither timers nor gear, and its dice are new, so this may well fail."""
    case, last = found.case, found.case.steps[-1:]
    test = Run(replace(case, steps=case.steps[:-1])).test
    if test is None:
        return found
    late = replace(case, start=Position.of(test), steps=last)
    tries = (same(replace(late, seed=str(seed).encode())) for seed in range(_OTHER_DICE))
    return next((again for again in tries if again and again.case.steps), found)


def _goes_on(test: Playtest) -> bool:
    """A room that reaches its limit of updates is ended by the server, not by the game."""
    return test.result["how"] == "limit" if test.result else bool(test._choices())


def _outcome(test: Playtest) -> object:
    return test.game, test.events
