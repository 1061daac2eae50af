"""New rooms: a charter from a request, and the first update."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from astragal.game import Seat, Seats
from astragal.refusal import Refused
from astragal.room import seating
from astragal.room.room import Room
from astragal.room.rulebook import Rulebook
from astragal.room.state import FORMAT, Charter, Lineup, State
from astragal.room.terms import Terms
from astragal.room.update import Update

BOT_PREFIX = "bot:"
Role = Literal["player", "spectator"]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A room as its creator wants it."""

    book: Rulebook
    options: Mapping[str, Any]
    host: Seat
    role: Role | None = None
    reserve: Sequence[str | None] | None = None
    entropy: str | None = None
    key: str | None = None
    quickplay: bool = False
    players: Sequence[Seat] = ()
    """For a rematch: who takes the seats."""

    def found(self, room_id: str, seed: bytes, now: float, kind: type[Room] = Room) -> tuple[Room, Update]:
        book = self.book
        options = book.canonical_options(self.options)
        typed, shared = book.stored_options(options)
        seats = book.seats(typed)
        count = self._count(seats)
        catalogue = book.ask(book.game.catalogue, typed)
        charter = Charter(
            format=FORMAT,
            id=room_id,
            game=book.name,
            options=options,
            host=self.host.player,
            seed=seed,
            fewest=count if self.quickplay else seats.fewest or count,
            reserve=None if self.reserve is None else tuple(self.reserve),
            catalogue=None if catalogue is None else book.ask(lambda: catalogue.to_data()),
            quickplay=self.quickplay,
        )
        state = State(FORMAT, 0, now, Lineup("waiting", (None,) * count))
        if shared.clock is not None:
            state.clock = shared.clock.new_clock(count, now)
        empty = kind.load(Terms(book, charter), state)
        return empty.apply(
            seating.Open(self._first_seated(charter, seats, count), self.entropy, self.key), now
        )

    def _count(self, seats: Seats) -> int:
        if self.players:
            return len(self.players)
        if self.quickplay:
            return quickplay_seats(seats)
        if self.reserve is None:
            return seats.most
        count, named = len(self.reserve), [player for player in self.reserve if player is not None]
        fewest = max(seats.fewest or seats.most, *(number + 1 for number in seats.bots), len(seats.names))
        if not fewest <= count <= seats.most:
            span = seats.most if fewest == seats.most else f"{fewest} to {seats.most}"
            raise Refused("bad_request", f"`reserve` needs an entry for each of {span} seats, not {count}")
        if len(set(named)) < len(named):
            raise Refused("bad_request", "`reserve` names a player twice")
        if (named and seats.names) or any(self.reserve[number] for number in seats.bots):
            raise Refused("bad_request", "`reserve` names a player for a seat that the options have filled")
        return count

    def _first_seated(self, charter: Charter, seats: Seats, count: int) -> dict[int, Seat]:
        if self.players:
            return dict(enumerate(self.players))
        if seats.names:
            return {number: Seat(self.host.player, name) for number, name in enumerate(seats.names)}
        taken = {
            number: Seat(BOT_PREFIX + level, f"Computer ({level})", level)
            for number, level in seats.bots.items()
        }
        if self.role != "spectator":
            lineup = Lineup("waiting", tuple(map(taken.get, range(count))))
            own = seating.free_seat(charter, lineup, self.host.player)
            if own is not None:
                taken[own] = self.host
            elif self.role == "player":
                raise Refused(
                    "bad_request", "`as` is player, but `reserve` and the options leave you no seat"
                )
        return taken


def quickplay_seats(seats: Seats) -> int:
    """Strangers should not wait for a host, so a quickplay room has the fewest seats that make a contest."""
    if seats.bots or seats.names or seats.most < 2:
        raise Refused("bad_request", "these options leave no seats for quickplay to fill: use `create`")
    return max(2, seats.fewest or seats.most)


def rematch_plan(room: Room) -> Plan:
    charter = room.terms.charter
    return Plan(
        book=room.terms.book,
        options=charter.options,
        host=Seat(charter.host, ""),
        quickplay=charter.quickplay,
        players=tuple(filter(None, room.state.lineup.seats)),
    )
