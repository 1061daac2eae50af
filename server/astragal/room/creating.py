"""New rooms: a config from a request, and the first update."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec.structs import replace

from astragal.game import Options, Seat, Seats
from astragal.refusal import Refused
from astragal.room import keeping
from astragal.room.config import Config
from astragal.room.declarations import is_set
from astragal.room.definition import GameDefinition
from astragal.room.options import checked, of_game, of_room
from astragal.room.rating import ladder_of, unratable
from astragal.room.room import Room
from astragal.room.seats import Open, bot_seat, free_seat
from astragal.room.state import FORMAT, Child, Loan, Seating, StoredConfig
from astragal.room.update import Update

Role = Literal["player", "spectator"]


@dataclass(frozen=True, kw_only=True)
class RoomSpec:
    """A room as its creator wants it."""

    definition: GameDefinition
    options: Mapping[str, Any]
    host: Seat
    role: Role | None = None
    reserve: Sequence[str | None] | None = None
    entropy: str | None = None
    key: str | None = None
    quickplay: bool = False
    follow: bool = False
    origin: str = ""
    players: Sequence[Seat] = ()
    """For a rematch: who takes the seats."""
    seniority: tuple[str, ...] | None = None
    shared_options: tuple[str, ...] = ()
    parent: str | None = None
    bots: Mapping[int, Seat] = field(default_factory=dict)
    """Those that its parent seats."""
    arranged: bool = False
    """Whether a backend or another room sets it up. Its host then takes no seat."""
    seated: Sequence[Seat] | None = None
    """Given to start at once, clocks and all: the players of the reserved seats."""
    by_backend: bool = False
    ladder: str | None = None
    """For a rematch, which is not checked again."""
    rating: int | None = None
    meta: Any = None
    seat_data: Sequence[Any] = ()
    loans: Mapping[str, Loan] | None = None

    def create(self, room_id: str, seed: bytes, now: float, kind: type[Room] = Room) -> tuple[Room, Update]:
        definition = self.definition
        # A rematch keeps its options, even if the game would no longer take them from a request.
        options = dict(self.options) if self.players else checked(definition, self.options)
        names = self.shared_options or tuple(name for name in definition.room_options if name in options)
        typed, shared = of_game(definition, options, names), of_room(options, names)
        seats = definition.seats(typed)
        count = self._count(seats)
        catalogue = definition.call(definition.game.catalogue, typed)
        if shared.rated and not (self.players or self.quickplay or self.by_backend):
            raise unratable(
                "only quickplay and a backend's rooms are, as players could else choose whom to beat"
            )
        ladder = self.ladder if self.players else ladder_of(definition, typed, shared, seats)
        if shared.rated and self.bots:
            raise unratable("it needs a person in each seat")
        if shared.kept_gear:
            keeping.check_options(definition, typed, seats, catalogue)
        config = StoredConfig(
            format=FORMAT,
            id=room_id,
            game=definition.name,
            options=options,
            host=self.host.player,
            seed=seed,
            fewest=count if self.quickplay else seats.fewest or count,
            reserve=None if self.reserve is None else tuple(self.reserve),
            catalogue=None if catalogue is None else definition.call(lambda: catalogue.to_data()),
            quickplay=self.quickplay,
            origin=self.origin,
            parent=self.parent,
            opened_at=now,
            private=shared.private,
            shared_options=names,
            game_format=definition.game.format,
            arranged=self.arranged,
            invites=self.arranged,
            by_backend=self.by_backend,
            ladder=ladder,
            rating=self.rating,
            meta=self.meta,
            seat_data=tuple(self.seat_data),
            open_moves=is_set(definition.game, "perfect_information"),
        )
        seated = self._first_seated(config, seats, count)
        if self.reserve is not None and all(seat.player != config.host for seat in seated.values()):
            config = replace(config, arranged=True)
        if not (self.players or self.parent):
            _check_matches(definition, typed, config)
        if self.seated is not None and len(seated) < count:
            empty = min(set(range(count)) - seated.keys())
            raise Refused("bad_request", f"`start` needs every seat filled, but `seats[{empty}]` is empty")
        first = Open(
            tuple(map(seated.get, range(count))),
            self.entropy,
            self.key,
            self.follow,
            self.seniority,
            self.seated is not None,
            loans=self.loans,
        )
        return kind.empty(Config.load(config, definition)).apply(first, now)

    def _count(self, seats: Seats) -> int:
        if self.players:
            return len(self.players)
        if self.quickplay:
            return quickplay_seats(seats)
        if self.reserve is None:
            return seats.most
        field = "`seats`" if self.arranged else "`reserve`"
        count, named = len(self.reserve), [player for player in self.reserve if player is not None]
        fewest = max(seats.fewest or seats.most, *(number + 1 for number in seats.bots), len(seats.names))
        if not fewest <= count <= seats.most:
            span = seats.most if fewest == seats.most else f"{fewest} to {seats.most}"
            raise Refused("bad_request", f"{field} needs an entry for each of {span} seats, not {count}")
        if len(set(named)) < len(named):
            raise Refused("bad_request", f"{field} names a player twice")
        if (named and seats.names) or any(self.reserve[number] for number in seats.bots):
            raise Refused("bad_request", f"{field} names a player for a seat that the options have filled")
        return count

    def _first_seated(self, config: StoredConfig, seats: Seats, count: int) -> dict[int, Seat]:
        if self.players:
            return dict(enumerate(self.players))
        if seats.names:
            return {number: Seat(self.host.player, name) for number, name in enumerate(seats.names)}
        taken = {number: bot_seat(level) for number, level in seats.bots.items()} | dict(self.bots)
        taken |= {(self.reserve or ()).index(seat.player): seat for seat in self.seated or ()}
        if self.role != "spectator" and not self.arranged:
            seating = Seating("waiting", tuple(map(taken.get, range(count))))
            own = free_seat(config, seating, self.host.player)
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


def child_spec(definition: GameDefinition, parent: StoredConfig, child: Child) -> RoomSpec:
    """A room that a game has asked for. Its people are to come, and its bots are there."""
    data = dict(zip(parent.reserve or (), parent.seat_data, strict=False))
    return RoomSpec(
        definition=definition,
        options=child.options,
        host=Seat(parent.host, ""),
        arranged=True,
        reserve=[None if seat.bot else seat.player for seat in child.seats],
        origin=parent.origin,
        seniority=(),
        parent=parent.id,
        by_backend=parent.by_backend,
        meta=parent.meta,
        seat_data=[data.get(seat.player) for seat in child.seats] if data else (),
        bots={number: seat for number, seat in enumerate(child.seats) if seat.bot},
    )


def _check_matches(definition: GameDefinition, options: Options, config: StoredConfig) -> None:
    """Refuse a room whose game could not open the rooms that it says it will."""
    for other, match in definition.opens(options):
        seats = tuple(Seat(str(number), "") for number in range(match.players))
        try:
            spec = child_spec(other, config, Child(match.game, dict(match.options), seats))
            spec.create(config.id, config.seed, config.opened_at)
        except Refused as refusal:
            if refusal.code == "internal":
                raise
            why = f"{match.players} players cannot have a room of {match.game}: {refusal.message}"
            raise Refused(refusal.code, why, refusal.reason) from None


def rematch_spec(room: Room) -> RoomSpec:
    config, seating, names = room.config, room.state.seating, room.state.new_names
    seats = enumerate(filter(None, seating.seats))
    players = [replace(seat, name=names.get(number, seat.name)) for number, seat in seats]
    # One who has asked is back, so the bot that stood in for them is not needed.
    players = [replace(seat, bot=None) if n in seating.rematch else seat for n, seat in enumerate(players)]
    # A backend has arranged one match, and not as many as its players care to play.
    unrated = config.ladder is not None and (not config.quickplay or any(seat.bot for seat in players))
    opened = config.definition.opens(config.game_options.get()) if config.by_backend else ()
    unrated |= any(match.options.get("rated") for _, match in opened)
    return RoomSpec(
        definition=room.config.definition,
        options={name: value for name, value in config.options.items() if not (unrated and name == "rated")},
        ladder=None if unrated else config.ladder,
        host=Seat(config.host, ""),
        quickplay=config.quickplay,
        origin=config.origin,
        players=players[-1:] + players[:-1] if config.definition.rotates else players,
        seniority=seating.seniority,
        shared_options=config.shared_options,
    )
