"""One game of Ur, with undo."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ._board import CELLS, SIDES, Board, Side
from ._core import IllegalMove, at_home, engine, in_hand
from ._rule_set import PLY_CAP, RuleSet


@dataclass(frozen=True, slots=True, repr=False)
class Move:
    """One piece's advance. Get it from `Game.moves` or `Game.find`."""

    side: Side
    roll: int
    from_: str
    """A cell or "hand"."""
    to: str
    """A cell or "home"."""
    from_step: int
    to_step: int
    captures: bool
    rosette: bool

    @property
    def home(self) -> bool:
        """Whether it bears the piece off."""
        return self.to == "home"

    @property
    def from_cell(self) -> int:
        """The index of `from_` in the key, or -1 for the hand."""
        return -1 if self.from_ == "hand" else CELLS.index(self.from_)

    @property
    def to_cell(self) -> int:
        """The index of `to` in the key, or -1 for home."""
        return -1 if self.home else CELLS.index(self.to)

    @property
    def text(self) -> str:
        """The form that `Game.find` reads, such as "hand-b1"."""
        return f"{self.from_}-{self.to}"

    def __str__(self) -> str:
        return f"{self.roll}: {self.text}{'x' * self.captures}{'*' * self.rosette}"

    def __repr__(self) -> str:
        return f"<Move {self.side} {self}>"


class Game:
    """A game under a rule set, from the start or from a position whose pieces add up.

    >>> game = Game({"pieces": 1}, "4xx2/8/4xxl1 l 0 0 1 0")
    >>> game.moves(2)  # going home takes the exact roll
    []
    >>> game.apply(game.find("g1-home", 1))
    <Move light 1: g1-home>
    >>> game.status, game.winner, game.how
    ('won', 'light', 'home')
    """

    def __init__(
        self,
        rules: str | Mapping[str, Any] | RuleSet = "finkel",
        position: str | None = None,
        first: Side | None = None,
        ply: int = 0,
    ) -> None:
        self._engine = engine(RuleSet.of(rules))
        self._forces = (self._engine.start, self._engine.start)
        self._seat = 0
        if position is not None:
            board = Board.parse(position)
            self._forces, self._seat = self._engine.forces(board), _seat_of(board.side)
        if first is not None:
            self._seat = _seat_of(first)
        if type(ply) is not int or ply < 0:
            raise ValueError(f"ply must be a whole number of at least 0, not {ply!r}")
        self._first_ply = ply
        self._history: list[tuple[tuple[int, int], int]] = []

    def moves(self, roll: int) -> list[Move]:
        """The legal moves: the entry from the hand first, then from the hindmost piece to the foremost."""
        if self.is_over:
            return []
        _check_roll(roll)
        return [self._move(step, roll) for step in self._engine.moves(*self._mine_and_theirs(), roll)]

    def find(self, text: str, roll: int) -> Move:
        """The legal move written as "from-to" or just "from". Otherwise `IllegalMove` says why not.

        >>> Game().find("hand", 3)
        <Move light 3: hand-b1>
        """
        if not isinstance(text, str):
            raise TypeError(f"find takes text such as 'hand-b1', and then the roll, not {text!r:.40}")
        if self.is_over:
            raise IllegalMove("the game is over", "game_over")
        _check_roll(roll)
        if not roll:
            raise IllegalMove("a roll of 0 moves nothing", "no_roll")
        origin, dash, to = text.lower().partition("-")
        if dash and to != "home" and to not in CELLS:
            raise IllegalMove(f"a move is written like 'hand-b1' or 'g1-home', not {text!r:.20}", "bad_move")
        route, (mine, theirs) = self._engine.route, self._mine_and_theirs()
        reached = self._engine.piece_at(self._seat, mine, theirs, origin) + roll
        if dash and to != route.names[self._seat][min(reached, route.home)]:
            raise IllegalMove(f"a roll of {roll} does not lead from {origin} to {to}", "wrong_distance")
        return self._move(self._engine.find(self._seat, mine, theirs, origin, roll), roll)

    def apply(self, move: Move) -> Move | None:
        """Play the move and return it, or return None if `moves` would not offer it now."""
        if not isinstance(move, Move):
            raise TypeError(f"apply takes a Move from moves() or find(), not {move!r:.40}")
        if move not in self.moves(move.roll):
            return None
        self._history.append((self._forces, self._seat))
        mine, theirs = self._engine.play(*self._mine_and_theirs(), move.from_step, move.roll)
        self._forces = (theirs, mine) if self._seat else (mine, theirs)
        if not move.rosette:
            self._seat = 1 - self._seat
        return move

    def forfeit(self) -> bool:
        """Pass the turn, without checking that there was no move. False if the game is over."""
        if self.is_over:
            return False
        self._history.append((self._forces, self._seat))
        self._seat = 1 - self._seat
        return True

    def undo(self) -> bool:
        """Reverse the latest move or forfeit. False if there is none."""
        if not self._history:
            return False
        self._forces, self._seat = self._history.pop()
        return True

    def hand(self, side: Side) -> int:
        """How many of that side's pieces wait to enter."""
        return in_hand(self._forces[_seat_of(side)])

    def home(self, side: Side) -> int:
        """How many of that side's pieces are borne off."""
        return at_home(self._forces[_seat_of(side)])

    @property
    def rules(self) -> dict[str, Any]:
        """A fresh mapping of the rule set's five fields."""
        return asdict(self._engine.rules)

    @property
    def side(self) -> Side:
        """Who is to move. Turns do not alternate, so read it after every ply."""
        return SIDES[self._seat]

    @property
    def depth(self) -> int:
        """How many plies `undo` can reverse."""
        return len(self._history)

    @property
    def ply(self) -> int:
        """Moves and forfeits so far, counted on from the `ply` that the game was given."""
        return self._first_ply + len(self._history)

    @property
    def winner(self) -> Side | None:
        """The side with every piece home."""
        won = self._engine.won
        return SIDES[self._forces.index(won)] if won in self._forces else None

    @property
    def how(self) -> Literal["home", "ply_cap"] | None:
        """How the game ended."""
        return "home" if self.winner else "ply_cap" if self.ply >= PLY_CAP else None

    @property
    def status(self) -> Literal["ongoing", "won", "drawn"]:
        """Whether the game goes on."""
        return "won" if self.winner else "drawn" if self.is_over else "ongoing"

    @property
    def is_over(self) -> bool:
        """Whether the game is won or drawn."""
        return self.how is not None

    @property
    def position(self) -> str:
        """The canonical position string."""
        return self._engine.route.position(*self._forces, self._seat)

    @property
    def key(self) -> str:
        """The cells, homes and side to move, packed into 12 hex digits."""
        return self.board.key

    @property
    def board(self) -> Board:
        """The position as a `Board` that is yours to change."""
        board = Board.parse(self.position)
        board.ply = self.ply
        return board

    def __copy__(self) -> Game:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _history=self._history.copy())
        return twin

    def __str__(self) -> str:
        return str(self.board)

    def __repr__(self) -> str:
        return f"Game({self._engine.rules.name or self.rules!r}, {self.position!r}, ply={self.ply})"

    def _mine_and_theirs(self) -> tuple[int, int]:
        return self._forces[self._seat], self._forces[1 - self._seat]

    def _move(self, step: int, roll: int) -> Move:
        route, to = self._engine.route, step + roll
        names = route.names[self._seat]
        captures = bool(self._forces[1 - self._seat] & route.facing[to])
        return Move(self.side, roll, names[step], names[to], step, to, captures, route.rosette[to])


def _seat_of(side: Side) -> int:
    if side not in SIDES:
        raise ValueError(f"a side is 'light' or 'dark', not {side!r:.40}")
    return SIDES.index(side)


def _check_roll(roll: int) -> None:
    if type(roll) is not int or not 0 <= roll <= 4:
        raise ValueError(f"a roll is a whole number from 0 to 4, not {roll!r:.40}")
