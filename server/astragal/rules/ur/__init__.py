"""The Royal Game of Ur. You bring the dice, and pass in each roll.

>>> game = Game("finkel")
>>> game.moves(4)
[<Move light 4: hand-a1*>]
>>> game.apply(game.moves(4)[0])
<Move light 4: hand-a1*>
>>> game.side  # a rosette keeps the turn
'light'
>>> [str(move) for move in game.moves(2)]
['2: hand-c1', '2: a1-b2']
>>> game.position
'4xx2/8/l3xx2 l 6 0 7 0'
>>> game.undo()
True
"""

from ._board import Board, PositionError, Side
from ._core import IllegalMove
from ._game import Game, Move
from ._rule_set import PLY_CAP, RuleSet

__all__ = ["PLY_CAP", "Board", "Game", "IllegalMove", "Move", "PositionError", "RuleSet", "Side"]
