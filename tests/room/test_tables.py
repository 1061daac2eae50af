"""What every room does about people who do not come, walk off, or need a moment."""

import json

import pytest

from astragal.config import DAY
from astragal.game import Action, Game, Illegal, Options, Seat, Seats
from astragal.games.scoreboard import Scoreboard
from astragal.refusal import Refused
from astragal.room.absence import Attend, watched
from astragal.room.acting import Act
from astragal.room.bots import BotMove
from astragal.room.creating import RoomSpec, rematch_spec
from astragal.room.schema import describe
from astragal.room.seats import Sit, Stand
from astragal.room.state import decode_config, encode
from tests.support.rooms import START, act, definition_of, open_room, reopened, run_due, shown


class Go(Action):
    pass


class End(Action):
    ranks: list[int]


class Round(Game):
    name = "round"
    actions = (Go, End)
    rotate_on_rematch = True

    class Options(Options):
        most: int = 2

    @classmethod
    def seats(cls, options):
        return Seats(options.most, fewest=2)

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls()

    def act(self, table, seat, action):
        if isinstance(action, End):
            winners = [each for each, rank in enumerate(action.ranks) if rank == 1]
            table.finish(winners, "ranked", ranks=action.ranks, data={"by": seat})
        table.turn = [(seat + 1) % len(table.seats)]

    def legal_actions(self, table, seat):
        return [Go()]

    def view(self, table):
        return {}


class StandIns(Round):
    def on_quit(self, table, seat, how):
        table.hand_to_bot(seat, "random")

    def on_presence(self, table, seat, online):
        if not online:
            table.hand_to_bot(seat, "random")


def run(room, command, at=None):
    return room.apply(command, at or room.state.at)[0]


def section(room):
    return shown(room)["room"]


def refusal(room, player, type, **fields):
    with pytest.raises(Refused) as refused:
        act(room, player, type, **fields)
    return refused.value.reason or refused.value.code


def arranged(options=None, game=Round):
    host = Seat("backend", "")
    spec = RoomSpec(definition=definition_of(game), options=options or {}, host=host, reserve=["p0", "p1"])
    return spec.create("room", bytes(32), START)[0]


def test_the_person_seated_longest_leads_once_the_host_has_left():
    room = open_room(Round, {"most": 4}, 3)
    room = run(run(room, Stand(0)), Sit("p0", "p0"))
    assert (section(room)["host"], section(room)["leader"]) == ("p0", "p1")
    assert refusal(room, "p0", "start") == "not_host"
    assert shown(act(room, "p1", "start"))["turn"] == [0]


def test_a_scoreboard_is_kept_by_another_once_its_host_has_resigned():
    room = act(open_room(Scoreboard, {"players": 3}, 3), "p0", "resign")
    assert refusal(room, "p2", "finish") == "not_host"
    assert act(room, "p1", "finish").status == "finished"


def test_one_who_is_kicked_cannot_sit_again():
    room = open_room(Round, {"most": 3}, 2)
    assert [refusal(room, "p0", "kick", seat=seat) for seat in (0, 2, 3, -1)] == ["no_seat"] * 4
    assert refusal(room, "p1", "kick", seat=0) == "not_host"
    room, update = room.apply(Act("p0", {"type": "kick", "seat": 1}), START)
    assert json.loads(update.public) == [{"type": "kicked", "seat": 1}, {"type": "unseated", "seat": 1}]
    with pytest.raises(Refused, match="kicked") as refused:
        run(reopened(room, Round), Sit("p1", "p1"))
    assert refused.value.code == "forbidden"
    assert refusal(open_room(Round, players=2), "p0", "kick", seat=1) == "already_started"


def test_bots_fill_the_seats_on_request_or_in_time():
    def bots(room):
        return [seat and seat.get("bot") for seat in section(room)["seats"]]

    room = open_room(Round, {"most": 3})
    assert refusal(room, "p0", "start", fill="godlike") == "bad_request"
    assert bots(act(room, "p0", "start", fill="random")) == [None, "random", "random"]

    room = open_room(Round, {"most": 3, "fill": {"level": "random", "after": 20}}, 2)
    assert run_due(room, START + 19.9).status == "waiting"
    filled = run_due(room, START + 20)
    assert (bots(filled), filled.status) == ([None, None, "random"], "playing")

    deserted = run_due(run(run(room, Stand(0)), Stand(1)), START + 99)
    assert (deserted.status, deserted.wakes_at) == ("waiting", None)
    assert run_due(run(deserted, Sit("late", "late"), START + 99), START + 99).status == "playing"
    assert arranged({"fill": {"level": "random", "after": 0}}).wakes_at is None
    with pytest.raises(Refused, match="its levels are random"):
        open_room(Round, {"fill": {"level": "godlike", "after": 1}})


@pytest.mark.parametrize(
    ("make", "at", "winners"),
    [
        (lambda options: open_room(Round, options), 60, []),
        (lambda options: arranged(options), 60, []),
        (lambda options: run(arranged(options), Sit("p1", "p1")), 60, [1]),
        (lambda options: run(open_room(Round, options), Sit("p1", "p1"), START + 50), 110, [1]),
    ],
)
def test_a_room_that_does_not_get_going_ends_as_a_no_show(make, at, winners):
    room = make({"start_within": 60})
    assert run_due(room, START + at - 0.1).status != "finished"
    assert section(run_due(room, START + at))["result"] == {"winners": winners, "how": "no_show"}


def test_the_first_move_ends_the_wait_and_an_outage_lengthens_it():
    room = open_room(Round, {"start_within": 60}, 2)
    assert act(room, "p0", "go").wakes_at is None
    room = room.tick(START + 100, outage_end=START + 100)[0]
    assert (room.status, room.wakes_at) == ("playing", START + 131)
    assert room.tick(START + 131, outage_end=START + 100.5)[0].status == "finished"


def test_a_game_can_be_aborted_once_another_has_been_due_for_half_a_minute_and_never_moved():
    room = open_room(Round, players=2)
    assert refusal(room, "p0", "abort", at=START + 99) == "nobody_absent"
    room = act(room, "p0", "go", at=START + 100)
    assert refusal(room, "p0", "abort", at=START + 129.9) == "too_soon"
    assert section(act(room, "p0", "abort", at=START + 130))["result"] == {"winners": [], "how": "aborted"}
    assert refusal(act(room, "p1", "go"), "p1", "abort", at=START + 999) == "nobody_absent"


def test_a_game_without_turns_cannot_be_aborted_once_another_has_played():
    room = open_room(Scoreboard, {"players": 3}, 3)
    assert act(room, "p1", "abort", at=START + 30).status == "finished"
    assert refusal(act(room, "p0", "step"), "p1", "abort", at=START + 30) == "nobody_absent"


def test_an_arranged_room_keeps_its_terms():
    room = run(run(arranged({"clock": {"initial": 60}}), Sit("p0", "p0")), Sit("p1", "p1"))
    for type, fields in [("abort", {}), ("pause", {}), ("give_time", {"seat": 0, "seconds": 1})]:
        assert refusal(room, "p1", type, at=START + 99, **fields) == "arranged"


def test_time_is_given_to_others_only():
    room = act(open_room(Round, {"clock": {"initial": 60}}, 2), "p0", "go")
    assert act(room, "p0", "give_time", START + 10, seat=1, seconds=15).deadline == START + 75
    assert refusal(room, "p1", "give_time", seat=1, seconds=15) == "no_seat"
    assert refusal(room, "p0", "give_time", seat=1, seconds=3601) == "bad_request"
    assert refusal(open_room(Round, players=2), "p0", "give_time", seat=1, seconds=1) == "no_clock"


@pytest.mark.parametrize("clock", [{"initial": 60}, {"per_move": 60}])
def test_a_pause_needs_everyone_and_neither_costs_nor_gains_time(clock):
    room = act(act(open_room(Round, {"clock": clock}, 2), "p0", "go"), "p0", "pause")
    assert (section(room)["paused"], refusal(room, "p0", "pause")) == (False, "already_asked")
    room = act(room, "p1", "pause", START + 50)
    assert (section(room)["paused"], shown(room)["turn"], room.wakes_at) == (True, [], None)
    assert refusal(room, "p1", "go") == "paused"
    assert section(act(room, "p1", "resign"))["paused"] is False

    room = act(reopened(room, Round), "p0", "resume", START + 500)
    assert act(room, "p1", "resume", START + 1000).deadline == START + 1010
    alone = run_due(room, START + 500 + DAY)
    assert (shown(alone)["turn"], alone.deadline) == ([1], START + 510 + DAY)
    assert refusal(open_room(Scoreboard, players=2), "p0", "pause") == "has_timers"


def test_a_bot_stands_in_until_its_seat_is_reclaimed():
    room = run(open_room(StandIns, players=2), Attend("p0", online=False))
    assert section(room)["seats"][0] == {"player": "p0", "name": "p0", "bot": "random"}
    assert (watched(room.config, room.state), room.wakes_at) == ({"p0": False, "p1": True}, START + 0.8)
    assert (refusal(room, "p0", "go"), refusal(room, "p1", "reclaim")) == ("stand_in", "no_stand_in")
    room = act(room, "p0", "reclaim")
    assert (room.wakes_at, shown(act(room, "p0", "go"))["turn"]) == (None, [1])


@pytest.mark.parametrize("how", ["resigned", "timeout", "away", "reclaimed"])
def test_one_who_quit_and_never_came_back_does_not_win(how):
    room = act(open_room(StandIns, {"most": 3, "clock": {"per_move": 5}}, 3), "p0", "go")
    if how == "timeout":
        room = run_due(room, START + 5)
    else:
        room = run(room, Attend("p1", online=False)) if how == "away" else act(room, "p1", "resign")
    ending = {"type": "end", "ranks": [2, 1, 2]}
    room = (
        run(act(room, "p1", "reclaim"), Act("p1", ending))
        if how == "reclaimed"
        else run(room, BotMove(1, ending, 0))
    )
    winners, ranks = ([0, 2], [1, 3, 1]) if how in ("resigned", "timeout") else ([1], [2, 1, 2])
    assert section(room)["result"] == {"winners": winners, "how": "ranked", "ranks": ranks, "data": {"by": 1}}


def test_an_offer_of_a_rematch_can_be_withdrawn_or_lapse_and_seats_may_rotate():
    room = act(open_room(Round, {"most": 3}, 3), "p0", "resign")
    room = act(act(room, "p0", "rematch"), "p1", "rematch", lapses=True)
    assert (watched(room.config, room.state), room.timer_at(START)) == ({"p1": True}, START + 10)
    assert section(act(room, "p0", "withdraw_rematch"))["rematch"] == [1]
    assert section(act(run(room, Attend("p1", online=False)), "p2", "rematch"))["next"] is None
    assert refusal(room, "p2", "withdraw_rematch") == "not_asked"

    room = act(room, "p2", "rematch")
    assert refusal(room, "p0", "withdraw_rematch") == "already_started"
    rematch = rematch_spec(room).create("next", bytes(32), START)[0]
    assert [seat["player"] for seat in section(rematch)["seats"]] == ["p2", "p0", "p1"]


class Pause(Action):
    length: int


class Older(Game):
    """It had these names before every room did."""

    name = "older"
    actions = (Pause,)

    class Options(Options):
        private: str = "no"

    rotate_on_rematch: bool = False
    leader: int = 0

    def on_presence(self, who):
        raise AssertionError

    def act(self, table, seat, action):
        table.emit({"type": "paused", "length": action.length})

    def view(self, table):
        return {"private": table.options.private}


def test_a_game_keeps_the_names_that_it_had_first():
    room, update = open_room(Older, {"private": "yes"}, 2).apply(
        Act("p0", {"type": "pause", "length": 3}), START
    )
    assert json.loads(update.public) == [{"type": "paused", "length": 3}]
    assert (shown(room)["game"], room.config.private, room.timer_at(START)) == (
        {"private": "yes"},
        False,
        None,
    )
    assert describe(room.config.definition)["options"]["properties"]["private"]["type"] == "string"


def test_later_options_at_their_default_are_left_out():
    options = {"private": False, "fill": None, "start_within": 5}
    assert section(open_room(Round, options))["options"] == {
        "most": 2,
        "listed": False,
        "clock": None,
        "start_within": 5,
    }


def test_nobody_loses_their_seat_by_going_away_in_a_pause():
    room = run(open_room(StandIns, {"most": 3}, 3), Attend("p2", online=False))
    room = act(act(room, "p0", "pause"), "p1", "pause")
    assert watched(room.config, room.state) == {"p2": False}
    room = act(act(room, "p0", "resume"), "p1", "resume")
    assert watched(room.config, room.state) == {"p0": True, "p1": True, "p2": False}


def test_a_pause_ends_when_its_last_person_has_quit():
    room = act(act(open_room(StandIns, players=2), "p0", "pause"), "p1", "pause")
    room = act(room, "p0", "resign")
    assert section(room)["paused"]
    assert shown(act(room, "p1", "resign"))["turn"] == [0]


@pytest.mark.parametrize("how", ["resign", "timeout"])
def test_giving_a_seat_up_and_reclaiming_it_cannot_be_repeated_for_time(how):
    def given_up(room):
        return act(room, "p1", "resign") if how == "resign" else run_due(room, room.deadline)

    room = act(open_room(StandIns, {"clock": {"per_move": 5}}, 2), "p0", "go")
    room = given_up(act(given_up(room), "p1", "reclaim"))
    assert refusal(room, "p1", "reclaim") == "bot_to_move"
    room = act(run(room, BotMove(1, {"type": "go"}, 0)), "p0", "go")
    assert "bot" not in section(act(room, "p1", "reclaim"))["seats"][1]


def test_one_who_has_resigned_neither_aborts_nor_gives_others_the_right_to():
    room = act(open_room(Scoreboard, {"players": 3}, 3), "p2", "resign")
    assert refusal(room, "p2", "abort", at=START + 99) == "not_in_play"
    room = act(act(room, "p0", "add", values=[1]), "p1", "add", values=[9])
    assert refusal(room, "p0", "abort", at=START + 99) == "nobody_absent"


def test_seats_that_run_out_together_rank_together():
    class Race(Round):
        def act(self, table, seat, action):
            table.turn = [1, 2]

        def on_quit(self, table, seat, how):
            ranks = [3 if each == seat else 1 for each in range(3)]
            table.finish([each for each in range(3) if each != seat], how, ranks=ranks)

    room = run_due(act(open_room(Race, {"most": 3, "clock": {"per_move": 5}}, 3), "p0", "go"), START + 5)
    assert section(room)["result"] == {"winners": [0], "how": "timeout", "ranks": [1, 2, 2]}


def test_bots_that_are_due_as_the_wait_ends_come_in_time():
    room = open_room(Round, {"start_within": 30, "fill": {"level": "random", "after": 30}})
    assert run_due(room, START + 30).status == "playing"


def test_one_who_resigned_does_not_win_by_a_timeout_that_the_game_refuses():
    class Strict(Round):
        def on_quit(self, table, seat, how):
            if how == "timeout":
                raise Illegal("play on")

    room = act(open_room(Strict, {"most": 3, "clock": {"per_move": 5}}, 3), "p0", "go")
    assert section(run_due(act(room, "p2", "resign"), START + 5))["result"]["winners"] == [0]


def test_one_who_resigned_does_not_win_by_a_no_show():
    class PlaysOn(Round):
        def on_quit(self, table, seat, how):
            pass

    room = act(open_room(PlaysOn, {"most": 3, "start_within": 5}, 3), "p2", "resign")
    assert section(run_due(room, START + 5))["result"] == {"winners": [1], "how": "no_show"}


@pytest.mark.parametrize(
    ("reserve", "is_arranged"), [(["a", "b"], True), (["a", "backend"], False), (["a", None], False)]
)
def test_a_match_that_was_arranged_in_format_2_still_is(reserve, is_arranged):
    stored = json.loads(encode(arranged().config.stored()))
    del stored["arranged"]
    assert decode_config(encode(stored | {"format": 2, "reserve": reserve})).arranged == is_arranged
