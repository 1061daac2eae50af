"""What the leader of a waiting room may do, and filling its seats with bots."""

from astragal.refusal import Refused, illegal
from astragal.room import seats
from astragal.room.draft import Draft

_KICKED_KEPT = 256


def start(draft: Draft, player: str, fill: str | None) -> None:
    _require_leader(draft, player, "start the game")
    if fill is not None:
        if draft.rated:
            raise illegal("rated", "a rated room needs a person in each seat")
        draft.config.definition.require_level(fill, draft.options)
        _seat_bots(draft, fill, reserved_too=True)
    taken, fewest = sum(seat is not None for seat in draft.state.seating.seats), draft.config.fewest
    if taken < fewest:
        raise illegal("too_few", f"the game needs {fewest} players and has {taken}")
    seats.start(draft)


def kick(draft: Draft, player: str, number: int) -> None:
    _require_leader(draft, player, "kick a player")
    if draft.config.quickplay:
        raise illegal("quickplay", "nobody can be kicked in quickplay")
    turn_out(draft, number, by=player)


def turn_out(draft: Draft, number: int, by: str | None = None) -> None:
    seat = dict(enumerate(draft.state.seating.seats)).get(number)
    if seat is None or seat.bot or seat.player == by:
        raise illegal("no_seat", f"no other person sits in seat {number}")
    mark_kicked(draft, number)
    seats.put(draft, number, None)


def mark_kicked(draft: Draft, number: int) -> None:
    draft.change_seating(kicked=(*draft.state.seating.kicked, draft.seats[number].player)[-_KICKED_KEPT:])
    draft.tell({"type": "kicked", "seat": number})


def fill(draft: Draft) -> None:
    """The option `fill` has come due."""
    assert draft.config.room_options.fill is not None
    _seat_bots(draft, draft.config.room_options.fill.level, reserved_too=False)
    if all(draft.state.seating.seats):
        seats.start(draft)


def _seat_bots(draft: Draft, level: str, reserved_too: bool) -> None:
    reserve = draft.config.reserve
    for number, seat in enumerate(draft.state.seating.seats):
        if seat is None and (reserved_too or reserve is None or reserve[number] is None):
            seats.put(draft, number, seats.bot_seat(level))


def _require_leader(draft: Draft, player: str, deed: str) -> None:
    if draft.config.parent is not None:
        raise illegal("arranged", f"another room has arranged this match, so nobody may {deed}")
    if player != draft.leader:
        if seats.seat_of(draft.state.seating, player) is None:
            raise Refused("not_seated", f"you have no seat in this room, and only its leader may {deed}")
        raise illegal("not_host", f"only the room's leader may {deed}")
    if draft.state.seating.status != "waiting":
        raise illegal("already_started", "the game has already started")
