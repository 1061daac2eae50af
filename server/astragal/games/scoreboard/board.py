"""The scoreboard as a game."""

from collections.abc import Sequence
from typing import Any

import msgspec

from astragal.game import Game, Illegal, Seats, Table
from astragal.games.scoreboard.actions import Add, Finish, Rename, Scoring, Set, Step, Subtract, Undo, Visit
from astragal.games.scoreboard.options import ScoreboardOptions
from astragal.games.scoreboard.values import plain, require_exact_sum, total
from astragal.rules.score import Outcome, Player, Rules

UNDO_DEPTH = 20
VISITS_KEPT = 100
SECONDS_TO_UNDO = 30
_CLOSING = "closing"


class Change(msgspec.Struct, omit_defaults=True):
    """What one action of the seat `by` did to the score of `seat`."""

    seat: int
    before: int | float
    after: int | float
    by: int
    visit: bool = False


class Visited(msgspec.Struct):
    seat: int
    points: int | float
    bust: bool


class Decision(msgspec.Struct):
    """The result that stands unless the last change is undone by `deadline`."""

    winners: list[int]
    how: str
    deadline: float


class Scoreboard(Game):
    name = "scoreboard"
    actions = (Add, Subtract, Set, Step, Rename, Undo, Finish, Visit)
    Options = ScoreboardOptions

    changes: list[Change] = msgspec.field(default_factory=list)
    resigned: list[int] = msgspec.field(default_factory=list)
    decision: Decision | None = None
    visits: list[Visited] = msgspec.field(default_factory=list)
    next_up: int = 0
    """The next visit is this seat's, or else that of the first after it that is still in."""

    @classmethod
    def seats(cls, options: Any) -> int | Seats:
        players = options.players
        return players if isinstance(players, int) else Seats(len(players), names=players)

    @classmethod
    def scoring(cls, options: ScoreboardOptions) -> Rules:
        return options.rules()

    def act(self, table: Table, seat: int, action: Scoring | Visit | Rename | Undo | Finish) -> None:
        if isinstance(action, Finish):
            self._require_keeper(table, seat, "finish the game")
            self._finish(table, action.best)
        elif isinstance(action, Undo):
            self._undo(table, seat, action.seat)
        elif isinstance(action, Visit):
            self._require_undecided()
            goes_round = action.seat is None and isinstance(table.options.players, list)
            target = self._target(table, seat, self._turn(table) if goes_round else action.seat)
            self._visit(table, seat, target, total(action.values))
        else:
            self._require_undecided()
            target = self._target(table, seat, action.seat)
            if isinstance(action, Rename):
                name = table.scores[target].name(table.options.name_for(action.name))
                table.rename(target, name)
                table.emit({"type": "renamed", "seat": target, "name": name})
            else:
                self._change(table, seat, target, action)

    def view(self, table: Table) -> dict[str, Any]:
        return {
            "changes": self.changes,
            "can_undo": [] if table.finished else sorted(change.seat for change in self._undoable()),
            "decision": None if table.finished else self.decision,
            "resigned": self.resigned,
            "turn": self._turn(table),
            "visits": self.visits,
        }

    def on_score(self, table: Table, seat: int, outcome: Outcome) -> None:
        if outcome in ("changed", "refused"):
            event = "scored" if outcome == "changed" else "score_refused"
            table.emit({"type": event, "seat": seat, "score": table.scores[seat].score()})
        elif table.options.ends and self.decision is None:
            winners = [seat] if outcome == "victory" else self._undefeated(table)
            if len(winners) <= 1:
                self.decision = Decision(winners, outcome, round(table.now + SECONDS_TO_UNDO, 3))

    def on_timer(self, table: Table, name: str) -> None:
        self._finish(table)

    def on_quit(self, table: Table, seat: int, how: str) -> None:
        self._require_undecided()
        if isinstance(table.options.players, list):
            raise Illegal("you keep every score, so there is no one to resign: send `finish`", "scorekeeper")
        self.resigned.append(self._target(table, seat, None))
        table.emit({"type": "resigned", "seat": seat})
        left = self._undefeated(table) if table.options.ends else self._present(table)
        if len(left) <= 1:
            table.finish(left, how)

    def _change(self, table: Table, by: int, seat: int, action: Scoring) -> None:
        player = table.scores[seat]
        before = player.score()
        # One value at a time, so that those after a deciding one are not played.
        for value in _values(action, player.rules):
            if isinstance(action, Set):
                player.score(value)
            elif value and not _move(player, value):
                break
            if self.decision is not None:
                _announce(table, self.decision)
                break
        if player.score() != before or self.decision is not None:
            self.changes = [*self.changes, Change(seat, before, player.score(), by)][-UNDO_DEPTH:]

    def _visit(self, table: Table, by: int, seat: int, points: float) -> None:
        player = table.scores[seat]
        before = player.score()
        term = points if player.rules.step_method() == "inc" else -points
        visit = Visited(seat, points, bust=bool(points) and not _move(player, term))
        self.visits, self.next_up = [*self.visits, visit][-VISITS_KEPT:], seat + 1
        self.changes = [*self.changes, Change(seat, before, player.score(), by, visit=True)][-UNDO_DEPTH:]
        table.emit({"type": "visited", **msgspec.structs.asdict(visit)})
        if self.decision is not None:
            _announce(table, self.decision)

    def _turn(self, table: Table) -> int | None:
        if table.finished or self.decision is not None:
            return None
        seats = self._undefeated(table) or self._present(table)
        return min(seats, key=lambda seat: (seat - self.next_up) % len(table.seats), default=None)

    def _undo(self, table: Table, seat: int, named: int | None) -> None:
        undoable = self._undoable()
        if named is not None:
            target = self._target(table, seat, named)
            undoable = [change for change in undoable if change.seat == target]
        elif self.decision is None or not self._keeps_score(table, seat):
            undoable = [change for change in undoable if seat in (change.seat, change.by)]
        if not undoable:
            self._require_undecided()
            whose = "of yours" if named is None else f"of seat {named}"
            raise Illegal(f"there is no change {whose} among the last {UNDO_DEPTH}", "nothing_to_undo")
        change = undoable[0]
        self.changes = [other for other in self.changes if other is not change]
        if change.visit:
            undone = next((visit for visit in reversed(self.visits) if visit.seat == change.seat), None)
            self.visits, self.next_up = [visit for visit in self.visits if visit is not undone], change.seat
        self.decision = None
        table.timer(_CLOSING, None)
        table.scores[change.seat].restore(change.before)
        table.emit({"type": "undone", "seat": change.seat, "score": change.before})

    def _undoable(self) -> list[Change]:
        """Each seat's latest change, newest first; or only the one that decided the game."""
        if self.decision is not None:
            return self.changes[-1:]
        latest: dict[int, Change] = {}
        for change in reversed(self.changes):
            if change.seat not in self.resigned:
                latest.setdefault(change.seat, change)
        return list(latest.values())

    def _finish(self, table: Table, best: str | None = None) -> None:
        # The score callbacks have already told every screen.
        if self.decision is not None:
            table.finish(self.decision.winners, self.decision.how, announce=False)
        else:
            table.finish(self._winning(table) or self._ahead(table, best), "finished", announce=False)

    def _winning(self, table: Table) -> list[int]:
        undefeated = self._undefeated(table)
        eligible = undefeated if table.options.priority == "lose" else self._present(table)
        victors = [seat for seat in eligible if table.scores[seat].has_won()]
        return victors or (undefeated if len(undefeated) == 1 < len(table.seats) else [])

    def _ahead(self, table: Table, best: str | None) -> list[int]:
        """Nobody, if all are level."""
        scores = {seat: table.scores[seat].score() for seat in self._undefeated(table)}
        if best is None or len(set(scores.values())) < 2:
            return []
        winning = (max if best == "highest" else min)(scores.values())
        return [seat for seat in scores if scores[seat] == winning]

    def _present(self, table: Table) -> list[int]:
        return [seat for seat in range(len(table.seats)) if seat not in self.resigned]

    def _undefeated(self, table: Table) -> list[int]:
        return [seat for seat in self._present(table) if not table.scores[seat].has_lost()]

    def _target(self, table: Table, seat: int, named: int | None) -> int:
        target = seat if named is None else named
        if not 0 <= target < len(table.seats):
            raise Illegal(f"`seat` must be from 0 to {len(table.seats) - 1}, not {target}", "no_seat")
        if target != seat:
            self._require_keeper(table, seat, "name another `seat`")
        if target in self.resigned:
            raise Illegal(f"seat {target} has resigned", "resigned")
        return target

    def _require_undecided(self) -> None:
        if self.decision is not None:
            raise Illegal(
                "the game is decided: it takes only `undo` of the deciding change, or the leader's `finish`",
                "decided",
            )

    def _keeps_score(self, table: Table, seat: int) -> bool:
        """A host who has resigned is still at the table, and may go on doing it."""
        player = table.seats[seat].player
        return player == table.leader or (player == table.host and seat in self.resigned)

    def _require_keeper(self, table: Table, seat: int, deed: str) -> None:
        if not self._keeps_score(table, seat):
            raise Illegal(f"only the room's leader may {deed}", "not_host")


def _announce(table: Table, decision: Decision) -> None:
    table.timer(_CLOSING, SECONDS_TO_UNDO)
    table.emit({"type": "decided", **msgspec.structs.asdict(decision)})


def _values(action: Scoring, rules: Rules) -> Sequence[float]:
    """The scores of a `set`, or the signed terms of any other action."""
    if isinstance(action, Step):
        return [rules.default_step() * (1 if rules.step_method() == "inc" else -1)] * action.times
    return [plain(-value if isinstance(action, Subtract) else value) for value in action.values]


def _move(player: Player, term: float) -> bool:
    """False if the rules refused the new score."""
    before = player.score()
    require_exact_sum(before, term)
    return (player.add(term) if term > 0 else player.subtract(-term)) != before
