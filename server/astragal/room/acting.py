"""The command behind `act`: the room's own actions, and the way to the game's."""

from collections.abc import Mapping
from typing import Any

import msgspec

from astragal.game import Action, Game
from astragal.refusal import Refused
from astragal.room import keys, seats, shares
from astragal.room.draft import Draft
from astragal.room.ids import successor_id
from astragal.room.legal import legal_actions
from astragal.room.vocabulary import ROOM_ACTIONS, Chat, Rematch, Start


class Act(msgspec.Struct, gc=False):
    player: str
    action: Mapping[str, Any]
    key: str | None = None
    seen: int | None = None
    entropy: str | None = None
    seat: int | None = None
    """For a bot, which shares its id with others of its level."""
    name: str | None = None
    """The player's name by now."""

    def __call__(self, draft: Draft) -> None:
        state, player = draft.state, self.player
        keys.accept(state, player, self.key, self.seen)
        action = draft.config.definition.parse_action(self.action)
        seat = _acting_seat(draft, player) if self.seat is None else self.seat
        if self.seat is None:
            draft.sender = player
        if self.entropy is not None:
            seats.stir(draft, seat, self.entropy)
        if seat is not None and type(action) not in ROOM_ACTIONS:
            _play(draft, seat, action)
        elif type(action) is Start:
            _start(draft, player)
        elif seat is None:
            raise Refused("not_seated", "you have no seat in this room")
        elif type(action) is Chat:
            _chat(draft, seat, action.text)
        elif type(action) is Rematch:
            _ask_rematch(draft, player, self.name)
        else:
            draft.call_game(_game_in_play(draft).on_quit, seat, "resigned")


def _acting_seat(draft: Draft, player: str) -> int | None:
    """A host who holds every seat acts for the one whose turn it is."""
    for seat in draft.state.turn or ():
        if draft.seats[seat].player == player:
            return seat
    return seats.seat_of(draft.state.seating, player)


def choices(draft: Draft, player: str, seat: int | None = None) -> list[Action] | None:
    """The game's actions that the player may send now, or None if it does not say. A bot gives its `seat`."""
    if "legal_actions" not in draft.config.definition.hooks:
        return None
    seat = _acting_seat(draft, player) if seat is None else seat
    if seat is None or draft.state.seating.status != "playing":
        return []
    return legal_actions(draft, seat)


def _game_in_play(draft: Draft) -> Game:
    if draft.finished or draft.game is None:
        raise Refused("not_playing", "the room has finished" if draft.finished else "play has not started")
    return draft.game


def _play(draft: Draft, seat: int, action: Action) -> None:
    game = _game_in_play(draft)
    if draft.sender is not None:
        shares.require(draft, draft.sender)
    if draft.config.definition.call(game.is_stale, action):
        raise Refused("stale", "the game has moved on since the moment that this action was meant for")
    draft.actor = seat
    if not action.anytime:
        turn = draft.state.turn
        if turn is not None and seat not in turn:
            raise Refused("not_your_turn", "it is not your turn")
        draft.mover = seat
    draft.call_game(game.act, seat, action)


def _start(draft: Draft, player: str) -> None:
    seating, fewest = draft.state.seating, draft.config.fewest
    if player != draft.host:
        if seats.seat_of(seating, player) is None:
            raise Refused("not_seated", "you have no seat in this room, and only its host may start it")
        raise Refused("illegal_action", "only the host may start the game", "not_host")
    if seating.status != "waiting":
        raise Refused("illegal_action", "the game has already started", "already_started")
    taken = sum(seat is not None for seat in seating.seats)
    if taken < fewest:
        raise Refused("illegal_action", f"the game needs {fewest} players and has {taken}", "too_few")
    seats.start(draft)


def _chat(draft: Draft, seat: int, text: str) -> None:
    limits = draft.config.limits
    if not text.strip() or len(text) > limits.max_chat:
        raise Refused("bad_request", f"chat `text` must have 1 to {limits.max_chat} characters")
    shares.require(draft, draft.seats[seat].player, 1 if draft.finished else shares.HALF)
    draft.tell({"type": "chat", "seat": seat, "text": text})


def _ask_rematch(draft: Draft, player: str, name: str | None) -> None:
    seating = draft.state.seating
    if not draft.finished or draft.game is None:
        raise Refused("illegal_action", "a rematch follows a game that was played to its end", "not_finished")
    own = [number for number, seat in enumerate(draft.seats) if seat.player == player]
    if own[0] in seating.rematch:
        raise Refused("illegal_action", "you have already asked for a rematch", "already_asked")
    if name and name != draft.seats[own[0]].name and not draft.config.definition.seats(draft.options).names:
        draft.rename(own[0], name)
    asked = tuple(sorted((*seating.rematch, *own)))
    draft.change_seating(rematch=asked)
    draft.tell({"type": "rematch_asked", "seat": own[0]})
    if all(seat.bot or number in asked for number, seat in enumerate(draft.seats)):
        successor = successor_id(draft.config.seed)
        draft.change_seating(next=successor)
        draft.tell({"type": "rematch", "room": successor})
