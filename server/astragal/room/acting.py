"""The command behind `act`: the way to the game's actions, and to those that every room has."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec.structs import replace

from astragal.game import Action, Game
from astragal.refusal import Refused, illegal
from astragal.room import keys, leading, no_shows, pausing, quitting, rematch, seats, shares
from astragal.room import vocabulary as say
from astragal.room.commands import Command
from astragal.room.draft import Draft
from astragal.room.legal import legal_actions

_ROOM_ACTIONS = frozenset(say.ROOM_ACTIONS)


class Act(Command):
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
        if type(action) is say.Start:
            leading.start(draft, player, action.fill)
        elif type(action) is say.Kick:
            leading.kick(draft, player, action.seat)
        elif seat is None:
            raise Refused("not_seated", "you have no seat in this room")
        elif type(action) in _ROOM_ACTIONS:
            self._of_every_room(draft, seat, action)
        else:
            _play(draft, seat, action)

    def recorded(self) -> Self:
        return replace(self, key=None, seen=None, name=None)

    def _of_every_room(self, draft: Draft, seat: int, action: Action) -> None:
        player = self.player
        match action:
            case say.Chat():
                _chat(draft, seat, action.text)
            case say.Resign():
                _resign(draft, seat)
            case say.Rematch():
                shares.require(draft, player, shares.SPARE)
                rematch.ask(draft, player, self.name, action.lapses)
            case say.WithdrawRematch():
                rematch.withdraw(draft, player)
            case say.Reclaim():
                game_in_play(draft)
                shares.require(draft, player)
                quitting.reclaim(draft, seat)
            case say.Abort():
                _require_informal(draft)
                no_shows.abort(draft, player)
            case say.GiveTime():
                _require_informal(draft)
                shares.require(draft, player, shares.HALF)
                pausing.give_time(draft, player, action.seat, action.seconds)
            case say.Pause():
                _require_informal(draft)
                shares.require(draft, player, shares.HALF)
                pausing.ask(draft, player, pause=True)
            case say.Resume():
                _require_informal(draft)
                pausing.ask(draft, player, pause=False)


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
    seating, is_person = draft.state.seating, seat is None
    seat = _acting_seat(draft, player) if seat is None else seat
    if seat is None or seating.status != "playing" or seating.paused:
        return []
    if is_person and seating.has_stand_in(seat):
        return []
    return legal_actions(draft, seat)


def game_in_play(draft: Draft) -> Game:
    if draft.finished or draft.game is None:
        raise Refused("not_playing", "the room has finished" if draft.finished else "play has not started")
    return draft.game


def _require_informal(draft: Draft) -> None:
    game_in_play(draft)
    if draft.config.arranged:
        raise illegal("arranged", "this match was arranged for its players, who cannot change its terms")


def _play(draft: Draft, seat: int, action: Action) -> None:
    game = game_in_play(draft)
    if draft.state.seating.paused:
        raise illegal("paused", "the game is paused")
    if draft.sender is not None:
        shares.require(draft, draft.sender)
        if draft.state.seating.has_stand_in(seat):
            raise illegal("stand_in", "a bot has your seat: `reclaim` it first")
    if draft.config.definition.call(game.is_stale, action):
        raise Refused("stale", "the game has moved on since the moment that this action was meant for")
    draft.actor = seat
    if not action.anytime:
        turn = draft.state.turn
        if turn is not None and seat not in turn:
            raise Refused("not_your_turn", "it is not your turn")
        draft.mover = seat
    draft.call_game(game.act, seat, action)


def _resign(draft: Draft, seat: int) -> None:
    game_in_play(draft)
    if seat in draft.state.seating.quit:  # The first time, even one who has used up their share may.
        shares.require(draft, draft.seats[seat].player)
    quitting.quit(draft, seat, "resigned")


def _chat(draft: Draft, seat: int, text: str) -> None:
    limits = draft.config.limits
    if not text.strip() or len(text) > limits.max_chat:
        raise Refused("bad_request", f"chat `text` must have 1 to {limits.max_chat} characters")
    shares.require(draft, draft.seats[seat].player, 1 if draft.finished else shares.HALF)
    draft.tell({"type": "chat", "seat": seat, "text": text})
