import pytest

from astragal.config import Settings
from astragal.game import Seat
from astragal.games.ur import Ur
from astragal.room.creating import RoomSpec
from astragal.room.definition import GameDefinition, Limits
from astragal.room.seats import Sit
from astragal.room.timing import Tick
from astragal.testing import Playtest

ONE, FOUR = 0b0001, 0b1111
ENTER = {"type": "move", "from": "hand"}


def clocked(clock, *throws, **options):
    return Playtest(Ur, {"first": "light", "clock": clock, **options}, draws=throws)


def left(play):
    return play.state()["clock"]["left"]


def test_clocks_start_with_the_first_move():
    play = clocked({"initial": 10}, ONE, ONE)
    assert play.wait(1000) == []
    play.act(0, ENTER)
    assert (left(play), play.state()["clock"]["running"]) == ([10, 10], [1])


def test_a_move_is_charged_its_time_and_earns_the_increment():
    play = clocked({"initial": 10, "increment": 2}, ONE, FOUR, ONE, ONE)
    play.act(0, ENTER)
    play.wait(3)
    play.act(1, ENTER)
    assert (left(play), play.turn) == ([10, 9], [1])
    assert play.wait(8.999) == []
    assert [event["type"] for event in play.wait(0.001)] == ["victory", "defeat", "finished"]
    assert (play.result, left(play)) == ({"winners": [0], "how": "timeout"}, [10, 0])


def test_each_move_has_its_own_time_even_after_a_rosette():
    play = clocked({"per_move": 10}, ONE, FOUR, ONE)
    play.act(0, ENTER)
    play.wait(9)
    play.act(1, ENTER)
    assert play.wait(9.9) == []
    play.wait(0.1)
    assert play.result == {"winners": [0], "how": "timeout"}


@pytest.mark.parametrize("clock", [{"per_move": 10}, {"initial": 10, "increment": 5}])
@pytest.mark.parametrize(
    ("options", "distractions"),
    [
        ({}, [(1, {"type": "chat", "text": "hm"})]),
        ({}, [(0, {"type": "takeback"}), (1, {"type": "answer_takeback", "accept": False})]),
        ({"gear": {"money": 500, "rep": 500}}, [(1, {"type": "buy", "kind": "torch"})]),
    ],
)
def test_only_a_move_resets_a_clock(clock, options, distractions):
    play = clocked(clock, ONE, ONE, **options)
    play.act(0, ENTER)
    play.wait(9)
    for seat, action in distractions:
        play.act(seat, action)
    play.wait(1)
    assert play.result == {"winners": [0], "how": "timeout"}


def test_a_takeback_gives_no_time_back():
    play = clocked({"initial": 10, "increment": 5}, ONE, ONE)
    play.act(0, ENTER)
    play.wait(4)
    play.act(0, {"type": "takeback"})
    play.act(1, {"type": "answer_takeback", "accept": True})
    assert (left(play), play.state()["clock"]["running"]) == ([10, 6], [0])


def running_room(seconds):
    definition = GameDefinition(Ur, Limits.of(Settings(redis_url="")))
    spec = RoomSpec(
        definition=definition, options={"clock": {"per_move": seconds}}, host=Seat("a", "A"), quickplay=True
    )
    return spec.create("room", bytes(32), 1000)[0].apply(Sit("b", "B"), 1000)[0]


def test_a_clock_that_ran_during_an_outage_has_thirty_seconds_from_its_end():
    room = running_room(10)
    assert room.needs_tick(1021, outage_end=1020)
    room, update = room.apply(Tick(outage_end=1020), 1021)
    assert b"clock_extended" in update.public
    assert room.deadline == 1051
    assert not room.needs_tick(1049, outage_end=1020.5)
    assert room.apply(Tick(outage_end=1020), 1051)[0].state.seating.result.how == "timeout"


def test_an_outage_gives_nothing_to_a_clock_with_time_to_spare_or_that_started_later():
    assert not running_room(600).needs_tick(1021, outage_end=1020)
    assert not running_room(10).needs_tick(1001, outage_end=999)


def test_a_bots_pause_is_cut_to_fit_its_clock():
    definition = GameDefinition(Ur, Limits.of(Settings(redis_url="", bot_delay=5)))
    options = {"bot": "easy", "first": "dark", "rules": "masters", "clock": {"initial": 2}}
    room, _ = RoomSpec(definition=definition, options=options, host=Seat("a", "A")).create(
        "room", bytes(32), 1000
    )
    assert room.wakes_at == 1000.04
