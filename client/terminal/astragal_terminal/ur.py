"""Ur's board, and the short ways to type a move. Which moves are legal is the server's word alone."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from astragal_terminal.parsing import InputError

View = Mapping[str, Any]

PIECES = (Text("●", "bold yellow"), Text("◆", "bold cyan"))
HELP = [
    "1, 2, ...: play that move; or type where the piece is: hand, d2. Enter plays an only move.",
    "takeback: ask to undo your last move; accept, decline: answer that",
]
SHORTENED = ("move", "takeback", "answer_takeback")

_FILES = "abcdefgh"
_ROSETTES = {"a1", "a3", "d2", "g1", "g3"}
_MOVE = re.compile(r"(?:move\s+)?(?:([0-9]{1,3})|(hand|[a-h][1-3])(?:[-\s]+(home|[a-h][1-3]))?)")
_RULES = (
    "┌─────┬─────┬─────┬─────┐           ┌─────┬─────┐",
    "├─────┼─────┼─────┼─────┼─────┬─────┼─────┼─────┤",
    "├─────┼─────┼─────┼─────┼─────┴─────┼─────┼─────┤",
    "└─────┴─────┴─────┴─────┘           └─────┴─────┘",
)


def board(game: View, numbered: bool) -> list[Text]:
    """The board. With `numbered`, each move's number stands beside its piece and at its target."""
    moves = list(enumerate(game["moves"], 1)) if numbered else []
    origins = {move["from"]: number for number, move in moves}
    targets = {move["to"]: number for number, move in moves}
    lines = [Text(f"  {_RULES[0]}", "dim")]
    for rank, row, rule in zip("321", game["position"].split()[0].split("/"), _RULES[1:], strict=True):
        marks = re.sub("[1-8]", lambda run: " " * int(run[0]), row)
        line = Text.assemble((f"{rank} │", "dim"))
        for file, mark in zip(_FILES, marks, strict=True):
            cell = file + rank
            line += Text("     ") if mark == "x" else _cell(cell, mark, origins.get(cell), targets.get(cell))
            line.append(" " if mark == "x" and file == "e" else "│", "dim")
        lines += [line, Text(f"  {rule}", "dim")]
    return [*lines, Text("     " + "     ".join(_FILES), "dim")]


def _cell(cell: str, mark: str, origin: int | None, target: int | None) -> Text:
    left = right = Text("✿", "magenta") if cell in _ROSETTES else Text(" ")
    middle = Text("   ") if mark == " " else Text.assemble(" ", PIECES["ld".index(mark)], " ")
    if origin:
        middle = middle[:2] + Text(str(origin), "bold green")
    elif target and mark == " ":
        middle = Text(f"→{target} ", "green")
    elif target:
        middle = Text.assemble(("x", "bold red"), middle[1:2], (str(target), "bold red"))
    return Text.assemble(left, middle, right)


def pieces(game: View, seat: int) -> Text:
    """A side's pieces that wait, and those that are home."""
    counts = game["position"].split()[2:]
    line = Text()
    for label, count in zip(("hand", "home"), map(int, counts[2 * seat :]), strict=False):
        line += Text.assemble((f"{label} ", "dim"), *[PIECES[seat]] * count, " " * (8 - count))
    return line


def dice(marked: Sequence[int]) -> str:
    return "".join("▲" if die else "△" for die in marked)


def choices(game: View) -> Text:
    line = Text()
    for number, move in enumerate(game["moves"], 1):
        note = "x" * move["captures"] + "✿" * move["rosette"]
        line += Text.assemble(
            (f"{number})", "bold green"), f"\N{NO-BREAK SPACE}{move['from']}-{move['to']}{note}  "
        )
    return line


def is_a_move(line: str) -> bool:
    return bool(_MOVE.fullmatch(line.lower()))


def shortcut(line: str, game: View, seat: int | None) -> dict[str, Any] | None:
    """The action that `line` is short for, if any."""
    line = line.lower()
    if line in ("accept", "decline"):
        return {"type": "answer_takeback", "accept": line == "accept"}
    if not line and game["turn"] == seat and len(game["moves"]) == 1:
        line = "1"
    if not (match := _MOVE.fullmatch(line)):
        return None
    if game["turn"] != seat:
        raise InputError("It is not your turn.")
    number, origin, target = match.groups()
    if number:
        if not 1 <= int(number) <= len(game["moves"]):
            raise InputError(f"There is no move {number}.")
        origin = game["moves"][int(number) - 1]["from"]
    for move in game["moves"]:
        if move["from"] == origin and target not in (None, move["to"]):
            raise InputError(
                f"A throw of {game['roll']} goes from {origin} to {move['to']}, not to {target}."
            )
    return {"type": "move", "from": origin, "ply": game["ply"]}
