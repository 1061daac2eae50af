"""Offers of a rematch."""

from astragal.refusal import illegal
from astragal.room.draft import Draft
from astragal.room.ids import successor_id


def ask(draft: Draft, player: str, name: str | None, lapses: bool) -> None:
    seating, own = draft.state.seating, draft.seats_of(player)
    if not draft.finished or draft.game is None:
        raise illegal("not_finished", "a rematch follows a game that was played to its end")
    if own[0] in seating.rematch or seating.next is not None:
        raise illegal("already_asked", "you have already asked for a rematch, or it has begun")
    if name and name != draft.seats[own[0]].name and not draft.config.definition.seats(draft.options).names:
        draft.rename(own[0], name)
    asked = tuple(sorted((*seating.rematch, *own)))
    draft.change_seating(rematch=asked, lapsing=(*seating.lapsing, player) if lapses else seating.lapsing)
    draft.tell({"type": "rematch_asked", "seat": own[0]})
    if all(seat.bot or number in asked for number, seat in enumerate(draft.seats)):
        successor = successor_id(draft.config.seed)
        draft.change_seating(next=successor, lapsing=())
        draft.tell({"type": "rematch", "room": successor})


def withdraw(draft: Draft, player: str) -> None:
    seating, own = draft.state.seating, draft.seats_of(player)
    if own[0] not in seating.rematch:
        raise illegal("not_asked", "you have not asked for a rematch")
    if seating.next is not None:
        raise illegal("already_started", "the rematch has begun")
    draft.change_seating(
        rematch=tuple(seat for seat in seating.rematch if seat not in own),
        lapsing=tuple(other for other in seating.lapsing if other != player),
    )
    draft.tell({"type": "rematch_withdrawn", "seat": own[0]})
