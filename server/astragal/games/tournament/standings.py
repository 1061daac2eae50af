"""A tournament's matches so far, and what they add up to."""

from collections.abc import Collection, Sequence

import msgspec

# With no winner, these score nothing. Any other such match is a draw.
_UNPLAYED = ("no_show", "void")


class Result(msgspec.Struct):
    winners: list[int]
    how: str


class Pairing(msgspec.Struct):
    """A match, with the entrants in the order of its seats; or one entrant's bye."""

    round: int
    seats: list[int]
    room: str | None = None
    result: Result | None = None

    def points(self, seat: int) -> float:
        if self.result is None:
            return 0
        if winners := self.result.winners:
            return (seat in winners) / len(winners)
        return 0 if self.result.how in _UNPLAYED else 0.5

    def survivors(self, withdrawn: Collection[int]) -> list[int]:
        """Who is still in a knock-out. Without a sole winner, the lower seat goes on."""
        if self.result is None:
            return [seat for seat in self.seats if seat not in withdrawn]
        return sorted(seat for seat in self.result.winners or self.seats if seat not in withdrawn)[:1]


class Standing(msgspec.Struct):
    seat: int
    points: float = 0
    rank: int = 1
    buchholz: float = 0
    withdrawn: bool = False


def standings(
    entrants: int, pairings: Sequence[Pairing], withdrawn: Collection[int], knockout: bool = False
) -> list[Standing]:
    """The best first. A knock-out ranks by how far each has come."""
    rows = [Standing(seat, withdrawn=seat in withdrawn) for seat in range(entrants)]
    for pairing in pairings:
        for seat in pairing.seats:
            rows[seat].points += pairing.points(seat)
    for pairing in pairings:
        if pairing.result is not None and len(pairing.seats) == 2:
            one, other = (rows[seat] for seat in pairing.seats)
            one.buchholz += other.points
            other.buchholz += one.points
    merits: dict[int, tuple[float, ...]]
    if knockout:
        merits = {
            seat: (pairing.round, seat in pairing.survivors(withdrawn))
            for pairing in pairings
            for seat in pairing.seats
        }
    else:
        merits = {row.seat: (not row.withdrawn, row.points, row.buchholz) for row in rows}
    best_first = sorted(merits.values(), reverse=True)
    for row in rows:
        row.rank = 1 + best_first.index(merits[row.seat])
    return sorted(rows, key=lambda row: row.rank)
