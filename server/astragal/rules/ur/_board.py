"""The board's cells, and a position as text and as a key."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Side = Literal["light", "dark"]

SIDES: tuple[Side, Side] = ("light", "dark")
FILES = "abcdefgh"
MISSING = frozenset({"e1", "f1", "e3", "f3"})
ROSETTES = frozenset({"a1", "g1", "d2", "a3", "g3"})
CELLS = tuple(file + row for row in "123" for file in FILES if file + row not in MISSING)
"""Every cell, in the order of the key."""

_SIDE_OF_LETTER: dict[str, Side] = {"l": "light", "d": "dark"}
_TOO_LONG = 48
_RUNS = [("." * length, str(length)) for length in range(8, 0, -1)]


class PositionError(ValueError):
    """A position that cannot be read or played. `code` is one word for the first fault from the left."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@dataclass(slots=True)
class Board:
    """Where the pieces are. It knows no rules, so it holds any position of the right shape.

    >>> board = Board.parse("1d2xx2/3l4/l3xx2 d 5 0 6 0")
    >>> board.cells
    {'b3': 'dark', 'd2': 'light', 'a1': 'light'}
    >>> board.key
    '400080040001'
    >>> print(board)
    3  * D . .     * .
    2  . . . L . . . .
    1  L . . .     * .
       a b c d e f g h
    light: 5 in hand, 0 home
    dark: 6 in hand, 0 home, to move
    """

    cells: dict[str, Side]
    """The cells that hold a piece."""
    hands: dict[Side, int]
    homes: dict[Side, int]
    side: Side = "light"
    ply: int = 0

    @classmethod
    def parse(cls, position: str) -> Board:
        """Read a position string, or raise `PositionError`."""
        if not isinstance(position, str) or not position:
            raise PositionError("a position must be text such as '4xx2/8/4xx2 l 7 0 7 0'", "empty")
        if len(position) >= _TOO_LONG:
            raise PositionError(f"a position has fewer than {_TOO_LONG} characters", "long")
        rows, space, rest = position.partition(" ")
        cells = _parse_rows(rows)
        if not space:
            raise PositionError("the position stops after the board: add the side and four counts", "field")
        if rest[:1] not in _SIDE_OF_LETTER:
            raise PositionError("the position's side to move must be 'l' or 'd'", "side")
        light_hand, light_home, dark_hand, dark_home = _parse_counts(rest[1:])
        hands: dict[Side, int] = {"light": light_hand, "dark": dark_hand}
        return cls(cells, hands, {"light": light_home, "dark": dark_home}, _SIDE_OF_LETTER[rest[0]])

    @property
    def position(self) -> str:
        """The canonical position string."""
        rows = "/".join(_format_row(self.cells, row) for row in "321")
        counts = " ".join(f"{self.hands[side]} {self.homes[side]}" for side in SIDES)
        return f"{rows} {self.side[0]} {counts}"

    @property
    def key(self) -> str:
        """The cells, homes and side to move, packed into 12 hex digits."""
        cells = sum(SIDES.index(side) + 1 << 2 * CELLS.index(cell) for cell, side in self.cells.items())
        rest = self.homes["light"] | self.homes["dark"] << 3 | SIDES.index(self.side) << 6
        return f"{cells | rest << 40:012x}"

    def __str__(self) -> str:
        lines = [f"{row}  " + " ".join(self._symbol(file + row) for file in FILES) for row in "321"]
        lines.append("   " + " ".join(FILES))
        for side in SIDES:
            to_move = ", to move" if side == self.side else ""
            lines.append(f"{side}: {self.hands[side]} in hand, {self.homes[side]} home{to_move}")
        return "\n".join(lines)

    def _symbol(self, cell: str) -> str:
        if cell in self.cells:
            return self.cells[cell][0].upper()
        return " " if cell in MISSING else "*" if cell in ROSETTES else "."


def merge_runs(letters: str) -> str:
    """A row of a position string, from its letters with a dot for each empty cell."""
    for dots, digit in _RUNS:
        letters = letters.replace(dots, digit)
    return letters


def _format_row(cells: Mapping[str, Side], row: str) -> str:
    names = (file + row for file in FILES)
    return merge_runs("".join("x" if cell in MISSING else cells.get(cell, ".")[0] for cell in names))


def _parse_rows(text: str) -> dict[str, Side]:
    cells: dict[str, Side] = {}
    rows = text.split("/")
    for row, letters in zip("321", rows, strict=False):
        width = 0
        for letter in letters:
            if letter not in "ldx12345678":
                raise PositionError(f"row {row} of the position has the unknown letter {letter!r}", "letter")
            for _ in range(int(letter) if letter.isdigit() else 1):
                if width == len(FILES):
                    raise PositionError(f"row {row} of the position is wider than 8 files", "width")
                cell = FILES[width] + row
                if cell in MISSING and letter != "x":
                    raise PositionError(f"there is no cell {cell}, so the position needs an 'x' there", "gap")
                if cell not in MISSING and letter == "x":
                    raise PositionError(f"the position has an 'x' on {cell}, which is a real cell", "x")
                if letter in _SIDE_OF_LETTER:
                    cells[cell] = _SIDE_OF_LETTER[letter]
                width += 1
        is_last = row == "321"[min(len(rows), 3) - 1]
        if is_last and len(rows) != 3:
            raise PositionError(f"a position has three rows, not {len(rows)}", "rows")
        if width < len(FILES):
            raise PositionError(f"row {row} of the position is {width} files wide, not 8", "width")
    return cells


def _parse_counts(text: str) -> list[int]:
    """The four counts, from the text that follows the side's letter."""
    bad_fields = PositionError("a position ends with the side and four counts, one space apart", "field")
    before, *counts = text.split(" ")
    if before:
        raise bad_fields
    for count in counts[:4]:
        if not re.fullmatch("[0-7]", count):
            raise PositionError(f"a position's counts are one digit from 0 to 7, not {count!r}", "count")
    if len(counts) != 4:
        raise bad_fields
    return [int(count) for count in counts]
