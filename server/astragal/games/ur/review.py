"""The review of a finished match: what each move gave away, and what each throw brought."""

from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from astragal.game import Illegal
from astragal.rules.ur import Board, RuleSet
from astragal.rules.ur._core import engine

_THROWS_A_TURN = 400
"""So many are judged at a time. A long match then holds up no bot for long."""
_PLIES = 1
_DIGITS = 6


class Throw(NamedTuple):
    mine: int
    theirs: int
    roll: int
    step: int | None
    """The one that moved, or None for a pass."""


def judge(rules: RuleSet, throws: Sequence[Throw]) -> list[tuple[float, float, int]]:
    """For each throw: the mover's chance after their move, their chance after the best one, and its step."""
    from astragal.games.ur.bots.network import master  # Only the processes that think load NumPy.

    lookahead, (mine, theirs, rolls, played) = master(rules), zip(*throws, strict=True)
    choices = lookahead.choices(mine, theirs, rolls)
    moves = list(zip(choices.steps.tolist(), lookahead.worths(choices, _PLIES).tolist(), strict=True))
    verdicts = []
    for step, first, end in zip(played, choices.firsts, [*choices.firsts[1:], None], strict=True):
        worths = dict(moves[first:end])
        best = max(worths, key=lambda each: (worths[each], each == step))
        verdicts.append((worths[best if step is None else step], worths[best], best))
    return verdicts


@dataclass(slots=True)
class _Ply:
    seq: int
    seat: int
    throw: Throw
    taken_back: bool = False
    chance: float = 0
    best_chance: float = 0
    best_step: int = 0

    @property
    def light_chance(self) -> float:
        return 1 - self.chance if self.seat else self.chance


class UrReview:
    def __init__(self, options: Mapping[str, Any]) -> None:
        rules = RuleSet.of(options["rules"])
        if rules.name is None:
            raise Illegal("only a game under Finkel's or Masters' rules can be reviewed")
        if options.get("gear"):
            raise Illegal("a match with gear cannot be reviewed")
        self._engine = engine(rules)
        self._plies: list[_Ply] = []
        self._games: list[list[_Ply]] = []
        """The plies that stand. Each game opens with a pass to its first player, which gives its odds."""
        self._forces, self._roll = [0, 0], 0

    async def write(
        self,
        updates: AsyncIterable[Mapping[str, Any]],
        compute: Callable[[Callable[[], Any]], Awaitable[Any]],
    ) -> dict[str, Any]:
        async for update in updates:
            for event in update["events"]:
                self._follow(update["seq"], event)
        moves = []
        for start in range(0, len(self._plies), _THROWS_A_TURN):
            plies = self._plies[start : start + _THROWS_A_TURN]
            verdicts = await compute(partial(judge, self._engine.rules, [ply.throw for ply in plies]))
            for ply, verdict in zip(plies, verdicts, strict=True):
                ply.chance, ply.best_chance, ply.best_step = verdict
            moves += [self._entry(ply) for ply in plies if ply.throw.step is not None]
        return {
            "moves": moves,
            "seats": [_totals(self._games, seat) for seat in (0, 1)],
            "games": [
                {
                    "seq": plies[0].seq,
                    **_rounded(opening=plies[0].light_chance, closing=plies[-1].light_chance),
                }
                for plies in self._games
            ],
        }

    def _follow(self, seq: int, event: Mapping[str, Any]) -> None:
        match event["type"]:
            case "game_started":
                self._games.append([])
                self._forces, self._roll = list(self._engine.forces(Board.parse(event["position"]))), 0
                self._play(seq, 1 - event["first"], None)
            case "rolled":
                self._roll = event["roll"]
            case "passed":
                self._play(seq, event["seat"], None)
            case "moved":
                self._play(seq, event["seat"], self._engine.route.steps[event["seat"]][event["from"]])
            case "took_back":
                undone = self._games[-1][event["ply"] + 1 :]
                del self._games[-1][event["ply"] + 1 :]
                for ply in undone:
                    ply.taken_back = True
                seat = undone[0].seat
                self._forces[seat], self._forces[1 - seat], self._roll, _ = undone[0].throw

    def _play(self, seq: int, seat: int, step: int | None) -> None:
        forces = self._forces
        ply = _Ply(seq, seat, Throw(forces[seat], forces[1 - seat], self._roll, step))
        self._plies.append(ply)
        self._games[-1].append(ply)
        if step is not None:
            forces[seat], forces[1 - seat] = self._engine.play(
                forces[seat], forces[1 - seat], step, self._roll
            )

    def _entry(self, ply: _Ply) -> dict[str, Any]:
        names = self._engine.route.names[ply.seat]
        return {
            "seq": ply.seq,
            "seat": ply.seat,
            "roll": ply.throw.roll,
            "from": names[ply.throw.step or 0],
            "best": names[ply.best_step],
            **_rounded(chance=ply.chance, loss=ply.best_chance - ply.chance),
            **({"taken_back": True} if ply.taken_back else {}),
        }


def _totals(games: Iterable[Sequence[_Ply]], seat: int) -> dict[str, float]:
    """A throw's luck takes the chance from what the last ply left to what the best move would give."""
    loss = luck = 0.0
    for plies in games:
        for last, ply in pairwise(plies):
            if ply.seat == seat:
                loss += ply.best_chance - ply.chance
                luck += ply.best_chance - (last.chance if last.seat == seat else 1 - last.chance)
    return _rounded(loss=loss, luck=luck)


def _rounded(**chances: float) -> dict[str, float]:
    return {name: round(chance, _DIGITS) for name, chance in chances.items()}
