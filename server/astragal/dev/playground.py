"""The playground's game is a `Playtest`. The page keeps its steps, and each question plays them again.

So stepping back is playing fewer, a save shows the same game under new rules, and a test is the steps.
"""

import math
import re
import time
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Any, Literal

import msgspec

from astragal.calls import Calls
from astragal.config import Settings
from astragal.game import Game
from astragal.refusal import Refused
from astragal.room.definition import GameDefinition, Limits
from astragal.room.schema import describe
from astragal.room.state import Call
from astragal.room.thinking import question_for
from astragal.testing import Playtest, _BadDraw, _own_errors
from astragal.tools import report
from astragal.tools.cases import Case

_SECONDS_TO_SEARCH = 1.0


class Step(msgspec.Struct):
    method: Literal["act", "bot_act", "server_act", "answer", "wait", "away", "back"]
    arguments: list[Any]
    draws: list[int] = []
    """Scripted for this step alone."""


class Asked(msgspec.Struct):
    """A game so far, and what each question needs besides."""

    game: str = ""
    options: dict[str, Any] = {}
    players: int | None = None
    seed: str = ""
    draws: tuple[int, ...] = ()
    steps: list[Step] = []
    at: int = 0
    seat: int = 0
    name: str = ""


class Trouble(msgspec.Struct):
    text: str
    is_refusal: bool


def trouble_of(error: BaseException) -> Trouble:
    if isinstance(error, _BadDraw) or (isinstance(error, Refused) and error.code != "internal"):
        return Trouble(str(error), is_refusal=True)
    return Trouble(report.trace(error), is_refusal=False)


class Playground:
    def __init__(self, folders: Mapping[type[Game], Path]) -> None:
        """`folders` says where each game's tests go."""
        self._folders = folders
        self._games = {game.name: game for game in folders}

    async def games(self, _: Asked) -> dict[str, Any]:
        limits = Limits.of(Settings(redis_url=""))
        return {"games": [describe(GameDefinition(game, limits)) for game in self._folders]}

    async def show(self, asked: Asked) -> dict[str, Any]:
        """What each step does, up to the first that fails; and the room after `at` of those."""
        test = self._open(asked)
        timeline = [{"events": test.events[:], "drawn": test._drawn[:]}]
        shown = failure = None
        for number, step in enumerate(asked.steps):
            if number == asked.at:
                shown = _moment(test)
            try:
                timeline.append(_take(test, step))
            except BaseException as error:
                failure = trouble_of(error)
                break
        moment, trouble = shown or _moment(test)
        return {"timeline": timeline, "moment": moment, "trouble": failure or trouble}

    async def choose(self, asked: Asked) -> dict[str, Any]:
        """The action of a bot of the level `name` in `seat`."""
        room, hurry_at = self._play(asked)._room, time.monotonic() + _SECONDS_TO_SEARCH
        with _own_errors():
            question = question_for(room, asked.seat, asked.name)
            action = question.answer(self._games[asked.game], Random(), lambda: time.monotonic() < hurry_at)
        return {"action": action}

    async def call(self, asked: Asked) -> dict[str, Any]:
        """The answer of the real function, to the call `name`."""
        request = self._play(asked)._room.state.requests[asked.name]
        assert isinstance(request.errand, Call)
        return msgspec.structs.asdict(await Calls().run(request.errand, request.id))

    async def save(self, asked: Asked) -> dict[str, Any]:
        """Write the test `name`, once it has passed."""
        name = "_".join(re.findall(r"[a-z0-9]+", asked.name.lower().removesuffix(".py"))).removeprefix(
            "test_"
        )
        if not 0 < len(name) <= 100:
            raise Refused("bad_request", "name the test with up to 100 letters and digits")
        game, test = self._game(asked), self._open(asked)
        players, draws = len(test._room.state.seating.seats), asked.draws[: len(test._drawn)]
        calls: list[tuple[Any, ...]] = []
        for step in asked.steps:
            scripted = step.draws[: len(_take(test, step)["drawn"])]
            calls += [*([("script", *scripted)] if scripted else []), (step.method, *step.arguments)]
        case = Case(game, asked.options, players, asked.seed.encode(), math.inf, tuple(calls), draws=draws)
        lines = [*report.playing(case), *report.assertions(test)]
        try:
            exec("\n".join(lines), {"Playtest": Playtest, game.__name__: game})
        except (AssertionError, Refused):
            why = "the test would not pass: the same moves and dice give two different games"
            raise Refused("bad_request", f"{why}. Take chance and time from the table") from None
        file, text = self._folders[game] / f"test_{name}.py", report.test_module(game, name, lines)
        try:
            with file.open("x", encoding="utf-8") as new:
                new.write(text)
        except OSError as error:
            raise Refused("bad_request", f"cannot write {file.name}: {error.strerror}") from None
        return {"file": str(file), "text": text}

    def _game(self, asked: Asked) -> type[Game]:
        if asked.game not in self._games:
            raise Refused("unknown_game", f"there is no game {asked.game!r} here")
        return self._games[asked.game]

    def _open(self, asked: Asked) -> Playtest:
        game, seed = self._game(asked), asked.seed.encode()
        return Playtest(game, asked.options, players=asked.players, seed=seed, draws=asked.draws)

    def _play(self, asked: Asked) -> Playtest:
        test = self._open(asked)
        for step in asked.steps:
            _take(test, step)
        return test


def _take(test: Playtest, step: Step) -> dict[str, Any]:
    events, drawn = len(test.events), len(test._drawn)
    test._script.clear()
    test.script(*step.draws)
    getattr(test, step.method)(*step.arguments)
    return {"events": test.events[events:], "drawn": test._drawn[drawn:]}


def _moment(test: Playtest) -> tuple[dict[str, Any], Trouble | None]:
    """If `legal_actions` raises, the author needs to see the position all the more."""
    room, seats, trouble = test._room, [], None
    for seat in range(len(room.state.seating.seats)):
        try:
            legal = test.legal(seat)
        except BaseException as error:
            legal, trouble = [], trouble_of(error)
        seats.append({"state": test.state(seat), "events": test.events_for(seat), "legal": legal})
    moment = {
        "seats": seats,
        "spectator": {"state": test.state(), "events": test.events[:]},
        "stored": room.state.game,
        "now": test._now,
        "wait": room.deadline and max(0, math.ceil((room.deadline - test._now) * 1000)) / 1000,
        "requests": test.requests,
        "hooks": list(room.config.definition.hooks),
        "away": room.state.seating.away,
    }
    return moment, trouble
