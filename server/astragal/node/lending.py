"""Seating people with their kept gear: their kits are borrowed first, and the commit carries the loans."""

import contextlib
from collections.abc import Awaitable, Callable

from astragal.node.cached_room import CachedRoom
from astragal.node.context import Context, Lender
from astragal.node.messages import Change
from astragal.redis.errors import Unavailable
from astragal.refusal import Refused
from astragal.room import kits
from astragal.room.config import Config
from astragal.room.errors import GearInUse
from astragal.room.room import Room
from astragal.room.state import NOTHING, Loan

Commit = Callable[[dict[str, Loan]], Awaitable[Change | None]]
"""Decides again, now with these loans, and stores the outcome. None if another node was first."""


def lacks_kits(room: Room) -> bool:
    if not room.config.room_options.kept_gear:
        return False
    # A room may end while its waiters are being moved, with their kits.
    ended_unplayed = room.status == "finished" and room.state.game == NOTHING
    return not ended_unplayed and bool(_without_kits(room))


async def commit_with_kits(
    context: Context, cache: CachedRoom, lacking: Room, commit: Commit
) -> Change | None:
    """In the room's turn. `lacking` is what the command made of the room without the kits."""
    lender, config, before = context.lender, lacking.config, cache.room
    if lender is None:
        raise Unavailable("this node keeps no gear")
    loans: dict[str, Loan] = {}
    try:
        for player in sorted(_without_kits(lacking)):  # In one order, or two rooms could wait for each other.
            loans[player] = await lender.lend(player, config.game, config.id)
        change = await commit(loans)
    except GearInUse:
        await _cancel(lender, config, loans)
        if await _has_changed(cache, before):  # Another node may have seated them in this very room.
            return None
        raise
    except Exception:
        context.tasks.spawn(_cancel(lender, config, loans))  # Redis may be away, and the room must not wait.
        raise
    if change is None:
        await _cancel(lender, config, loans)
    return change


def _without_kits(room: Room) -> set[str]:
    return {*kits.wanted(room.state.seating)} - room.state.seating.loans.keys()


async def _has_changed(cache: CachedRoom, before: Room | None) -> bool:
    try:
        return await cache.refresh() is not before
    except Refused as refusal:
        if refusal.code != "no_room" or before is not None:
            raise
        return False


async def _cancel(lender: Lender, config: Config, loans: dict[str, Loan]) -> None:
    with contextlib.suppress(Refused):  # Whoever next wants the kit does it.
        for player, loan in loans.items():
            await lender.cancel(player, config.game, config.id, loan)
