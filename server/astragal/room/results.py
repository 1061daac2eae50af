"""A game's result, checked, and without those who gave their seat up to a bot or ran out of time."""

from collections.abc import Collection, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from astragal.room.state import Result, Seating, encode


def result_of(
    seating: Seating, winners: tuple[int, ...], how: str, ranks: Sequence[int] | None, data: Any
) -> Result:
    if type(how) is not str:
        raise TypeError(f"`how` a game ended is a word, not {how!r}")
    seats = range(len(seating.seats))
    gone = {seat for seat in seating.quit if seating.has_stand_in(seat)}
    kept = tuple(seat for seat in winners if seat not in gone)
    if ranks is not None:
        ranks = tuple(ranks)
        if len(ranks) != len(seats) or not all(type(rank) is int and rank >= 1 for rank in ranks):
            raise ValueError(
                f"`ranks` takes a whole number from 1 for each seat, as in 1, 1, 3; not {ranks!r}"
            )
        if gone:
            ranks = _ranked([(seat in gone, ranks[seat]) for seat in seats])
            if winners and not kept:
                kept = tuple(seat for seat in seats if ranks[seat] == 1 and seat not in gone)
    return Result(kept, how, ranks, msgspec.json.decode(encode(data)))


def fallen_together(result: Result, first: int, others: Collection[int]) -> Result:
    """The game knew only that `first` had run out of time. The others neither win nor rank above it."""
    ranks = result.ranks
    if ranks is not None and others:
        ranks = _ranked([max(own, ranks[first]) if n in others else own for n, own in enumerate(ranks)])
    return replace(result, winners=tuple(seat for seat in result.winners if seat not in others), ranks=ranks)


def _ranked(places: Sequence[Any]) -> tuple[int, ...]:
    return tuple(1 + sum(other < place for other in places) for place in places)
