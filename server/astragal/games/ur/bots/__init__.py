"""Ur's computer players. They see what a client in their seat sees, and use no randomness."""

from collections.abc import Mapping
from typing import Any

from astragal.game import Action
from astragal.games.ur.actions import Move
from astragal.games.ur.bots.evaluation import Evaluation, Lot
from astragal.games.ur.bots.search import Search
from astragal.games.ur.shopping import greedy, next_errand, perks
from astragal.rules.ur import Board, RuleSet
from astragal.rules.ur._core import engine

__all__ = ["choose"]

POSITIONS = {"medium": 150, "hard": 6000}
"""The most positions that a level looks at for one move."""


def choose(state: Mapping[str, Any], seat: int, level: str) -> Action:
    """The next action of the bot in `seat`, whose turn it is: an errand for its gear, or a move."""
    game = state["game"]
    origin = greedy(game["moves"])["from"] if level == "easy" else _search(state, seat, level)
    return next_errand(state, seat, origin) or Move(origin=origin, ply=game["ply"])


def _search(state: Mapping[str, Any], seat: int, level: str) -> str:
    game, core = state["game"], engine(RuleSet.of(state["room"]["options"]["rules"]))
    forces, names = core.forces(Board.parse(game["position"])), core.route.names[seat]
    if level == "master" and core.rules.name and "gear" not in state:
        from astragal.games.ur.bots.network import master  # The other levels need no NumPy.

        return names[master(core.rules).choose(forces[seat], forces[1 - seat], game["roll"])]
    offered = [core.route.steps[seat][move["from"]] for move in game["moves"]]
    budget = POSITIONS["hard" if level == "master" else level]
    search = Search(Evaluation(core, _lots(state, seat, core.rules)), budget)
    return names[search.choose(forces[seat], forces[1 - seat], seat, game["roll"], offered)]


def _lots(state: Mapping[str, Any], seat: int, rules: RuleSet) -> list[Lot]:
    if "gear" not in state:
        return [Lot.of(rules)] * 2
    outfits = [perks(state, 0), perks(state, 1)]
    # It runs its charges to suit its move. If the move also depended on them, it could dither for ever.
    outfits[seat] = outfits[seat].running()
    return [Lot.of(rules, outfit.blank_roll, outfit.shielded) for outfit in outfits]
