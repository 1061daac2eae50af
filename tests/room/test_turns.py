import pytest

from astragal.config import Settings
from astragal.game import Action, Game, Illegal, Seat, Seats
from astragal.refusal import Refused
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.room.definition import GameDefinition, Limits
from astragal.testing import Playtest


class Go(Action):
    pass


class HotSeat(Game):
    name = "hot_seat"
    actions = (Go,)

    @classmethod
    def seats(cls, options):
        return Seats(2, names=["Ann", "Bob"])

    def act(self, table, seat, action):
        table.emit({"type": "went", "seat": seat})
        table.turn = [1 - seat]
        table.timer("trap", 1)

    def on_timer(self, table, name):
        raise ZeroDivisionError

    def view(self, table):
        return {}


def test_a_host_who_holds_every_seat_acts_for_the_one_whose_turn_it_is():
    play = Playtest(HotSeat)
    assert [play.act(0, Go())[0]["seat"] for _ in range(3)] == [0, 1, 0]


def test_a_failing_timer_does_not_stop_the_clock():
    definition = GameDefinition(HotSeat, Limits.of(Settings(redis_url="")))
    spec = RoomSpec(definition=definition, options={"clock": {"per_move": 5}}, host=Seat("host", "Host"))
    room, _ = spec.create("room", bytes(32), 1000)[0].apply(Act("host", {"type": "go"}), 1000)
    with pytest.raises(Refused, match="ZeroDivisionError"):
        room.tick(1002, outage_end=0)
    assert room.tick(1005, outage_end=0)[0].state.seating.result.how == "timeout"


class NoQuitting(HotSeat):
    def on_timer(self, table, name):
        pass

    def on_quit(self, table, seat, how):
        raise Illegal("play on")


def test_a_game_can_refuse_a_resignation_but_not_a_timeout():
    play = Playtest(NoQuitting, {"clock": {"per_move": 5}})
    play.act(0, Go())
    with pytest.raises(Refused, match="play on"):
        play.act(0, {"type": "resign"})
    play.wait(5)
    assert play.result == {"winners": [0], "how": "timeout"}


class Botless(HotSeat):
    @classmethod
    def seats(cls, options):
        return Seats(2, bots={1: "easy"})


def test_a_bots_seat_needs_a_bot():
    with pytest.raises(TypeError, match="must define bot"):
        Playtest(Botless)
