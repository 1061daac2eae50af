"""Tic-tac-toe. Serve it with: astragal serve --game examples/tictactoe.py:TicTacToe"""

from typing import Annotated

from msgspec import Meta

from astragal.game import Action, Game, Illegal


class Place(Action):
    cell: Annotated[int, Meta(ge=0, le=8)]


class TicTacToe(Game):
    name = "tictactoe"
    actions = (Place,)
    perfect_information = True
    LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
    cells: list[int | None]

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls(cells=[None] * 9)

    def act(self, table, seat, action):
        if self.cells[action.cell] is not None:
            raise Illegal("that cell is taken")
        self.cells[action.cell] = seat
        table.turn = [1 - seat]
        if any(all(self.cells[cell] == seat for cell in line) for line in self.LINES):
            table.finish([seat], "line")
        elif None not in self.cells:
            table.finish([], "draw")

    def legal_actions(self, table, seat):
        return [Place(cell) for cell, mark in enumerate(self.cells) if mark is None]

    def view(self, table):
        return {"cells": self.cells, "turn": None if table.finished else table.turn[0]}
