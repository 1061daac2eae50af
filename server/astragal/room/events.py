"""What a room tells the world outside it. Its members' events are another thing: see update.py."""

from collections.abc import Container, Iterable, Iterator
from typing import Any, Literal

import msgspec

from astragal.game import Seat
from astragal.room import kits, rating
from astragal.room.state import BOT_PREFIX, FORMAT, NOTHING, Loan, Result, Score, State, Status, StoredConfig
from astragal.rules import dice

PUBLIC = ("created", "started", "turn", "finished", "expired", "deleted")
"""The types that a backend gets. `seating` and `returned` are for our own consumers."""
Type = Literal["created", "started", "turn", "finished", "expired", "deleted", "seating", "returned"]

_PUBLIC_FIELDS = ("parent", "player", "seat", "seats", "result", "scores", "status")
_COMMITMENT_SHOWN = 12
# A room's events are much of what it leaves in Redis, and each has these.
_STORED_AS = {"type": "t", "room": "r", "game": "g", "commitment": "c", "players": "p"}


class Event(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True, rename=_STORED_AS):
    """It is stored, so a new field needs a default."""

    type: Type
    room: str
    game: str
    """Empty for a room that was too damaged to say."""
    at: float
    commitment: str = ""
    """Its beginning, which tells this room from any other that has had its id."""
    meta: Any = None
    parent: str | None = None
    players: tuple[str, ...] = ()
    """The people who sit there, or for whom a backend or a game has reserved a seat, but for `seats`."""
    invited: tuple[str, ...] = ()
    """Those of them who have no seat yet, in a new room."""
    left: tuple[str, ...] = ()
    seq: int = 0
    player: str | None = None
    seat: int | None = None
    seats: tuple[Seat | None, ...] | None = None
    result: Result | None = None
    scores: tuple[Score, ...] | None = None
    status: Status | None = None
    ladder: str | None = None
    """On which the result counts."""
    loans: dict[str, Loan] = {}
    """The kept gear that goes back to its players."""

    @property
    def id(self) -> str:
        """A room that finishes again, after a failover has lost its finish, gives the same one."""
        which = (str(self.seq), str(self.seat)) if self.type == "turn" else ()
        return "_".join((self.room, self.commitment, self.type, *which))

    def concerns(self) -> tuple[str, ...]:
        """The people whose room it is; for a `turn`, only the one whose turn it is."""
        if self.player is not None:
            return (self.player,)
        return _people((*(seat.player for seat in self.seats or () if seat), *self.players))

    def public(self) -> dict[str, Any]:
        """As a backend gets it."""
        own = {name: value for name in _PUBLIC_FIELDS if (value := getattr(self, name)) is not None}
        shown = {"id": self.id, "type": self.type, "room": self.room, "game": self.game, "at": self.at}
        shown |= {"meta": self.meta, **({"scores": None} if self.type == "finished" else {}), **own}
        return msgspec.json.decode(msgspec.json.encode(shown), type=dict[str, Any])


def of_commit(
    config: StoredConfig, before: State | None, after: State, present: Container[str]
) -> list[Event]:
    """`present` are the players who are in the room."""
    found: list[Event] = []
    if before is None or after.seating is not before.seating or before.format < FORMAT:
        found += _of_seating(config, before, after)
    for number in after.seats_to_act():
        seat = after.seating.seats[number]
        if seat is None or seat.player in present or number not in after.seating.people():
            continue
        if before is None or number not in before.seats_to_act():
            found.append(of_turn(config, after, number, seat.player, after.at))
    return found


def of_turn(config: StoredConfig, state: State, seat: int, player: str, now: float) -> Event:
    return _event("turn", config, state, at=max(now, state.at), seq=state.seq, player=player, seat=seat)


def turns_told(state: State, events: Iterable[Event]) -> dict[str, int]:
    """How many commands each player had sent when told. Until they send another, they are not reminded."""
    return {event.player: state.used.get(event.player, (0,))[0] for event in events if event.player}


def of_removal(type: Literal["expired", "deleted"], config: StoredConfig, state: State, now: float) -> Event:
    players = players_of(config, state)
    ending = {"status": state.seating.status, "loans": kits.as_they_stand(config, state, kits.held(state))}
    return _event(type, config, state, at=max(now, state.at), players=players, **ending)


def players_of(config: StoredConfig, state: State) -> tuple[str, ...]:
    seated = (seat.player for seat in state.seating.seats if seat)
    invited = filter(None, config.reserve or ()) if config.invites else ()
    return _people((*seated, *invited))


def _people(players: Iterable[str]) -> tuple[str, ...]:
    return tuple(player for player in dict.fromkeys(players) if not player.startswith(BOT_PREFIX))


def _of_seating(config: StoredConfig, before: State | None, after: State) -> Iterator[Event]:
    seating, was, players = after.seating, before and before.seating.status, players_of(config, after)
    seated = {seat.player for seat in seating.seats if seat}
    invited = tuple(player for player in players if player not in seated)
    if before is None:
        yield _event("created", config, after, players=players, invited=invited)
    if starts := was in (None, "waiting") and after.game != NOTHING:
        yield _event("started", config, after, players=players)
    if before is not None:
        earlier = players_of(config, before)
        left = tuple(player for player in earlier if player not in players)
        if left or (not starts and (players != earlier or before.format < FORMAT)):
            yield _event("seating", config, after, players=players, left=left, status=seating.status)
    if loans := kits.returned(config, before, after):
        yield _event("returned", config, after, loans=loans)
    if seating.status == "finished" and was != "finished":
        ending = {"seats": seating.seats, "result": seating.result, "scores": after.scores}
        ladder = config.ladder if rating.counts(after) else None
        yield _event("finished", config, after, players=invited, ladder=ladder, **ending)


def _event(type: Type, config: StoredConfig, state: State, **fields: Any) -> Event:
    commitment = dice.commitment(config.seed)[:_COMMITMENT_SHOWN]
    usual = {"at": state.at, "commitment": commitment, "meta": config.meta, "parent": config.parent}
    return Event(type=type, room=config.id, game=config.game, **usual | fields)
