import pytest

from astragal.game import Seat
from astragal.games.scoreboard import Scoreboard
from astragal.refusal import Refused
from astragal.room import merging
from astragal.room.errors import Duplicate
from astragal.room.seats import Sit, Stand
from astragal.room.state import Move
from tests.support.rooms import START, act, open_room, reopened

ANN, BOB = Seat("ann", "Ann"), Seat("bob", "Bob")
MOVE = Move("other", 2, (), START + 1)


def waiting(seats, **options):
    return open_room(Scoreboard, {"players": seats, **options})


def test_waiters_arrive_once_all_together_and_only_in_the_update_that_was_named():
    arrive = merging.Arrive(MOVE, "source", [ANN, BOB])
    arrived = reopened(waiting(4).apply(arrive, START)[0], Scoreboard)
    assert arrived.players() == {"p0", "ann", "bob"}
    with pytest.raises(Duplicate):
        arrived.apply(Stand(1), START)[0].apply(arrive, START)
    for room in (waiting(2), act(waiting(4), "p0", "chat", text="hello")):
        with pytest.raises(Refused) as refusal:
            room.apply(arrive, START)
        assert refusal.value.code == "room_full"


def test_one_who_was_moved_keeps_the_seat_for_a_while_and_is_not_moved_on_meanwhile():
    room = waiting(4).apply(merging.Arrive(MOVE, "source", [ANN, BOB]), START)[0]
    assert merging.waiters(room, ["ann"], START + 1) == {"ann", "bob"}
    assert [merging.may_move(room, ["ann"], START + later) for later in (1, 10)] == [False, True]
    assert not merging.may_move(room, ["ann", "p0"], START + 10)


def test_a_moving_room_keeps_its_seats_and_its_timers_until_it_opens_again():
    moving = waiting(3, start_within=0.5).apply(merging.Depart(MOVE, ()), START)[0]
    assert (moving.needs_tick(START + 9, 0), moving.wakes_at) == (False, MOVE.due)
    for command in (Sit("ann", "Ann"), Stand(0)):
        with pytest.raises(Refused) as refusal:
            moving.apply(command, START)
        assert refusal.value.code == "unavailable"
    assert moving.apply(merging.Reopen(), START)[0].needs_tick(START + 9, 0)
