"""The history's commands give every earlier view again, or say where today's code departs from them."""

import json

import pytest

from astragal.game import Action, Game, Illegal, Seat
from astragal.refusal import Refused
from astragal.room.acting import Act
from astragal.room.config import Config
from astragal.room.creating import RoomSpec
from astragal.room.replay import Replay
from astragal.room.seats import Sit
from astragal.room.update import Update
from tests.support.rooms import START, definition_of


class Draw(Action):
    pass


class Cards(Game):
    name = "cards"
    actions = (Draw,)
    hands: list[list[int]]

    @classmethod
    def setup(cls, table):
        return cls([[], []])

    def act(self, table, seat, action):
        self.hands[seat].append(table.draw(52))
        table.emit({"type": "drew"})

    def view(self, table):
        return {}

    def secrets(self, table, seat):
        return {"hand": self.hands[seat]}


class Sorted(Cards):
    def secrets(self, table, seat):
        return {"hand": [*self.hands[seat], "full"] if len(self.hands[seat]) == 2 else self.hands[seat]}


class Quiet(Cards):
    def act(self, table, seat, action):
        self.hands[seat].append(table.draw(52))


class Strict(Cards):
    def act(self, table, seat, action):
        if self.hands[seat]:
            raise Illegal("one card only")
        Cards.act(self, table, seat, action)


def history():
    spec = RoomSpec(definition=definition_of(Cards), options={}, host=Seat("a", "A"))
    steps = [spec.create("room", bytes(32), START)]
    for command in [
        Sit("b", "B", "salt"),
        *(Act(player, {"type": "draw"}, key=str(n)) for n, player in enumerate("aba")),
    ]:
        steps.append(steps[-1][0].apply(command, START + len(steps)))
    return [(room, Update.decode(update.seq, update.encode())) for room, update in steps]


def replay_with(game):
    return Replay(Config.load(history()[0][0].config.stored(), definition_of(game)))


def test_every_seat_s_view_comes_back_after_every_update():
    replay = replay_with(Cards)
    for room, update in history():
        assert replay.follow(update)
        assert all(replay.room.views.whole(seat) == room.views.whole(seat) for seat in (None, 0, 1))
    assert replay.differs is None
    assert len(json.loads(replay.room.views.whole(0))["game"]["hand"]) == 2


@pytest.mark.parametrize(
    ("game", "seq", "why", "reached"),
    [(Sorted, 5, "view", 5), (Quiet, 3, "events", 5), (Strict, 5, "one card only", 4)],
)
def test_changed_code_is_told_with_the_first_update_that_differs(game, seq, why, reached):
    replay = replay_with(game)
    all(replay.follow(update) for _, update in history())
    assert (replay.differs.seq, replay.room.state.seq) == (seq, reached)
    assert why in replay.differs.why


def test_a_history_from_before_commands_were_kept_is_refused():
    with pytest.raises(Refused, match="kept no commands"):
        replay_with(Cards).follow(Update.decode(1, b"1000\n[]\n"))
