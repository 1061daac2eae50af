"""Scores with conditions for victory, defeat and what is not allowed, after the Perl module Games::Score.

>>> darts = Rules(default_score=301, invalid={"op": "<", "value": 0}, victory={"op": "==", "value": 0})
>>> @darts.on_victory_do
... def cheer(score, name):
...     print(name, "checks out")
>>> ada = darts.new("Ada", 40)
>>> ada.subtract(60)
40
>>> ada.subtract(20, 20)
Ada checks out
0
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, Literal, TypeVar, get_args

__all__ = ["Callback", "Condition", "Outcome", "Player", "Priority", "Rules", "Score", "StepMethod"]

Score = int | float
Condition = Callable[[Score], object] | Mapping[str, Any] | None
"""A function of the score, `{"op": ">=", "value": 20}`, or None, which never holds."""
Callback = Callable[[Score, str], object]
"""Called with the new score and the player's name."""
StepMethod = Literal["inc", "dec"]
Priority = Literal["lose", "win", "win_lose", "lose_win"]
Outcome = Literal["changed", "refused", "victory", "defeat"]

_Word = TypeVar("_Word")
_COMPARISONS: dict[str, Callable[[Score, Score], bool]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    "!=": operator.ne,
}
_WHEN_BOTH_HOLD: dict[Priority, tuple[Outcome, ...]] = {
    "lose": ("defeat",),
    "win": ("victory",),
    "win_lose": ("victory", "defeat"),
    "lose_win": ("defeat", "victory"),
}


class Rules:
    """One game's settings. A change affects its players at once, and fires nothing.

    Each of the first five methods returns its setting, after storing a new one if given:

    >>> rules = Rules()
    >>> rules.default_step(), rules.default_step(5), rules.step_method("sideways", "dec")
    (1, 5, 'dec')
    >>> rules.new().step(2)
    -10
    """

    def __init__(
        self,
        *,
        default_name: str = "Player",
        default_score: Score = 0,
        default_step: Score = 1,
        step_method: StepMethod = "inc",
        priority: Priority = "lose",
        victory: Condition = None,
        defeat: Condition = None,
        invalid: Condition = None,
        on_victory: Callback | None = None,
        on_defeat: Callback | None = None,
    ) -> None:
        _require_choice(step_method, get_args(StepMethod), "step_method")
        _require_choice(priority, get_args(Priority), "priority")
        self._name = _text(default_name)
        self._score = _number(default_score, "default_score")
        self._step = _number(default_step, "default_step")
        self._step_method = step_method
        self._priority = priority
        self._callbacks: dict[Outcome, Callback | None] = {}
        self.victory_is(victory)
        self.defeat_is(defeat)
        self.invalidate_if(invalid)
        self.on_victory_do(on_victory)
        self.on_defeat_do(on_defeat)

    def new(self, name: str | None = None, score: Score | None = None) -> Player:
        """A player under these rules. The first score is not judged, and fires nothing."""
        return Player(self, name, score)

    def default_name(self, name: str | None = None) -> str:
        """The name of players made from now on."""
        if name is not None:
            self._name = _text(name)
        return self._name

    def default_score(self, score: Score | None = None) -> Score:
        """The first score of players made from now on."""
        if score is not None:
            self._score = _number(score, "default_score")
        return self._score

    def default_step(self, *steps: Score) -> Score:
        """The points of one step. Of several, the last is kept."""
        if checked := [_number(step, "default_step") for step in steps]:
            self._step = checked[-1]
        return self._step

    def step_method(self, *methods: str) -> StepMethod:
        """Whether steps go up (`"inc"`) or down (`"dec"`). The first of those two words given is kept."""
        self._step_method = _first_known(methods, get_args(StepMethod), self._step_method)
        return self._step_method

    def priority_is(self, priority: str | None = None) -> Priority:
        """Which callbacks run when victory and defeat both hold. An unknown word changes nothing."""
        self._priority = _first_known([priority], get_args(Priority), self._priority)
        return self._priority

    def victory_is(self, condition: Condition) -> None:
        """Set what counts as won."""
        self._victory = _predicate(condition, "victory")

    def defeat_is(self, condition: Condition) -> None:
        """Set what counts as lost."""
        self._defeat = _predicate(condition, "defeat")

    def invalidate_if(self, condition: Condition) -> None:
        """Set which proposed scores are refused."""
        self._invalid = _predicate(condition, "invalid")

    def on_victory_do(self, callback: Callback | None) -> Callback | None:
        """Set what runs after every change that leaves a player winning. It serves as a decorator."""
        return self._on("victory", callback)

    def on_defeat_do(self, callback: Callback | None) -> Callback | None:
        """Set what runs after every change that leaves a player losing. It serves as a decorator."""
        return self._on("defeat", callback)

    def _on(self, verdict: Outcome, callback: Callback | None) -> Callback | None:
        if callback is not None and not callable(callback):
            raise ValueError(f"the {verdict} callback must be a function or None, not {callback!r}")
        self._callbacks[verdict] = callback
        return callback

    def _verdicts(self, score: Score) -> tuple[Outcome, ...]:
        won, lost = self._victory(score), self._defeat(score)
        if won and lost:
            return _WHEN_BOTH_HOLD[self._priority]
        return ("victory",) if won else ("defeat",) if lost else ()


class Player:
    """A name and a score. Every method that alters the score returns it as it then stands.

    Fractions add as they are written, so a condition on them holds when it should:

    >>> Player(Rules(), "Ada").add(0.1, 0.2)
    0.3

    `listener` hears of each proposal: `"refused"`, or `"changed"` and then `"victory"` or `"defeat"`
    just before that callback's turn, whether or not the rules have one.
    """

    __slots__ = ("_listener", "_name", "_score", "rules")

    def __init__(
        self,
        rules: Rules,
        name: str | None = None,
        score: Score | None = None,
        *,
        listener: Callable[[Outcome], object] | None = None,
    ) -> None:
        self.rules = rules
        self._name = rules.default_name() if name is None else _text(name)
        self._score = rules.default_score() if score is None else _number(score)
        self._listener = listener

    def __repr__(self) -> str:
        return f"<Player {self._name!r}: {self._score}>"

    def name(self, name: str | None = None) -> str:
        """The name, after changing it if one is given."""
        if name is not None:
            self._name = _text(name)
        return self._name

    def score(self, *scores: Score) -> Score:
        """The score, after proposing each of these in turn. A refused one is skipped."""
        for score in [_number(score) for score in scores]:
            self._propose(score)
        return self._score

    def add(self, *terms: Score) -> Score:
        """Raise the score by each term in turn, until one is refused."""
        return self._move(1, terms, "add")

    def subtract(self, *terms: Score) -> Score:
        """Lower the score by each term in turn, until one is refused."""
        return self._move(-1, terms, "subtract")

    def step(self, count: int = 1) -> Score:
        """Take `count` steps one at a time, until one is refused."""
        if _number(count, "the number of steps") < 0 or count != int(count):
            raise ValueError(f"the number of steps must be a whole number of at least 0, not {count!r}")
        for _ in range(int(count)):
            size = self.rules.default_step()
            proposed = _sum(self._score, size if self.rules.step_method() == "inc" else -size)
            going_nowhere = proposed == self._score
            if not self._propose(proposed) or going_nowhere:
                break
        return self._score

    def restore(self, score: Score) -> Score:
        """Put back an earlier score, with no condition tested and no callback. It is for undo."""
        self._score = _number(score)
        return self._score

    def has_won(self) -> bool:
        """Whether the victory condition holds now."""
        return bool(self.rules._victory(self._score))

    def has_lost(self) -> bool:
        """Whether the defeat condition holds now."""
        return bool(self.rules._defeat(self._score))

    def is_ok(self) -> bool:
        """Whether the player has neither won nor lost."""
        return not (self.has_won() or self.has_lost())

    def _move(self, sign: int, terms: tuple[Score, ...], verb: str) -> Score:
        for term in terms:
            if _number(term, f"a value to {verb}") < 0:
                raise ValueError(f"a value to {verb} must not be negative, not {term!r}")
        for term in terms:
            if term and not self._propose(_sum(self._score, sign * term)):
                break
        return self._score

    def _propose(self, score: Score) -> bool:
        """Store the score and run its callbacks. False if it was refused."""
        if self.rules._invalid(score):
            self._tell("refused")
            return False
        if score != self._score:
            self._score = score
            self._tell("changed")
            for verdict in self.rules._verdicts(score):
                self._tell(verdict)
                if (callback := self.rules._callbacks[verdict]) is not None:
                    callback(score, self._name)
        return True

    def _tell(self, outcome: Outcome) -> None:
        if self._listener is not None:
            self._listener(outcome)


def _sum(score: Score, term: Score) -> Score:
    if isinstance(score, int) and isinstance(term, int):
        return score + term
    try:
        return float(Fraction(str(score)) + Fraction(str(term)))
    except OverflowError:
        raise ValueError("the score would be too large for a finite number") from None


def _number(value: object, what: str = "a score") -> Score:
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    raise ValueError(f"{what} must be a finite number, not {value!r}")


def _text(name: object) -> str:
    if not isinstance(name, str):
        raise ValueError(f"a name must be text, not {name!r}")
    return name


def _require_choice(word: object, choices: tuple[str, ...], what: str) -> None:
    if word not in choices:
        raise ValueError(f"{what} must be one of {', '.join(choices)}, not {word!r}")


def _first_known(words: Iterable[object], choices: tuple[_Word, ...], otherwise: _Word) -> _Word:
    return next((choice for word in words for choice in choices if choice == word), otherwise)


def _predicate(condition: Condition, what: str) -> Callable[[Score], object]:
    if condition is None:
        return lambda score: False
    if callable(condition):
        return condition
    if not isinstance(condition, Mapping) or set(condition) != {"op", "value"}:
        raise ValueError(f"{what} must be a function, None or {{'op': ..., 'value': ...}}, not {condition!r}")
    _require_choice(condition["op"], tuple(_COMPARISONS), f"the op of {what}")
    compare, bound = _COMPARISONS[condition["op"]], _number(condition["value"], f"the value of {what}")
    return lambda score: compare(score, bound)
