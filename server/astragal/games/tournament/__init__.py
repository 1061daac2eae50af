"""A tournament of any game that two can play. Its seats are the entrants, and its matches are rooms."""

from astragal.games.tournament.game import Tournament

__all__ = ["Tournament"]
