"""Kept gear as a room sees it: the kits that it has on loan, and those that it gives back.

A command that seats somebody carries their loan. Nothing here runs a game's code.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from astragal.room.state import BOT_PREFIX, NOTHING, Loan, SavedKit, Seating, State, StoredConfig
from astragal.rules.gear import Catalogue, Kit


def save(kit: Kit) -> SavedKit:
    return {"money": kit.money, "rep": kit.rep, "pack": dict(kit.pack), **kit.save()}


def load(kit: Kit, saved: Mapping[str, Any]) -> Kit:
    kit.money, kit.rep, kit.pack = saved.get("money", 0), saved.get("rep", 0), dict(saved.get("pack", ()))
    kit.load(saved)
    return kit


def wanted(seating: Seating) -> list[str]:
    """Whose kits the room must have. Waiters who are being moved need theirs for the other room."""
    players = () if seating.moving else (seat.player for seat in seating.seats if seat)
    return [player for player in players if not player.startswith(BOT_PREFIX)]


def still_wanted(seating: Seating) -> dict[str, Loan]:
    return {player: seating.loans[player] for player in wanted(seating) if player in seating.loans}


def held(state: State | None) -> Mapping[str, Loan]:
    return {} if state is None or state.seating.status == "finished" else state.seating.loans


def taken(before: State | None, after: State) -> dict[str, Loan]:
    earlier = {} if before is None else before.seating.loans
    return {player: loan for player, loan in after.seating.loans.items() if player not in earlier}


def returned(config: StoredConfig, before: State | None, after: State) -> dict[str, Loan]:
    """Those that a commit gives back."""
    kept = held(after)
    loans = {**held(before), **taken(before, after)}
    return as_they_stand(
        config, after, {player: loan for player, loan in loans.items() if player not in kept}
    )


def as_they_stand(config: StoredConfig, state: State, loans: Mapping[str, Loan]) -> dict[str, Loan]:
    """With what play has made of each kit."""
    if not loans or state.gear == NOTHING:
        return dict(loans)
    catalogue = Catalogue.from_data(config.catalogue or {})
    return {
        seat.player: Loan(save(Kit(catalogue, dumped)), loans[seat.player].id)
        for seat, dumped in zip(state.seating.seats, msgspec.json.decode(state.gear), strict=True)
        if seat and seat.player in loans
    }
