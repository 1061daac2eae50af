"""What a commit must set besides the room itself: its expiry, timer, lobby entry and result."""

import math

from astragal.config import Settings
from astragal.room.room import Room
from astragal.room.state import encode
from astragal.room.terms import lobby_card, result_card
from astragal.store.rooms import Filing

# An expiry moves in steps of this share of the room's lifetime, so most commits leave it alone.
_EXPIRY_STEP = 0.001


def expiry_of(room: Room, settings: Settings) -> float:
    ttl = _lifetime(room, settings)
    step = ttl * _EXPIRY_STEP
    return ((room.state.at + ttl) // step + 1) * step


def renewal_of(room: Room, settings: Settings) -> float:
    """The time of the first update for which this room's expiry would be too soon."""
    return expiry_of(room, settings) - _lifetime(room, settings)


def _lifetime(room: Room, settings: Settings) -> float:
    status = room.state.lineup.status
    if status == "playing":
        return settings.playing_ttl
    return settings.waiting_ttl if status == "waiting" else settings.finished_ttl


def listing_prefix(status: str, game: str | None) -> str:
    return f"{status}|{game}|" if game else f"{status}|"


def filing_for(before: Room | None, after: Room, renew_at: float, settings: Settings) -> Filing:
    charter, lineup, expiry = after.terms.charter, after.state.lineup, expiry_of(after, settings)
    renew = before is None or after.state.at >= renew_at or lineup.status != before.state.lineup.status
    filing = Filing(charter.id, _milliseconds(expiry), renew)
    if before is None:
        filing.charter = encode(charter).decode()
    if after.wakes_at is not None:
        # No later than the expiry, so that whoever fires it then finds the room gone and drops it.
        filing.timer = _milliseconds(min(after.wakes_at, expiry + 0.01))
    elif before is not None and before.wakes_at is not None:
        filing.timer = ""
    if after.terms.listed and (before is None or lineup != before.state.lineup):
        filing.card = lobby_card(charter, lineup).decode()
        shelf = "deserted" if before is not None and _deserted(before, after) else lineup.status
        filing.listing = listing_prefix(shelf, charter.game) + charter.id
    if lineup.status == "finished" and (before is None or before.state.lineup.status != "finished"):
        filing.result = result_card(charter, lineup, after.state.at).decode()
        filing.results_ttl = math.ceil(settings.results_ttl * 1000)
    return filing


def _deserted(before: Room, after: Room) -> bool:
    """Whether whoever wanted a game has left. A host who never sat, such as a backend, still wants one."""
    charter, lineup = after.terms.charter, after.state.lineup
    if lineup.status != "waiting" or any(seat and not seat.bot for seat in lineup.seats):
        return False
    return charter.quickplay or before.seat_of(charter.host) is not None


def _milliseconds(seconds: float) -> str:
    return str(round(seconds * 1000))
