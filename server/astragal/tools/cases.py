"""A game written down step by step: playing it again, and what goes wrong in it."""

import signal
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from astragal.game import Game
from astragal.testing import Playtest, Refused

Step = tuple[Any, ...]
"""A call of a `Playtest`: the method's name, then its arguments."""

Kind = Literal["exception", "listing", "refused", "stuck", "endless", "hangs", "storage", "unrepeatable"]

RESIGN = {"type": "resign"}


class Hung(BaseException):
    """No `Exception`, so that a game's own `except` does not swallow it."""


class Position(msgspec.Struct, frozen=True):
    """The arguments with which a `Playtest` starts midway."""

    state: Game
    turn: list[int]
    scores: list[float] | None

    @classmethod
    def of(cls, test: Playtest) -> "Position":
        scores = test.state().get("scores")
        return cls(test.game, test.turn, scores and [each["score"] for each in scores])


class Case(msgspec.Struct, frozen=True):
    game: type[Game]
    options: Mapping[str, Any]
    players: int
    seed: bytes
    timeout: float
    """The seconds of CPU that one step may take."""
    steps: tuple[Step, ...] = ()
    start: Position | None = None
    draws: tuple[int, ...] = ()

    def open(self) -> Playtest:
        start = msgspec.structs.asdict(self.start) if self.start else {}
        return Playtest(
            self.game, self.options, players=self.players, seed=self.seed, draws=self.draws, **start
        )


class Finding(msgspec.Struct, frozen=True):
    kind: Kind
    case: Case
    error: BaseException | None = None

    @property
    def cause(self) -> tuple[object, ...]:
        """Equal for two findings of one mistake."""
        if isinstance(self.error, Refused):
            return self.kind, self.error.code, self.error.reason
        frames = traceback.extract_tb(self.error.__traceback__) if self.error else []
        return self.kind, type(self.error), *((frame.filename, frame.lineno) for frame in frames[-1:])


class Run:
    """One playing of a case. A step that the game does not offer is passed over, so any steps will do."""

    def __init__(
        self, case: Case, more: Callable[[Playtest], Iterator[Step]] = lambda test: iter(())
    ) -> None:
        """`more` gives the steps that follow the case's."""
        self.steps: list[Step] = []
        self.test: Playtest | None = None
        self._is_listing = False
        self._timeout = case.timeout
        before = signal.signal(signal.SIGVTALRM, _interrupt)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, self._timeout)
            self.test = test = case.open()
            self._play(test, iter(case.steps))
            self._play(test, more(test))
            kind: Kind | None = "stuck" if _is_stuck(test) else None
            error = None
        except (Exception, SystemExit, Hung) as raised:
            kind, error = self._kind_of(raised), raised
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)
        self.case = replace(case, steps=tuple(self.steps))
        self.finding = kind and Finding(kind, self.case, error)

    def _play(self, test: Playtest, steps: Iterator[Step]) -> None:
        self._is_listing = True
        for method, *arguments in steps:
            signal.setitimer(signal.ITIMER_VIRTUAL, self._timeout)
            is_move = method == "act" and arguments[1] != RESIGN
            if is_move:
                seat, action = arguments
                # Leaving out an earlier step may have given the turn to another seat.
                able = (
                    each for each in (seat, *test.turn) if action in msgspec.to_builtins(test.legal(each))
                )
                arguments = [next(able, None), action]
                if arguments[0] is None:
                    continue
            self._is_listing = False
            self.steps.append((method, *arguments))
            try:
                getattr(test, method)(*arguments)
            except Refused as refusal:
                if refusal.code != "too_many" and (is_move or method != "act"):
                    raise
                self.steps.pop()
            self._is_listing = True

    def _kind_of(self, error: BaseException) -> Kind:
        if isinstance(error, Hung):
            return "hangs"
        if self._is_listing:
            return "listing"
        if isinstance(error, Refused) and self.steps and self.steps[-1][0] == "act":
            return "refused"
        said = " ".join([str(error), *getattr(error, "__notes__", ())])
        return "storage" if "would not come back from JSON" in said else "exception"


def _interrupt(*_: object) -> None:
    raise Hung


def _is_stuck(test: Playtest) -> bool:
    """Not while an answer or a backend may yet move it on."""
    return not (
        test.result or test._choices() or test.requests or "on_server" in test._room.config.definition.hooks
    )
