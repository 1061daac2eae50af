"""Commands that take and free seats, and the start of play."""

from collections.abc import Collection
from typing import Self

from msgspec.structs import replace

from astragal.game import Game, Seat
from astragal.refusal import Refused
from astragal.room import keys, kits, no_shows, shares
from astragal.room.commands import Command
from astragal.room.config import Config
from astragal.room.draft import Draft
from astragal.room.errors import GameFault
from astragal.room.state import BOT_PREFIX, Seating, State, StoredConfig
from astragal.rules import dice


def seat_of(seating: Seating, player: str) -> int | None:
    for number, seat in enumerate(seating.seats):
        if seat is not None and seat.player == player:
            return number
    return None


def free_seat(config: StoredConfig, seating: Seating, player: str) -> int | None:
    """The seat that is reserved for the player, or else the first that is open to anyone."""
    if seating.status != "waiting" or player in seating.kicked:
        return None
    reserve = config.reserve or (None,) * len(seating.seats)
    owner = player if player in reserve else None
    free = (number for number, seat in enumerate(seating.seats) if seat is None and reserve[number] == owner)
    return next(free, None)


def stir(draft: Draft, seat: int | None, entropy: str) -> None:
    draft.state.mix = dice.stir(draft.state.mix, entropy)
    draft.tell({"type": "entropy", "seat": seat, "value": entropy})


def start(draft: Draft) -> None:
    config, state = draft.config, draft.state
    draft.change_seating(status="playing", seats=tuple(filter(None, state.seating.seats)))
    draft.tell({"type": "started"})
    shares.begin_play(draft)
    state.due, state.unmoved = {}, dict.fromkeys(range(len(draft.seats)), 0.0)
    no_shows.expect_first_moves(draft)
    if config.time_control is not None:
        state.clock = config.time_control.new_clock(len(draft.seats), draft.now)
        state.clock_started = config.quickplay
    state.game_format = config.definition.game.format
    for number, seat in enumerate(draft.seats):
        if loan := state.seating.loans.get(seat.player):
            kit = kits.load(draft.gear[number], loan.kit)
            draft.tell({"type": "gear_brought", "seat": number, "kit": kits.save(kit)})
    game = draft.call_game(config.definition.game.setup)
    if not isinstance(game, Game):
        raise GameFault(config.definition.name, f"setup() must return a {config.definition.game.__name__}")
    draft.game = game
    # Reading them is what creates them, so that the sections are there from the start.
    if config.definition.call(config.definition.game.scoring, draft.options) is not None:
        _ = draft.scores
    if config.gear is not None:
        _ = draft.gear


def bot_seat(level: str) -> Seat:
    return Seat(BOT_PREFIX + level, f"Computer ({level})", level)


def put(draft: Draft, number: int, seat: Seat | None) -> None:
    """Fill or free a seat of a waiting room."""
    if draft.state.seating.moving is not None:
        raise Refused("unavailable", "this room's players are being moved to another: ask again")
    seniority, old = draft.state.seating.by_seniority(draft.host), draft.state.seating.seats[number]
    if seat is None:
        seniority = tuple(player for player in seniority if old is None or player != old.player)
        draft.tell({"type": "unseated", "seat": number})
    else:
        seniority += () if seat.player.startswith(BOT_PREFIX) or seat.player in seniority else (seat.player,)
        draft.tell(
            {"type": "seated", "seat": number, "name": seat.name, **({"bot": seat.bot} if seat.bot else {})}
        )
    draft.change_seat(number, seat)
    followers = tuple(player for player in draft.state.seating.followers if draft.seats_of(player))
    draft.change_seating(seniority=seniority, followers=followers)
    _expect_bots(draft)


def unseat(draft: Draft, absent: Collection[str]) -> None:
    for number, seat in enumerate(draft.state.seating.seats):
        if seat is not None and seat.player in absent and draft.state.seating.status == "waiting":
            put(draft, number, None)
            keys.forget(draft.state, seat.player)  # So that a repeat of their request seats them again.


def _expect_bots(draft: Draft) -> None:
    """`fill` has nothing to do in a room that everyone has left, or whose free seats are reserved."""
    config, fill = draft.config, draft.config.room_options.fill
    if fill is not None:
        wanted = draft.leader is not None and free_seat(config, draft.state.seating, BOT_PREFIX) is not None
        draft.set_due("fill", config.opened_at + fill.after - draft.now if wanted else None)


class Open(Command):
    """A room's first update: these people and bots sit down."""

    seats: tuple[Seat | None, ...]
    entropy: str | None = None
    key: str | None = None
    follow: bool = False
    seniority: tuple[str, ...] | None = None
    start_clocks: bool = False
    """At once, and not with the first move."""

    def recorded(self) -> Self:
        return replace(self, key=None)

    def __call__(self, draft: Draft) -> None:
        count, control = len(self.seats), draft.config.time_control
        followers = (draft.host,) if self.follow else ()
        draft.change_seating(seats=(None,) * count, seniority=self.seniority, followers=followers)
        if control is not None:
            draft.state.clock = control.new_clock(count, draft.now)
        no_shows.expect_seats(draft)
        _expect_bots(draft)
        for number, seat in enumerate(self.seats):
            if seat is not None:
                put(draft, number, seat)
        own_seat = seat_of(draft.state.seating, draft.host)
        if self.entropy is not None and own_seat is not None:
            stir(draft, own_seat, self.entropy)
        keys.accept(draft.state, draft.host, self.key)
        if all(draft.state.seating.seats):
            start(draft)
            draft.state.clock_started |= self.start_clocks


class Sit(Command):
    player: str
    name: str
    entropy: str | None = None
    key: str | None = None
    absent: Collection[str] = ()
    """Players who give up their seats first, because quickplay must pair nobody with them."""
    follow: bool = False

    def recorded(self) -> Self:
        return replace(self, key=None)

    def __call__(self, draft: Draft) -> None:
        state = draft.state
        keys.check(state, self.player, self.key)
        draft.sender = self.player
        shares.require(draft, self.player, shares.HALF)
        if self.player in state.seating.kicked:
            raise Refused("forbidden", "you were kicked from this room, and may not sit in it again")
        unseat(draft, self.absent)
        free = free_seat(draft.config, state.seating, self.player)
        if free is None:
            waiting = state.seating.status == "waiting"
            why = "the free seats are reserved for others" if waiting else "play has started"
            raise Refused("room_full", f"there is no seat for you: {why}")
        put(draft, free, Seat(self.player, self.name))
        if self.follow:
            draft.change_seating(followers=(*state.seating.followers, self.player))
        if self.entropy is not None:
            stir(draft, free, self.entropy)
        keys.accept(state, self.player, self.key)
        if all(state.seating.seats):
            start(draft)


class Stand(Command):
    """Free a seat of a waiting room."""

    seat: int

    def __call__(self, draft: Draft) -> None:
        draft.sender = draft.seats[self.seat].player
        put(draft, self.seat, None)


class SitAgain(Command):
    """For a waiter who has another name by now, or has changed their mind about being moved."""

    seat: int
    name: str
    follow: bool

    def __call__(self, draft: Draft) -> None:
        draft.sender = player = draft.seats[self.seat].player
        put(draft, self.seat, Seat(player, self.name))
        others = tuple(other for other in draft.state.seating.followers if other != player)
        draft.change_seating(followers=(*others, player) if self.follow else others)


def renaming(
    config: Config, state: State, player: str, name: str, follow: bool | None = None
) -> SitAgain | None:
    """The command for a player who comes back to their seat, if the room waits and is behind the times."""
    seating, number = state.seating, seat_of(state.seating, player)
    if number is None or seating.status != "waiting" or shares.has_used(config, state, player, shares.HALF):
        return None
    followed = player in seating.followers
    if seating.seats[number] == Seat(player, name) and follow in (None, followed):
        return None
    return SitAgain(number, name, followed if follow is None else follow)
