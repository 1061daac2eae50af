"""The keys that make a retried request happen once.

A player's keys are one string, since a list of them would be the costliest part of a move's state.
"3 #a 5 #b 8" says that the keys a and b were accepted in updates 5 and 8, and that the newest key to have
been forgotten was that of update 3.
"""

from astragal.refusal import Refused
from astragal.room.errors import Duplicate
from astragal.room.state import State, key_mark

KEYS_KEPT = 8
# People can sit down and leave without end while a room waits.
_PLAYERS_KEPT = 128
_NO_KEYS = "0"


def check(state: State, player: str, key: str | None) -> None:
    """Raise Duplicate if the room has accepted this key."""
    known = state.keys.get(player, _NO_KEYS)
    if key is not None and (mark := key_mark(key)) in known:
        raise _duplicate(known, mark)


def accept(state: State, player: str, key: str | None, seen: int | None = None) -> None:
    """Note the key in a draft's state, unless the request is or may be a repeat."""
    known = state.keys.get(player, _NO_KEYS)
    mark = "" if key is None else key_mark(key)
    if mark and mark in known:
        raise _duplicate(known, mark)
    # A forgotten key has all the kept ones after it, so a recent `seen` needs no closer look.
    if seen is not None and seen < state.seq - KEYS_KEPT:
        _require_remembered(int(known.partition(" ")[0]), seen)
    if not mark:
        return
    if known.count(" ") == 2 * KEYS_KEPT:
        known = known.split(" ", 2)[2]
    state.keys = keys = state.keys.copy()
    keys[player] = f"{known}{mark}{state.seq}"
    if len(keys) > _PLAYERS_KEPT:
        seated = {seat.player for seat in state.seating.seats if seat}
        del keys[min(keys.keys() - seated, key=lambda other: int(keys[other].rpartition(" ")[2]))]


def _duplicate(known: str, mark: str) -> Duplicate:
    return Duplicate(int(known.partition(mark)[2].partition(" ")[0]))


def _require_remembered(forgotten: int, seen: int) -> None:
    if seen < forgotten:
        raise Refused(
            "stale",
            f"the room has forgotten your key of update {forgotten}, which is newer than `seen`, "
            "so it cannot tell whether this action was already played",
        )


def forget(state: State, player: str) -> None:
    state.keys = {other: known for other, known in state.keys.items() if other != player}
