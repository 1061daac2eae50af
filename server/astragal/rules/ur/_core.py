"""The rules as pure functions of small ints. The library, the server's game and the bots share them.

One int, a "force", holds all the pieces of one side:

    bits 1-16   bit s is set when a piece stands on step s of that side's route
    bits 20-22  how many are in the hand
    bits 24-26  how many are home

Rooms store forces, so this layout is fixed. The two routes mirror each other, which lets the rules speak of
`mine` and `theirs` with no colours. Only names need one: `seat` is 0 for light and 1 for dark.
"""

from __future__ import annotations

from functools import cache
from itertools import product

from ._board import CELLS, ROSETTES, SIDES, Board, PositionError, Side, merge_runs
from ._rule_set import RuleSet

STEPS = 0x1FFFE
HAND_SHIFT, HOME_SHIFT = 20, 24
HAND = 7 << HAND_SHIFT

_LIGHT_ROUTES = {
    "short": "hand d1 c1 b1 a1 a2 b2 c2 d2 e2 f2 g2 h2 h1 g1 home",
    "long": "hand d1 c1 b1 a1 a2 b2 c2 d2 e2 f2 g2 g3 h3 h2 h1 g1 home",
}
_MIRROR = str.maketrans("13", "31")

# The set bits of a mask of steps, in two halves to keep the tables small.
_LOW_STEPS = [tuple(step for step in range(9) if bits >> step & 1) for bits in range(1 << 9)]
_HIGH_STEPS = [tuple(step + 9 for step in steps) for steps in _LOW_STEPS[: 1 << 8]]


class IllegalMove(ValueError):
    """A move that the rules do not allow. `reason` is one word for programs."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


def in_hand(force: int) -> int:
    return force >> HAND_SHIFT & 7


def at_home(force: int) -> int:
    return force >> HOME_SHIFT


def on_board(force: int) -> tuple[int, ...]:
    """The steps that hold a piece, ascending."""
    return _LOW_STEPS[force & 511] + _HIGH_STEPS[force >> 9 & 255]


class Route:
    """The tables of one route. Each is indexed by step, from 0 (the hand) to `home`."""

    def __init__(self, name: str) -> None:
        light = tuple(_LIGHT_ROUTES[name].split())
        dark = tuple(cell.translate(_MIRROR) for cell in light)
        self.home = len(light) - 1
        self.names = (light, dark)
        self.steps = tuple({cell: step for step, cell in enumerate(names)} for names in self.names)
        self.rosette = tuple(cell in ROSETTES for cell in light)
        # What a piece on each step adds to its force.
        self.unit = (1 << HAND_SHIFT, *(1 << step for step in range(1, self.home)), 1 << HOME_SHIFT)
        # The bit of the enemy's force that stands for the same cell, or 0 where the enemy never comes.
        self.facing = tuple(1 << dark.index(cell) if cell in CELLS and cell in dark else 0 for cell in light)
        self.my_steps_of = cache(self._my_steps_of)
        self._cells_of = [self._cell_tables(seat) for seat in (0, 1)]
        self._outer_rows, self._middle_rows = _rows("....xx.."), _rows("........")

    def _my_steps_of(self, theirs: int) -> int:
        """The mask of my steps that are the cells of these pieces of the enemy's."""
        return sum(1 << step for step, facing in enumerate(self.facing) if theirs & facing)

    def _cell_tables(self, seat: int) -> tuple[list[int], list[int]]:
        """For the low and the high eight steps: what their pieces add to the numbers of the three rows."""
        piece = [(seat + 1) * _CELL_WEIGHTS[cell] for cell in self.names[seat][1:-1]] + [0, 0]
        low, high = ([sum(piece[i + half] for i in bits) for bits in _LOW_STEPS[:256]] for half in (0, 8))
        return low, high

    def position(self, light: int, dark: int, seat: int) -> str:
        """The position string, with `seat` to move. Every update has one, so it is made from tables."""
        (light_low, light_high), (dark_low, dark_high) = self._cells_of
        rows = light_low[light >> 1 & 255] + light_high[light >> 9 & 255]
        rows += dark_low[dark >> 1 & 255] + dark_high[dark >> 9 & 255]
        outer, middle = self._outer_rows, self._middle_rows
        return (
            f"{outer[rows >> 23]}/{middle[rows >> 10 & 8191]}/{outer[rows & 1023]} "
            f"{'ld'[seat]} {_COUNTS[light >> HAND_SHIFT]} {_COUNTS[dark >> HAND_SHIFT]}"
        )


_COUNTS = [f"{in_hand(bits << HAND_SHIFT)} {at_home(bits << HAND_SHIFT)}" for bits in range(128)]
# A row's number has a digit in base 3 for each cell. The three numbers share an int.
_CELL_WEIGHTS = {
    cell: 3**digit << shift
    for row, shift in (("1", 0), ("2", 10), ("3", 23))
    for digit, cell in enumerate(reversed([cell for cell in CELLS if cell[1] == row]))
}


@cache
def _rows(empty: str) -> list[str]:
    """By its number, each row of this shape as a position has it."""
    return [merge_runs("".join(row)) for row in product(*(".ld" if cell == "." else cell for cell in empty))]


_route = cache(Route)


class Engine:
    """The rules of one rule set. Get it from `engine`, which makes each once."""

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self.route = route = _route(rules.route)
        self.start = rules.pieces << HAND_SHIFT
        """The force of a side that has not moved."""
        self.won = rules.pieces << HOME_SHIFT
        """The force of a side that has brought every piece home."""
        shared = [step for step, facing in enumerate(route.facing) if facing]
        safe = [step for step in shared if rules.safe_rosettes and route.rosette[step]]
        self._shared = sum(route.facing[step] for step in shared)
        self._safe = sum(route.facing[step] for step in safe)
        self._within_reach = (0, *((2 << route.home - roll) - 1 for roll in (1, 2, 3, 4)))

    def __reduce__(self) -> tuple[object, ...]:
        """A copied or pickled game shares the tables."""
        return engine, (self.rules,)

    def moves(self, mine: int, theirs: int, roll: int, shielded: bool = False) -> tuple[int, ...]:
        """The steps that may move, in move order. `shielded` closes every cell of the enemy's."""
        free = self.movable(mine, theirs, roll, shielded)
        return _LOW_STEPS[free & 511] + _HIGH_STEPS[free >> 9]

    def movable(self, mine: int, theirs: int, roll: int, shielded: bool = False) -> int:
        """`moves` as a mask: bit s is set if step s may move."""
        closed = pieces = mine & STEPS
        if guarded := theirs & (self._shared if shielded else self._safe):
            closed |= self.route.my_steps_of(guarded)
        if mine & HAND:
            pieces |= 1
        return pieces & ~(closed >> roll) & self._within_reach[roll]

    def play(self, mine: int, theirs: int, step: int, roll: int) -> tuple[int, int]:
        """Both forces after a move from `moves`. The mover goes again if `route.rosette[step + roll]`."""
        unit = self.route.unit
        if taken := theirs & self.route.facing[step + roll]:
            theirs += unit[0] - taken
        return mine - unit[step] + unit[step + roll], theirs

    def find(self, seat: int, mine: int, theirs: int, origin: str, roll: int, shielded: bool = False) -> int:
        """The step of `origin`, a cell or "hand", if its piece may move. Otherwise raise `IllegalMove`."""
        route = self.route
        step = route.steps[seat].get(origin)
        if step is not None and self.movable(mine, theirs, roll, shielded) >> step & 1:
            return step
        step = self.piece_at(seat, mine, theirs, origin)
        to = step + roll
        if to > route.home:
            raise IllegalMove(
                f"{origin} needs exactly {route.home - step} to go home, not {roll}", "overshoot"
            )
        cell = route.names[seat][to]
        if mine & 1 << to:
            raise IllegalMove(f"your own piece is on {cell}", "own_piece")
        if self.rules.safe_rosettes and route.rosette[to]:
            raise IllegalMove(f"the piece on {cell} is safe on its rosette", "safe_rosette")
        raise IllegalMove(f"the piece on {cell} is shielded", "shielded")

    def piece_at(self, seat: int, mine: int, theirs: int, origin: str) -> int:
        """The step of `origin` if the seat has a piece there. Otherwise raise `IllegalMove`."""
        if origin == "hand":
            if mine & HAND:
                return 0
            raise IllegalMove("you have no piece in hand", "no_piece")
        if origin not in CELLS:
            raise IllegalMove(f"a move is from 'hand' or a cell such as 'd2', not {origin!r:.20}", "bad_move")
        step = self.route.steps[seat].get(origin, 0)
        if mine & 1 << step:
            return step
        if theirs & 1 << self.route.steps[1 - seat].get(origin, 0):
            raise IllegalMove(f"the piece on {origin} is your opponent's", "not_your_piece")
        raise IllegalMove(f"there is no piece on {origin}", "no_piece")

    def forces(self, board: Board) -> tuple[int, int]:
        """Light's and dark's force. Raises `PositionError` unless the board suits the rule set."""
        return self._force(board, 0), self._force(board, 1)

    def _force(self, board: Board, seat: int) -> int:
        side: Side = SIDES[seat]
        steps = self.route.steps[seat]
        cells = [cell for cell, owner in board.cells.items() if owner == side]
        for cell in cells:
            if cell not in steps:
                raise PositionError(f"the position has a {side} piece on {cell}, off its route", "route")
        hand, home = board.hands[side], board.homes[side]
        if hand + len(cells) + home != self.rules.pieces:
            raise PositionError(
                f"the position does not add up: {side} has {hand} in hand, {len(cells)} on the board and "
                f"{home} home, but the rules give each side {self.rules.pieces}",
                "pieces",
            )
        return hand << HAND_SHIFT | home << HOME_SHIFT | sum(1 << steps[cell] for cell in cells)


@cache
def engine(rules: RuleSet) -> Engine:
    return Engine(rules)
