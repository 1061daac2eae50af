"""A match of Ur. Players only choose moves: throwing, and passing a useless throw, are done for them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any, ClassVar, Self

import msgspec
from msgspec.structs import replace

from astragal.game import Action, Game, Illegal, Seats, Table
from astragal.games.ur.actions import AnswerTakeback, Buy, Errand, Hold, Move, Refill, Run, Takeback
from astragal.games.ur.catalogue import check_catalogue, default_catalogue, read_catalogue
from astragal.games.ur.options import UrOptions, variant_of
from astragal.games.ur.outfit import equip, outfits
from astragal.games.ur.variant import Variant
from astragal.rules.gear import Catalogue
from astragal.rules.score import Outcome, Rules
from astragal.rules.ur import PLY_CAP, Board, IllegalMove

# Holding and running are free. With no limit, a loser could void the match by using up the room's updates.
MOST_FREE_ERRANDS = 64


class Moment(msgspec.Struct, array_like=True, frozen=True, omit_defaults=True, gc=False):
    """The game just before a move, for a takeback."""

    mine: int
    theirs: int
    ply: int
    throw: int
    clocks: tuple[float, ...] = ()
    """As they stood when the move was due."""
    refused: bool = False


class Ur(Game, omit_defaults=True, gc=False):
    """The Royal Game of Ur for two, first to `first_to` games."""

    name = "ur"
    actions = (Move, Takeback, AnswerTakeback, Buy, Hold, Run, Refill)
    Options = UrOptions
    perfect_information = True
    bot_levels = ("easy", "medium", "hard", "master")
    _catalogue: ClassVar[Catalogue | None] = None
    _may_ask_again: ClassVar[bool] = False

    turn: int = 0
    mine: int = 0
    """The pieces of the seat to move, as a force (see `astragal.rules.ur._core`)."""
    theirs: int = 0
    ply: int = 0
    throw: int = 0
    """Bit i is die i."""
    roll: int = 0
    """The throw's worth. It is kept, as a charm bought after the throw must not change it."""
    number: int = 1
    first: int = 0
    """The seat that began this game."""
    undo: tuple[Moment | None, Moment | None] = (None, None)
    """By seat, the moment before its last move."""
    clocks: tuple[float, ...] = ()
    """As they stood when this move was due."""
    asking: int | None = None
    free_errands: int = 0
    """How many the seat to move has made since its throw."""

    @classmethod
    def with_catalogue(cls, catalogue: Catalogue) -> type[Self]:
        """Ur whose new rooms have this gear. Raises ValueError if the game could not enforce it."""
        return type(cls.__name__, (cls,), {"_catalogue": check_catalogue(catalogue)})

    @classmethod
    def from_gear_file(cls, path: str | PathLike[str]) -> type[Self]:
        """Ur with the gear of a TOML file. A mistake raises ValueError with the file, key and cause."""
        return cls.with_catalogue(read_catalogue(path))

    @classmethod
    def seats(cls, options: UrOptions) -> Seats:
        return Seats(2, bots={1: options.bot} if options.bot else {})

    @classmethod
    def ladder(cls, options: UrOptions) -> str | None:
        if options.first or options.position or options.gear:
            return None
        return {"finkel": "ur", "masters": "ur-masters"}.get(str(options.rules))

    @classmethod
    def scoring(cls, options: UrOptions) -> Rules:
        return Rules(victory={"op": ">=", "value": options.first_to})

    @classmethod
    def catalogue(cls, options: UrOptions) -> Catalogue | None:
        return (cls._catalogue or default_catalogue()) if options.gear else None

    @classmethod
    def kept_catalogue(cls) -> Catalogue:
        return cls._catalogue or default_catalogue()

    @classmethod
    def check_kept_gear(cls, options: UrOptions) -> None:
        if not options.gear:
            raise ValueError("it needs `gear: true`")
        mints = {
            "a starting purse": options.gear is not True,
            "a `position`": options.position is not None,
            "custom `rules`": not isinstance(options.rules, str),
        }
        if any(mints.values()):
            raise ValueError(
                f"it does not go with {max(mints, key=mints.__getitem__)}, which would mint money"
            )

    @classmethod
    def bot(cls, state: Mapping[str, Any], seat: int, level: str) -> Action:
        from astragal.games.ur.bots import choose  # Only the processes that think need their tables.

        return choose(state, seat, level)

    @classmethod
    def setup(cls, table: Table) -> Self:
        options, game = table.options, cls()
        ur = variant_of(options.rules)
        if options.gear:
            equip(table, ur.rules)
        if options.first is None:
            draw = table.draws
            game._start_game(table, ur, table.draw(2), draw=draw)
        else:
            game._start_game(table, ur, int(options.first == "dark"))
        game._throw_until_a_move(table, ur)
        return game

    def is_stale(self, action: Action) -> bool:
        return type(action) is Move and action.ply is not None and action.ply != self.ply

    def act(self, table: Table, seat: int, action: Move | Takeback | AnswerTakeback | Errand) -> None:
        if isinstance(action, Move):
            self._move(table, action.origin.lower())
        elif isinstance(action, Takeback):
            self._ask_takeback(table, seat)
        elif isinstance(action, AnswerTakeback):
            self._answer_takeback(table, seat, action.accept)
        else:
            self._run_errand(table, action)

    def legal_actions(self, table: Table, seat: int) -> Iterator[Action]:
        ur, gear = variant_of(table.options.rules), table.options.gear
        if seat == self.turn:
            shielded = gear and outfits(table)[1 - seat].shielded
            for step in ur.moves(self.mine, self.theirs, self.roll, shielded):
                yield Move(ur.route.names[seat][step], self.ply)
            if gear:
                yield from outfits(table)[seat].errands(free=self.free_errands < MOST_FREE_ERRANDS)
        if self.asking == 1 - seat:
            yield from (AnswerTakeback(accept=True), AnswerTakeback(accept=False))
        elif (
            self.asking is None
            and not table.rated
            and (moment := self.undo[seat])
            and self._may_ask_for(moment)
        ):
            yield Takeback()

    def on_score(self, table: Table, seat: int, outcome: Outcome) -> None:
        if outcome == "victory":
            table.finish([seat], "home")

    def view(self, table: Table) -> dict[str, Any]:
        ur, seat, theirs, roll = variant_of(table.options.rules), self.turn, self.theirs, self.roll
        moves: list[msgspec.Raw] = []
        view: dict[str, Any] = {
            "number": self.number,
            "position": self._position(ur),
            "ply": self.ply,
            "turn": seat,
            "dice": ur.throws[self.throw][0],
            "roll": roll,
            "moves": moves,
            "takeback": self.asking,
        }
        shielded = False
        if table.options.gear:
            both = outfits(table)
            view["shielded"] = [outfit.shielded for outfit in both]
            view["purse"] = [outfit.purse for outfit in both]
            shielded = view["shielded"][1 - seat]
        if table.finished:
            view.update(turn=None, dice=(), roll=None, takeback=None)
        else:
            offers = ur.offers[seat][roll]
            for step in ur.moves(self.mine, theirs, roll, shielded):
                target, quiet, capture = offers[step]
                moves.append((capture if theirs & target else quiet).entry)
        return view

    # Play

    def _move(self, table: Table, origin: str) -> None:
        ur, seat, gear = variant_of(table.options.rules), self.turn, table.options.gear
        shielded = gear and outfits(table)[1 - seat].shielded
        try:
            step = ur.find(seat, self.mine, self.theirs, origin, self.roll, shielded)
        except IllegalMove as refusal:
            raise Illegal(str(refusal), refusal.reason) from None
        target, quiet, capture = ur.offers[seat][self.roll][step]
        move = capture if self.theirs & target else quiet
        table.emit(move.event)
        if gear:
            self.free_errands = 0
            outfits(table)[seat].earn(table, seat, move.event)
        else:
            if self.asking is not None:
                self._refuse_takeback(self.asking)
            self._keep(seat, Moment(self.mine, self.theirs, self.ply, self.throw, self.clocks))
        self.mine, self.theirs = ur.play(self.mine, self.theirs, step, self.roll)
        self._end_ply(table, ur, move.again)
        self._throw_until_a_move(table, ur)

    def _throw_until_a_move(self, table: Table, ur: Variant) -> None:
        """No position is dead, even with both sides shielded, so a run of passes is always short."""
        while not table.finished:
            seat, draw, throw = self.turn, table.draws, table.draw(ur.outcomes)
            dice, roll = ur.throws[throw]
            shielded = False
            if table.options.gear:
                both = outfits(table)
                roll, shielded = roll or both[seat].blank_roll, both[1 - seat].shielded
            table.emit({"type": "rolled", "seat": seat, "draw": draw, "dice": dice, "roll": roll})
            if ur.movable(self.mine, self.theirs, roll, shielded):
                self.throw, self.roll = throw, roll
                table.turn = (seat,)
                self.clocks = tuple(table.clocks)
                return
            table.emit({"type": "passed", "seat": seat})
            self._end_ply(table, ur, again=False)

    def _end_ply(self, table: Table, ur: Variant, again: bool) -> None:
        winner = self.turn if self.mine == ur.won else None
        self.ply += 1
        if not again:
            self.turn, self.mine, self.theirs = 1 - self.turn, self.theirs, self.mine
        if table.options.gear:
            for kit in table.gear:
                kit.burn(1)
        if winner is not None or self.ply >= PLY_CAP:
            self._end_game(table, ur, winner)

    def _end_game(self, table: Table, ur: Variant, winner: int | None) -> None:
        how = "ply_cap" if winner is None else "home"
        table.emit({"type": "game_over", "number": self.number, "winner": winner, "how": how})
        if winner is not None:
            table.scores[winner].add(1)
        elif table.options.first_to == 1:
            table.finish([], how)
        if not table.finished:
            self.number += 1
            self._start_game(table, ur, 1 - self.first)

    def _start_game(self, table: Table, ur: Variant, first: int, **drawn: int) -> None:
        start = table.options.position
        forces = (ur.start, ur.start) if start is None else ur.forces(Board.parse(start))
        self.turn = self.first = first
        self.mine, self.theirs, self.ply = forces[first], forces[1 - first], 0
        self.undo = (None, None)
        opening = {"number": self.number, "first": first, "position": self._position(ur)}
        table.emit({"type": "game_started", **opening, **drawn})

    def _position(self, ur: Variant) -> str:
        if self.turn:
            return ur.route.position(self.theirs, self.mine, 1)
        return ur.route.position(self.mine, self.theirs, 0)

    # Takebacks

    def _ask_takeback(self, table: Table, seat: int) -> None:
        if table.options.gear or table.rated:
            raise Illegal("a match that is rated or has gear has no takebacks", "no_takebacks")
        if self.asking is not None:
            raise Illegal("a takeback is already waiting for its answer", "already_asked")
        if (moment := self.undo[seat]) is None:
            raise Illegal("you have no move to take back", "nothing_to_undo")
        if not self._may_ask_for(moment):
            raise Illegal("you have already asked to take that move back", "already_asked")
        self.asking = seat
        table.emit({"type": "takeback_asked", "seat": seat})
        if table.seats[1 - seat].bot:
            self._answer_takeback(table, 1 - seat, accept=True)

    def _may_ask_for(self, moment: Moment) -> bool:
        return self._may_ask_again or not moment.refused

    def _answer_takeback(self, table: Table, seat: int, accept: bool) -> None:
        asker, moment = 1 - seat, self.undo[1 - seat]
        if self.asking != asker or moment is None:
            raise Illegal("your opponent has not asked for a takeback", "not_asked")
        if not accept:
            self._refuse_takeback(asker)
            table.emit({"type": "takeback_declined", "seat": seat})
            return
        ur = variant_of(table.options.rules)
        self.turn, self.asking = asker, None
        self.mine, self.theirs, self.ply, self.throw = moment.mine, moment.theirs, moment.ply, moment.throw
        self.roll = ur.rules.roll(self.throw)
        # The opponent's last move can still be taken back only if it came before this one.
        light, dark = (kept if kept and kept.ply < self.ply else None for kept in self.undo)
        self.undo = (light, dark)
        table.turn = (asker,)
        table.clocks = self.clocks = moment.clocks or tuple(table.clocks)  # An older release kept none.
        table.emit({"type": "took_back", "seat": asker, "position": self._position(ur), "ply": self.ply})

    def _refuse_takeback(self, asker: int) -> None:
        moment, self.asking = self.undo[asker], None
        self._keep(asker, moment and replace(moment, refused=True))

    def _keep(self, seat: int, moment: Moment | None) -> None:
        self.undo = (self.undo[0], moment) if seat else (moment, self.undo[1])

    # Gear

    def _run_errand(self, table: Table, errand: Errand) -> None:
        """The throw and the moves on offer stay as they are: only the opponent's gear bears on those."""
        if not table.options.gear:
            raise Illegal("this match is played without gear", "no_gear")
        if isinstance(errand, Hold | Run):
            if self.free_errands >= MOST_FREE_ERRANDS:
                raise Illegal(f"hold and run are limited to {MOST_FREE_ERRANDS} a throw", "too_many")
            self.free_errands += 1
        outfits(table)[self.turn].run_errand(table, self.turn, errand)
