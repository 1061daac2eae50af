"""A sound race, and games that are each broken on purpose in one way."""

import random
from typing import ClassVar

from astragal.game import Action, Game, Illegal, Seats, outside


class Step(Action):
    by: int


class Rest(Action):
    pass


class Race(Game):
    name = "race"
    actions = (Step, Rest)
    GOAL = 20
    at: int = 0

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls()

    def legal_actions(self, table, seat):
        return [Step(1), Step(2), Step(3), Rest()]

    def act(self, table, seat, action):
        if isinstance(action, Step):
            self.step(table, action.by)
        table.turn = [(seat + 1) % len(table.seats)]
        if self.at >= self.GOAL:
            table.finish([seat], "goal")

    def step(self, table, by):
        self.at += by

    def view(self, table):
        return {"at": self.at}


class Raises(Race):
    def step(self, table, by):
        self.at += by + 0 // (self.at + by - 9)


class RaisesLate(Race):
    GOAL = 80

    def step(self, table, by):
        self.at += by + table.draw(2)
        assert self.at != 70


class RaisesInSetup(Race):
    @classmethod
    def seats(cls, options):
        return Seats(most=4, fewest=2)

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls(at={2: 0, 3: 1}[len(table.seats)])


class RaisesInListing(Race):
    def legal_actions(self, table, seat):
        return [Step(1), Step(2), Step(3), Rest()][: 4 + 0 // (self.at - 6)]


class RaisesOnQuit(Race):
    def on_quit(self, table, seat, how):
        table.finish([self.other], how)


class RaisesOnTimer(Race):
    def step(self, table, by):
        self.at += by
        table.timer("hurry", 1 / 3)


class Refuses(Race):
    def step(self, table, by):
        if self.at == 6 and by == 3:
            raise Illegal("not from here")
        self.at += by


class Sticks(Race):
    def legal_actions(self, table, seat):
        return [] if self.at == 7 else super().legal_actions(table, seat)


class NeverEnds(Race):
    def step(self, table, by):
        self.at += 0 if self.at == 5 else by


class StoresATuple(Race):
    last: list[int] | None = None

    def step(self, table, by):
        self.at += by
        self.last = (self.at, by) if self.at > 5 else [self.at, by]


class KeepsStateInItsClass(Race):
    seen: ClassVar[list[int]] = []

    def step(self, table, by):
        self.seen.append(by)
        self.at += by
        table.emit({"type": "stepped", "steps": len(self.seen)})


class HasItsOwnDice(Race):
    def step(self, table, by):
        self.at += by
        table.emit({"type": "stepped", "luck": random.random()})


class Hangs(Race):
    def step(self, table, by):
        while self.at != 1:
            self.at = (self.at + by) % 6
        self.at = 0


@outside
def doubled(number):
    return 2 * number


class WaitsForACall(Race):
    """This one is sound."""

    def step(self, table, by):
        table.call("double", doubled, by)

    def legal_actions(self, table, seat):
        return [Step(3)]

    def act(self, table, seat, action):
        self.step(table, action.by)
        table.turn = []

    def on_result(self, table, name, value, error):
        super().act(table, 0, Rest())
        self.at += value


class WaitsForATimer(Race):
    """This one is sound."""

    def act(self, table, seat, action):
        super().act(table, seat, action)
        table.turn = []
        table.timer("next", 1 / 3)

    def on_timer(self, table, name):
        table.turn = [self.at % 2]
