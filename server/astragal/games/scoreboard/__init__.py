"""Keeps score for a game that is played anywhere, and tells every screen who has won or lost."""

from astragal.games.scoreboard.board import Scoreboard

__all__ = ["Scoreboard"]
