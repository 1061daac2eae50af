"""Who meets whom in the next round. Each system gives pairs in seat order, and a bye as a list of one."""

from collections.abc import Collection, Sequence

from astragal.games.tournament.options import rounds_to_meet_all
from astragal.games.tournament.standings import Pairing, standings

Round = list[list[int]]

_BYE = -1


class Field:
    """The entrants, and all that has happened to them."""

    def __init__(self, entrants: int, pairings: Sequence[Pairing], withdrawn: Collection[int]) -> None:
        self._entrants, self._pairings, self._withdrawn = entrants, pairings, withdrawn
        self._played = pairings[-1].round if pairings else 0
        self._met = {frozenset([*pairing.seats, _BYE][:2]) for pairing in pairings}
        self._points = {row.seat: row.points for row in standings(entrants, pairings, withdrawn)}
        self._sides: list[list[int]] = [[] for _ in range(entrants)]
        """For each entrant's matches: 1 in the first seat, and -1 in the second."""
        for pairing in pairings:
            if len(pairing.seats) == 2:
                for seat, side in zip(pairing.seats, (1, -1), strict=True):
                    self._sides[seat].append(side)

    def knockout(self) -> Round:
        """The lowest seats are the top seeds: they get the byes, and meet each other last."""
        places = [0]
        while len(places) < self._entrants:
            places = [each for seed in places for each in (seed, 2 * len(places) - 1 - seed)]
        through = set(range(self._entrants))
        for pairing in self._pairings:
            through -= set(pairing.seats) - set(pairing.survivors(self._withdrawn))
        size = 2 ** (self._played + 1)
        branches = (places[start : start + size] for start in range(0, len(places), size))
        return [self._seated(pair) for branch in branches if (pair := [s for s in branch if s in through])]

    def round_robin(self) -> Round:
        return self._present(self._berger(self._played))

    def swiss(self, rounds: int) -> Round:
        """Like meets like, and nobody meets twice."""
        if 2 * rounds <= self._entrants + 1:
            pairs = self._present(self._by_points())
        else:
            # Free pairing could run into a dead end, so take the round robin's rounds, the closest first.
            tables = map(self._berger, range(rounds_to_meet_all(self._entrants)))
            unplayed = [t for t in tables if any(self._is_new(*pair) for pair in self._matches(t))]
            pairs = self._present(min(unplayed, key=self._gaps, default=[]))
        # Between equals the first seat alternates down the list, or the strongest would all have it at once.
        seated = [self._seated(pair[::-1] if board % 2 else pair) for board, pair in enumerate(pairs)]
        return seated if self._matches(pairs) else []

    def _by_points(self) -> Round:
        """From the top down, after the lowest who has had no bye is given one.

        While everyone has at least half the field still to meet, two who are left over can always swap
        partners with some pair (as in the proof of Dirac's theorem). Only withdrawals can leave them a bye.
        """
        waiting = [seat for seat in self._points if seat not in self._withdrawn]
        pairs, left_over = [], []
        waiting = [_BYE] * (len(waiting) % 2) + waiting
        while waiting:
            one = waiting.pop(0)
            if not (others := [other for other in waiting if self._is_new(one, other)]):
                left_over.append(one)
                continue
            other = others[-1] if one == _BYE else min(others, key=lambda each: self._misfit(one, each))
            waiting.remove(other)
            pairs.append([one, other])
        for one, other in zip(left_over[::2], left_over[1::2], strict=True):
            swaps = (
                (pair, [[one, x], [other, y]])
                for pair in reversed(pairs)
                for x, y in (pair, pair[::-1])
                if self._is_new(one, x) and self._is_new(other, y)
            )
            undone, instead = next(swaps, (None, [[one], [other]]))
            pairs = [pair for pair in pairs if pair != undone] + instead
        return sorted(pairs, key=lambda pair: _BYE in pair)

    def _berger(self, number: int) -> Round:
        """A round of the circle method, in which everyone's seats alternate as far as they can."""
        circle = rounds_to_meet_all(self._entrants)
        pivot = circle if circle < self._entrants else _BYE
        pairs = [[(number + step) % circle, (number - step) % circle] for step in range(1, circle // 2 + 1)]
        pairs = [pair if step % 2 else pair[::-1] for step, pair in enumerate(pairs)]
        return [*pairs, [pivot, number] if number % 2 else [number, pivot]]

    def _seated(self, pair: list[int]) -> list[int]:
        """The first seat is for whoever has had it less, or less lately."""
        return sorted(pair, key=lambda seat: (sum(self._sides[seat]), self._sides[seat][::-1]))

    def _misfit(self, one: int, other: int) -> tuple[bool, float, bool]:
        """Fair seats come before equal points only if somebody would be three ahead on one side."""
        lead = sum(self._sides[one]) * sum(self._sides[other])
        return lead >= 4, abs(self._points[one] - self._points[other]), lead > 0

    def _gaps(self, pairs: Round) -> float:
        return sum((self._points[one] - self._points[other]) ** 2 for one, other in self._matches(pairs))

    def _is_new(self, one: int, other: int) -> bool:
        return frozenset((one, other)) not in self._met

    def _present(self, pairs: Round) -> Round:
        kept = ([seat for seat in pair if seat != _BYE and seat not in self._withdrawn] for pair in pairs)
        return [pair for pair in kept if pair]

    def _matches(self, pairs: Round) -> Round:
        return [pair for pair in self._present(pairs) if len(pair) == 2]
