"""The Royal Game of Ur as a room's game: matches, takebacks, bots and gear."""

from astragal.games.ur.game import Ur

__all__ = ["Ur"]
