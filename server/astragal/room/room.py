"""A room at one point of its history. It is a value: `apply` returns the next one."""

import math
from collections.abc import Callable
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from astragal.game import Game
from astragal.refusal import Refused
from astragal.room import absence, kits, shares, timing
from astragal.room import clock as clocks
from astragal.room.commands import Command
from astragal.room.config import Config
from astragal.room.draft import Draft
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.seats import seat_of
from astragal.room.state import FORMAT, NOTHING, Loan, Seating, State, Status, encode
from astragal.room.unknown_fields import UnknownFields
from astragal.room.update import Update
from astragal.room.views import Views, render


class Room(msgspec.Struct, gc=False, eq=False):
    draft_type: ClassVar[type[Draft]] = Draft

    config: Config
    state: State
    views: Views
    deadline: float | None
    """When the first clock falls or the first timer fires."""
    wakes_at: float | None
    """When the room next needs a node, though nobody sends anything."""
    reloaded: bool = False
    """Whether it comes from Redis, where it may be stored under another lifetime than this node's."""
    has_unknown_fields: bool = False
    """Whether the stored game holds fields that this node's code does not declare."""
    spare_game: Game | None = None
    """The copy that proved that the stored game loads. The first command to need a copy takes it."""

    @classmethod
    def empty(cls, config: Config) -> "Room":
        """Before its first update."""
        return cls.load(config, State(FORMAT, 0, config.opened_at, Seating("waiting", ())))

    @classmethod
    def load(cls, config: Config, state: State, before: "Room | None" = None) -> "Room":
        """A stored room. `before` is an earlier one of its history, whose views may still serve."""
        definition = config.definition
        if state.game != NOTHING and state.game_format != definition.game.format:
            state.game = definition.upgrade(state.game, state.game_format)
            state.game_format = definition.game.format
        game = None if state.game == NOTHING else definition.load(state.game)
        unknown = (
            game is not None and encode(game) != bytes(state.game) and bool(UnknownFields(game, state.game))
        )
        draft = cls.draft_type(config, state, game)
        views = render(draft) if before is None else render(draft, before.state, before.views)
        reloaded = before is None or before.reloaded or state.seating.status != before.status
        return cls(config, state, views, *timing.alarms(state), reloaded, unknown)

    @property
    def status(self) -> Status:
        return self.state.seating.status

    def seat_of(self, player: str) -> int | None:
        return seat_of(self.state.seating, player)

    def players(self) -> set[str]:
        return {seat.player for seat in self.state.seating.seats if seat is not None}

    def read(self) -> Draft:
        """A table for asking the game something. Whatever happens to it is thrown away."""
        game = None if self.state.game == NOTHING else self.config.definition.load(self.state.game)
        return self.draft_type(self.config, replace(self.state), game)

    def apply(self, command: Callable[[Draft], None], now: float) -> tuple["Room", Update]:
        """The next room and its update. Raises Refused or Duplicate; this room stays as it is either way."""
        config, before = self.config, self.state
        game, self.spare_game = self.spare_game, None
        if game is None and before.game != NOTHING:
            game = config.definition.load(before.game)
        unknown = UnknownFields(game, before.game) if self.has_unknown_fields else None
        state = replace(before, format=FORMAT, seq=before.seq + 1, at=max(now, before.at))
        draft = self.draft_type(config, state, game)

        recorded = b""
        if isinstance(command, Command):
            if command.loans:
                draft.change_seating(loans={**state.seating.loans, **command.loans})
                command = replace(command, loans={who: Loan(loan.kit) for who, loan in command.loans.items()})
            recorded = encode(command.recorded())
        command(draft)
        spare_game = _complete(draft, before, unknown, len(recorded))

        views = render(draft, before, self.views)
        deadline, wakes_at = timing.alarms(state)
        room = type(self)(
            config, state, views, deadline, wakes_at, False, self.has_unknown_fields, spare_game
        )
        return room, draft.update(recorded, views.checksum())

    def is_due(self, now: float) -> bool:
        return self.wakes_at is not None and self.wakes_at <= now

    def timer_at(self, now: float) -> float | None:
        """When to look at it next. One that cares who is present is looked at even if its nodes have died."""
        cares = self.state.seating.lapsing or "on_presence" in self.config.definition.hooks
        if cares and any(absence.watched(self.config, self.state).values()):
            return min(self.wakes_at or math.inf, now + absence.AWAY_AFTER)
        return self.wakes_at

    def needs_tick(self, now: float, outage_end: float) -> bool:
        if self.deadline is None:
            return False
        clock = self.state.clock
        return self.deadline <= now or bool(clock and clocks.short_after_outage(clock, outage_end))

    def tick(self, now: float, outage_end: float) -> tuple["Room", Update]:
        """Apply the first thing that is due. A clock that has run out counts, whatever the game raises."""
        if (seat := self.state.forfeit) is not None:
            try:
                return self.apply(shares.Forfeit(seat), now)
            except Refused:
                return self.apply(shares.Forfeit(seat, regardless=True), now)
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
        return self.apply(timing.TimeOutRegardless(), now)


def _complete(draft: Draft, before: State, unknown: UnknownFields | None, command_size: int) -> Game | None:
    """Bring all that a command has done into the draft's state. Returns a copy of the game as stored."""
    state, game, copy, was_finished = draft.state, draft.game, None, before.seating.status == "finished"
    if game is not None and not was_finished:
        state.game, copy = draft.config.definition.store(game)
        if unknown is not None:
            state.game = unknown.added_to(game)
        try:
            draft.store_scores_and_gear()
        except GAME_ERRORS as error:
            raise GameFault(draft.config.game, "its scores or gear cannot be stored") from error
    shares.charge(draft, growth=max(len(state.game) - len(before.game), 0) + command_size)
    if state.seating is not before.seating and state.seating.loans:
        draft.change_seating(loans=kits.still_wanted(state.seating))
    if draft.finished and not was_finished:
        _conclude(draft)
    elif game is not None and not was_finished:
        timing.follow_turn(draft)
    return copy


def _conclude(draft: Draft) -> None:
    timing.stop_everything(draft)
    definition, result = draft.config.definition, draft.state.seating.result
    assert result is not None
    reveal = not draft.state.had_secrets if definition.reveal_seed is None else definition.reveal_seed
    seed = draft.config.seed.hex() if reveal else None
    draft.state.finished_at, draft.state.revealed = draft.now, bool(reveal)
    draft.tell({"type": "finished", **msgspec.to_builtins(result), "seed": seed})
