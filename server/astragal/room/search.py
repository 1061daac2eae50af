"""The bot level `search`: Monte Carlo tree search, for any game that lists its legal actions.

Each seat plays for its own worth. Where no chance lies between a position and the end, its worth becomes
certain and takes no more effort, so a small game is played perfectly.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from random import Random

from msgspec.structs import replace

from astragal.game import Action
from astragal.room.config import Config
from astragal.room.legal import bot_choices
from astragal.room.simulation import Simulation
from astragal.room.state import State

# Counting steps instead of time means that a busy machine plays no worse.
_MOST_STEPS = 40_000
_HORIZON = 400
_CURIOSITY = 0.7
_LOSS, _DRAW, _WIN = 0.0, 0.5, 1.0

Worth = Sequence[float]
"""By seat."""


@dataclass(slots=True, eq=False)
class _Branch:
    action: Action | None
    visits: int = 0
    total: float = 0.0
    child: "_Node | None" = None
    """Kept only if no chance leads to it."""


@dataclass(slots=True, eq=False)
class _Node:
    state: State
    seat: int = 0
    branches: list[_Branch] = field(default_factory=list)
    """Those whose worth is still open."""
    visits: int = 0
    best: tuple[Action | None, Worth] | None = None
    """The best of the others."""
    is_contested: bool = False
    """Whether another seat might have acted first, so that nothing about it is certain."""

    def certain(self) -> Worth | None:
        return None if self.branches or self.best is None else self.best[1]

    def most_promising(self) -> _Branch:
        for branch in self.branches:
            if not branch.visits:
                return branch
        spread = _CURIOSITY * math.sqrt(math.log(self.visits))
        return max(self.branches, key=lambda b: b.total / b.visits + spread / math.sqrt(b.visits))

    def learn(self, branch: _Branch, worth: Worth) -> Worth:
        """Count what a branch led to, and return what that says of this position."""
        seat = self.seat
        self.visits += 1
        branch.visits += 1
        branch.total += worth[seat]
        certain = None if branch.child is None or self.is_contested else branch.child.certain()
        if certain is not None and branch in self.branches:
            self.branches.remove(branch)
            if self.best is None or certain[seat] > self.best[1][seat]:
                self.best = branch.action, certain
            if certain[seat] == _WIN:
                self.branches.clear()
        if self.best is not None and (not self.branches or self.best[1][seat] > branch.total / branch.visits):
            return self.best[1]
        return worth


class Search:
    def __init__(self, config: Config, dice: Random, has_time: Callable[[], bool]) -> None:
        """`has_time` cuts the effort short, for a slow game or a short clock."""
        self._config = config
        self._dice = dice
        self._nodes: dict[Hashable, _Node] = {}
        self._steps = 0
        self._has_time = has_time

    def choose(self, state: State, seat: int) -> Action:
        choices = bot_choices(Simulation(self._config, state, self._dice), seat)
        root = _Node(state, seat, self._branches(choices))
        while len(choices) > 1 and root.branches and self._may_go_on():
            self._explore(root)
        tried = max(root.branches, key=lambda branch: (branch.visits, branch.total), default=None)
        action = None if tried is None else tried.action
        if root.best is not None:
            safe, worth = root.best
            if tried is None or (worth[seat] > _LOSS and worth[seat] * tried.visits >= tried.total):
                action = safe
        assert action is not None
        return action

    def _may_go_on(self) -> bool:
        self._steps += 1
        return self._steps <= _MOST_STEPS and self._has_time()

    def _explore(self, node: _Node) -> None:
        """Go down to a new position, play on from it at random, and tell the positions on the way."""
        path: list[tuple[_Node, _Branch]] = []
        while (worth := node.certain()) is None:
            if len(path) == _HORIZON or not self._may_go_on():
                worth = [_DRAW] * len(node.state.seating.seats)
                break
            branch = node.most_promising()
            path.append((node, branch))
            node, table = (branch.child, None) if branch.child else self._follow(node, branch)
            if table is not None:
                worth = self._play_out(table)
                break
        for parent, branch in reversed(path):
            worth = parent.learn(branch, worth)

    def _follow(self, parent: _Node, branch: _Branch) -> tuple[_Node, Simulation | None]:
        """Where a branch leads this time; and if that is somewhere new, the table that stands there."""
        table = Simulation(self._config, parent.state, self._dice)
        table.play(parent.seat, branch.action)
        if table.finished:
            node, is_new = _Node(table.state, best=(None, _worth(table))), False
        else:
            position = table.position()
            if is_new := position not in self._nodes:
                self._nodes[position] = self._new_node(table)
            node = self._nodes[position]
        if table.draws == parent.state.draws:
            branch.child = node
        return node, table if is_new else None

    def _new_node(self, table: Simulation) -> _Node:
        state, (seat, choices) = replace(table.state), table.next_step()
        if not choices:
            return _Node(state, best=(None, _worth(table)))
        return _Node(state, seat, self._branches(choices), is_contested=len(table.turn) > 1)

    def _branches(self, choices: Sequence[Action | None]) -> list[_Branch]:
        return [_Branch(action) for action in self._dice.sample(choices, len(choices))]

    def _play_out(self, table: Simulation) -> Worth:
        for _ in range(_HORIZON):
            if table.finished or not self._may_go_on():
                break
            seat, choices = table.next_step()
            if not choices:
                break
            table.play(seat, self._dice.choice(choices))
        return _worth(table)


def _worth(table: Simulation) -> Worth:
    """A shared win lies between a win and a draw, and a game that has not ended is a draw."""
    result, seats = table.state.seating.result, range(len(table.seats))
    if result is None or not result.winners:
        return [_DRAW for _ in seats]
    share = _DRAW + (_WIN - _DRAW) / len(result.winners)
    return [share if seat in result.winners else _LOSS for seat in seats]
