"""The keys that make a retried request happen once."""

from astragal.refusal import Refused
from astragal.room.errors import Duplicate
from astragal.room.state import Keys, State

KEYS_KEPT = 8
# People can sit down and leave without end while a room waits.
_PLAYERS_KEPT = 128
_NO_KEYS = Keys()


def check(state: State, player: str, key: str | None, seen: int | None) -> None:
    known = state.keys.get(player)
    if known is None:
        return
    if key in known.keys:
        raise Duplicate(known.seqs[known.keys.index(key)])
    if seen is not None and seen < known.forgotten:
        raise Refused(
            "stale",
            f"the room has forgotten your key of update {known.forgotten}, which is newer than `seen`, "
            "so it cannot tell whether this action was already played",
        )


def remember(state: State, player: str, key: str) -> None:
    known = state.keys.get(player, _NO_KEYS)
    known = Keys([*known.keys, key], [*known.seqs, state.seq], known.forgotten)
    if len(known.keys) > KEYS_KEPT:
        del known.keys[0]
        known.forgotten = known.seqs.pop(0)
    state.keys = keys = state.keys.copy()
    keys[player] = known
    if len(keys) > _PLAYERS_KEPT:
        seated = {seat.player for seat in state.lineup.seats if seat}
        del keys[min(keys.keys() - seated, key=lambda other: keys[other].seqs[-1])]


def forget(state: State, player: str) -> None:
    state.keys = {other: known for other, known in state.keys.items() if other != player}
