"""The tournament as a game: it opens a room for each match, and hears how each has ended."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from astragal.game import Game, Illegal, Match, Seats, Table
from astragal.games.tournament.options import TournamentOptions
from astragal.games.tournament.standings import Pairing, Result, Standing, standings
from astragal.games.tournament.systems import Field, Round


class Tournament(Game):
    name = "tournament"
    actions = ()
    Options = TournamentOptions

    pairings: list[Pairing]
    withdrawn: list[int]
    round: int = 0

    @classmethod
    def seats(cls, options: TournamentOptions) -> Seats:
        return Seats(most=options.players, fewest=2)

    @classmethod
    def opens(cls, options: TournamentOptions) -> Sequence[Match]:
        return [Match(options.game, options.of_match(options.rated), players=2)]

    @classmethod
    def setup(cls, table: Table) -> Self:
        table.turn = []
        tournament = cls(pairings=[], withdrawn=[])
        tournament._go_on(table)
        return tournament

    def act(self, table: Table, seat: int, action: Any) -> None:
        """It has no actions: the moves are made in its matches."""

    def on_result(self, table: Table, name: str, value: Any, error: str | None) -> None:
        match = self.pairings[int(name)]
        if error is None:
            match.result = Result([match.seats[winner] for winner in value["winners"]], value["how"])
        else:
            match.result = Result([], "void")
        where = {"round": match.round, "seats": match.seats, "room": match.room}
        table.emit(
            {"type": "match_finished", **where, "winners": match.result.winners, "how": match.result.how}
        )
        self._go_on(table)

    def on_quit(self, table: Table, seat: int, how: str) -> None:
        latest = next(pairing for pairing in reversed(self.pairings) if seat in pairing.seats)
        if seat in self.withdrawn or (
            table.options.system == "knockout" and seat not in latest.survivors(())
        ):
            raise Illegal("you are out of this tournament", "not_in_play")
        self.withdrawn.append(seat)
        table.emit({"type": "withdrawn", "seat": seat})
        for name, match in self._in_play().items():
            if seat in match.seats:
                table.close_room(name, [1 - match.seats.index(seat)], "withdrawn")

    def on_timer(self, table: Table, name: str) -> None:
        for match in self._in_play():
            table.close_room(match, [], "overtime")

    def view(self, table: Table) -> Mapping[str, Any]:
        return {
            "round": self.round,
            "rounds": table.options.count_rounds(len(table.seats)),
            "standings": self._standings(table),
            "pairings": self.pairings,
        }

    def _go_on(self, table: Table) -> None:
        """Once a round is over, open the next one that has a match, or finish."""
        while not self._in_play():
            if not (pairs := self._next_round(table)):
                rows = sorted(self._standings(table), key=lambda row: row.seat)
                winners = [row.seat for row in rows if row.rank == 1 and not row.withdrawn]
                table.finish(winners, "standings", announce=False, ranks=[row.rank for row in rows])
                return
            self.round += 1
            table.emit({"type": "round_started", "round": self.round})
            table.timer("round", table.options.round_within)
            for seats in pairs:
                self.pairings.append(self._pair(table, seats))

    def _next_round(self, table: Table) -> Round:
        entrants = len(table.seats)
        rounds = table.options.count_rounds(entrants)
        if self.round == rounds or entrants - len(self.withdrawn) < 2:
            return []
        field = Field(entrants, self.pairings, self.withdrawn)
        if table.options.system == "swiss":
            return field.swiss(rounds)
        return field.knockout() if table.options.system == "knockout" else field.round_robin()

    def _pair(self, table: Table, seats: list[int]) -> Pairing:
        if len(seats) == 1:
            return Pairing(self.round, seats, result=Result(seats, "bye"))
        options = table.options
        rated = options.rated and not any(table.seats[seat].bot for seat in seats)
        room = table.open_room(str(len(self.pairings)), options.game, options.of_match(rated), seats)
        return Pairing(self.round, seats, room)

    def _in_play(self) -> dict[str, Pairing]:
        """The matches without a result, by the names that they were opened under."""
        return {str(number): each for number, each in enumerate(self.pairings) if each.result is None}

    def _standings(self, table: Table) -> list[Standing]:
        knockout = table.options.system == "knockout"
        return standings(len(table.seats), self.pairings, self.withdrawn, knockout)
