"""A game's requests, in the pure room."""

import pytest
from msgspec.structs import replace

from astragal.game import Seat, call_key, outside
from astragal.room.answering import Answer
from astragal.room.creating import child_spec
from astragal.room.replay import Replay
from astragal.room.state import Child, Reply
from astragal.testing import Playtest
from tests.e2e.games.worldly import Ask, Asker, Open, echo


def test_an_answer_counts_once_and_not_for_a_later_request_of_its_name():
    play = Playtest(Asker)
    play.act(0, Ask("word", "echo", ["same"]))
    earlier = play._room.state.requests["word"].id
    play.act(0, Ask("word", "echo", ["same"]))
    later = play._room.state.requests["word"].id
    for request, value in ((earlier, "late"), (later, "right"), (later, "again")):
        play._run(Answer(request, Reply(value)))
    assert play.game.heard == [["word", "right", None]]


def test_an_answer_waits_for_the_end_of_a_pause():
    play = Playtest(Asker)
    play.act(0, Ask("word", "echo", [1]))
    play.act(0, {"type": "pause"})
    play.run_calls()
    assert (play.game.heard, play.requests, play._room.wakes_at) == ([], {}, None)
    play.act(0, {"type": "resume"})
    assert play.game.heard == [["word", 1, None]]


def test_a_finished_room_has_its_call_made_and_hears_nothing():
    play = Playtest(Asker)
    play.act(0, Ask("report", "echo", [1], last=True))
    assert play.requests == {"report": {"function": "echo", "arguments": [1], "timeout": 30}}
    play.run_calls()
    assert (play.game.heard, play.requests, play._room.wakes_at) == ([], {}, None)


@pytest.mark.parametrize(
    ("function", "arguments", "error"),
    [
        ("fail", ["raise"], "LookupError: no such word"),
        ("fail", ["exit"], "SystemExit: 3"),
        ("fail", ["object"], "TypeError: a call's answer must be JSON"),
        ("fail", ["large"], "ValueError: a call's answer may take 262144 bytes"),
        ("fail", [], "TypeError: fail() missing 1 required"),
    ],
)
def test_a_failure_comes_as_text(function, arguments, error):
    play = Playtest(Asker)
    play.act(0, Ask("it", function, arguments))
    play.run_calls()
    ((_, value, heard),) = play.game.heard
    assert value is None and heard.startswith(error)


@pytest.mark.parametrize(
    ("ask", "mistake"),
    [
        (lambda table: table.call("a", len), "mark .* with @astragal.game.outside"),
        (lambda table: table.call("a", echo, object()), "arguments must be JSON"),
        (lambda table: table.call("a", echo, timeout=601), "up to 600 seconds"),
        (lambda table: table.call(1, echo), "name is text"),
        (lambda table: [table.call(str(n), echo) for n in range(65)], "64 calls and rooms at once"),
        (lambda table: table.open_room("a", "ur", {}, [0, 2]), "the seats are 0 to 0"),
        (lambda table: table.open_room("a", "ur", {}, []), "a list of seats"),
        (lambda table: (table.call("a", echo), table.close_room("a", [], "x")), "is a call"),
        (lambda table: (table.open_room("a", "ur", {}, [0]), table.close_room("a", [1], "x")), "from 0 to 0"),
        (lambda table: outside(lambda: 1), "write it with `def`"),
        (lambda table: call_key(), "that `table.call` is running"),
    ],
)
def test_an_authors_mistake_is_named(ask, mistake):
    class Mistaken(Asker):
        def act(self, table, seat, action):
            ask(table)

    with pytest.raises((TypeError, ValueError, RuntimeError), match=mistake):
        Playtest(Mistaken).act(0, Open("ur"))


def test_a_game_whose_on_result_is_its_own_cannot_ask():
    class Older(Asker):
        def on_result(self, outcome):
            pass

    with pytest.raises(TypeError, match="defines on_result"):
        Playtest(Older).act(0, Open("ur"))


def test_a_rooms_id_follows_from_its_parents_seed_and_takes_no_draw():
    ids = []
    for seed in (b"a" * 32, b"a" * 32, b"b" * 32):
        play = Playtest(Asker, players=2, seed=seed)
        play.act(0, Open("ur", {"first_to": 2}))
        ids.append(play.game.room)
        wanted = {"id": ids[-1], "game": "ur", "options": {"first_to": 2}, "players": ["p1", "p0"]}
        assert (play.requests, play._room.state.draws) == ({"room": wanted}, 0)
    assert ids[0] == ids[1] != ids[2]


def test_an_answer_counts_against_the_share_of_whoever_asked():
    play = Playtest(Asker, players=2)
    play.act(1, Ask("word", "echo", ["x" * 10_000]))
    before = play._room.state.used
    play.run_calls()
    after = play._room.state.used
    assert after["p1"][1] > before["p1"][1] + 10_000 and after.get("") == before.get("")


def test_a_replay_gives_the_stored_answers_and_calls_nothing(tmp_path):
    play = Playtest(Asker)
    play.act(0, Ask("word", "once_there", [str(tmp_path)]))
    play.answer("word", {"said": [1]})
    replay = Replay(play._room.config)
    assert all(map(replay.follow, play._updates)) and replay.differs is None
    assert replay.room.views == play._room.views and not list(tmp_path.iterdir())


def test_a_room_has_its_players_data_in_its_own_seats():
    config = Playtest(Asker, players=2)._room.config
    parent = replace(config, reserve=("ada", "bob"), seat_data=("a sword", "a bow"))
    spec = child_spec(config.definition, parent, Child("asker", {}, (Seat("bob", ""), Seat("ada", ""))))
    assert spec.create("child", bytes(32), 0)[0].config.seat_data == ("a bow", "a sword")
