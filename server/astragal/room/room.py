"""A room at one point of its history. It is a value: `apply` returns the next one."""

from collections.abc import Callable
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from astragal.game import Game
from astragal.refusal import Refused
from astragal.room import clock as clocks
from astragal.room import state as stored
from astragal.room import timing
from astragal.room.draft import Draft
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.seating import seat_of
from astragal.room.state import NOTHING, State
from astragal.room.terms import Terms
from astragal.room.update import Update
from astragal.room.views import Views, render

Command = Callable[[Draft], None]


class Room(msgspec.Struct, gc=False, eq=False):
    draft_type: ClassVar[type[Draft]] = Draft

    terms: Terms
    state: State
    views: Views
    deadline: float | None = None
    """When the first clock falls or the first of the game's timers fires."""
    wakes_at: float | None = None
    """When the room next needs a node, though nobody sends anything."""

    @classmethod
    def load(cls, terms: Terms, state: State, before: "Room | None" = None) -> "Room":
        book = terms.book
        if state.game != NOTHING and state.game_format != book.game.format:
            state.game = msgspec.Raw(book.upgrade(bytes(state.game), state.game_format))
            state.game_format = book.game.format
        draft = cls.draft_type(terms, state, _decode_game(terms, state))
        draft.sealed = True
        views = render(draft) if before is None else render(draft, before.state, before.views)
        return cls(terms, state, views, *timing.alarms(state))

    def seat_of(self, player: str) -> int | None:
        return seat_of(self.state.lineup, player)

    def players(self) -> set[str]:
        return {seat.player for seat in self.state.lineup.seats if seat is not None}

    def needs_tick(self, now: float, outage_end: float) -> bool:
        if self.deadline is None:
            return False
        clock = self.state.clock
        return self.deadline <= now or bool(clock and clocks.short_after_outage(clock, outage_end))

    def tick(self, now: float, outage_end: float) -> tuple["Room", Update]:
        try:
            return self.apply(timing.Tick(outage_end), now)
        except Refused:
            if not timing.has_fallen(self.state, now):
                raise
        try:
            return self.apply(timing.Tick(outage_end, past_timers=True), now)
        except Refused as refusal:
            if refusal.code != "illegal_action":
                raise
        return self.apply(timing.forfeit, now)

    def apply(self, command: Command, now: float) -> tuple["Room", Update]:
        """Raises Refused or Duplicate, and this room stays as it is whatever happens.

        A node takes these steps itself, with pauses between them.
        """
        draft = self.draft(now)
        command(draft)
        self.gather(draft)
        return self.seal(draft)

    def draft(self, now: float) -> Draft:
        """A working copy for the next command."""
        terms, state = self.terms, replace(self.state)
        state.seq += 1
        if state.format != stored.FORMAT:
            state.format = stored.FORMAT
        if now > state.at:
            state.at = now
        return self.draft_type(terms, state, _decode_game(terms, state))

    def gather(self, draft: Draft) -> None:
        """Bring all that a command has done into the draft's state."""
        terms, before, state = self.terms, self.state, draft.state
        if state.seq >= terms.book.house.max_updates:
            draft.finish((), "limit")
        if before.lineup.status != "finished":
            if draft.game is not None:
                state.game = msgspec.Raw(terms.book.store(draft.game))
                try:
                    draft.put_away()
                except GAME_ERRORS as error:
                    raise GameFault(terms.book.name, "its scores or gear cannot be stored") from error
            if draft.finished:
                _conclude(draft)
            elif draft.game is not None:
                timing.follow_turn(draft)

    def seal(self, draft: Draft) -> tuple["Room", Update]:
        """Everything that is to be stored and sent."""
        state, draft.sealed = draft.state, True
        room = type(self)(self.terms, state, render(draft, self.state, self.views))
        if state.clock or state.timers or state.bot_due:
            room.deadline, room.wakes_at = timing.alarms(state)
        hidden = stored.encode(draft.hidden) if draft.hidden else b""
        return room, Update(state.seq, state.at, b"[%b]" % b",".join(draft.events), hidden)


def _decode_game(terms: Terms, state: State) -> Game | None:
    if state.game == NOTHING:
        return None
    try:
        return terms.book.decode_game(state.game)
    except GAME_ERRORS as error:
        why = "its stored state does not fit its fields; raise `format` and define upgrade()"
        raise GameFault(terms.book.name, why) from error


def _conclude(draft: Draft) -> None:
    timing.stop_everything(draft)
    book, result = draft.terms.book, draft.state.lineup.result
    assert result is not None
    reveal = book.game.reveal_seed
    if reveal is None:
        reveal = not (book.has_secrets or draft.state.had_secrets)
    seed = draft.terms.charter.seed.hex() if reveal else None
    draft.tell({"type": "finished", "winners": result.winners, "how": result.how, "seed": seed})
