import itertools
import json

import pytest

from astragal.config import DAY, Settings
from astragal.game import Seat
from astragal.games.ur import Ur
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.room.definition import GameDefinition, Limits
from astragal.room.effects import effects
from astragal.room.room import Room
from astragal.room.seats import Sit
from astragal.room.state import decode_state, encode_state
from tests.e2e.games.tables import Relay
from tests.support.rooms import START, act, open_room


def waiting(**options):
    definition = GameDefinition(Ur, Limits.of(Settings(redis_url="")))
    spec = RoomSpec(definition=definition, options={"first": "light", **options}, host=Seat("0", "Ann"))
    return spec.create("room", bytes(32), START)[0]


def playing(**options):
    return waiting(**options).apply(Sit("1", "Bob"), START)[0]


def move(room, at):
    game = json.loads(room.views.game)
    return room.apply(Act(str(game["turn"]), {"type": "move", "from": game["moves"][0]["from"]}), at)[0]


def test_a_new_room_stores_its_config_and_expires_after_its_lifetime():
    found = effects(None, waiting())
    assert found.keys() == {"config", "expiry", "events"}
    assert json.loads(found["config"])["host"] == "0"
    assert DAY < found["expiry"] / 1000 - START <= DAY * 1.001


def test_a_move_has_no_effects_with_or_without_a_clock():
    for clock in (None, {"per_move": 60}):
        room = move(playing(clock=clock, listed=True), START)
        assert effects(room, move(room, START + 5), present={"0", "1"}) == {}


def test_a_timer_is_written_when_it_appears_gets_earlier_or_goes():
    room = playing(clock={"initial": 100})
    rooms = [room := move(room, START)]
    for seconds in range(1, 30):
        rooms.append(room := move(room, START + seconds**2 / 10))
    pairs = list(itertools.pairwise(rooms))
    assert any(after.wakes_at < before.wakes_at for before, after in pairs)
    stored = effects(playing(clock={"initial": 100}), rooms[0])["timer"]
    for before, after in pairs:
        stored = effects(before, after).get("timer", stored)
        assert stored <= round(after.wakes_at * 1000)
    resigned = room.apply(Act("0", {"type": "resign"}), START + 90)[0]
    assert effects(room, resigned)["timer"] == 0


def test_a_deadline_is_written_though_a_look_at_presence_may_have_been_set_for_sooner():
    room = open_room(Relay, {"clock": {"per_move": 12}}, players=2)
    assert effects(room, act(room, "p0", "go", START + 1))["timer"] == (START + 11) * 1000


@pytest.mark.parametrize("reloaded", [False, True])
def test_the_expiry_moves_after_a_step_of_time_or_a_reload(reloaded):
    room = playing()
    if reloaded:
        room = Room.load(room.config, room.state)
    assert ("expiry" in effects(room, move(room, START + 1))) == reloaded
    assert "expiry" in effects(room, move(room, START + DAY))


def test_a_room_that_caught_up_with_another_node_commits_on_its_own_two_keys():
    """Only those can be used while a Cluster moves their slot."""
    room = playing()
    theirs = move(room, START)
    caught_up = Room.load(room.config, decode_state(*encode_state(theirs.state, None)), room)
    assert effects(caught_up, move(caught_up, START), present={"0", "1"}) == {}


def test_a_finish_moves_the_lobby_entry_and_writes_one_result():
    room = playing(listed=True)
    finished = room.apply(Act("0", {"type": "resign"}), START)[0]
    found = effects(room, finished)
    assert found["lobby"]["listing"] == "finished|ur|room"
    assert json.loads(found["result"]["card"])["result"] == {"winners": [1], "how": "resigned"}
    assert "result" not in effects(finished, finished.apply(Act("0", {"type": "rematch"}), START)[0])
