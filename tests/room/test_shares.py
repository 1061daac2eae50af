import contextlib

import pytest

from astragal.game import Action, Game, Illegal, Options
from astragal.games.scoreboard import Scoreboard
from astragal.refusal import Refused
from astragal.room.seats import Sit, Stand
from tests.support.rooms import START, act, open_room, shown


class Go(Action):
    pass


class Poke(Action):
    anytime = True
    said: int = 0
    kept: int = 0
    alarm: bool = False


class Race(Game):
    name = "race"
    actions = (Go, Poke)

    class Options(Options):
        players: int = 2
        quitting: str = "ends"

    notes: str = ""

    @classmethod
    def seats(cls, options):
        return options.players

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls()

    def act(self, table, seat, action):
        if isinstance(action, Go):
            table.turn = [(seat + 1) % len(table.seats)]
            return
        table.emit({"type": "poked", "text": "x" * action.said}, only=[seat])
        self.notes += "x" * action.kept
        if action.alarm:
            table.timer("alarm", 0)

    def on_timer(self, table, name):
        pass

    def on_quit(self, table, seat, how):
        match table.options.quitting:
            case "ends":
                super().on_quit(table, seat, how)
            case "passes":
                table.turn = [(seat + 1) % len(table.seats)]
            case "is refused":
                raise Illegal("play on")
            case "raises":
                raise KeyError(how)

    def view(self, table):
        return {"turn": table.turn}


def until_refused(room, player, type, **fields):
    with pytest.raises(Refused, match="used up your share") as refusal:
        for second in range(10_000):
            room = act(room, player, type, START + second, **fields)
            room = room.tick(START + second + 0.5, 0)[0] if room.deadline else room
    assert refusal.value.code == "too_many"
    return room


@pytest.mark.parametrize("quitting", ["ends", "is refused", "raises", "is ignored"])
@pytest.mark.parametrize("poke", [{}, {"said": 5000}, {"kept": 5000}, {"alarm": True}])
def test_a_share_that_is_used_up_forfeits_once_the_game_waits(poke, quitting):
    room = open_room(Race, {"quitting": quitting}, 2, max_updates=200, max_room_bytes=100_000)
    room = until_refused(room, "p1", "poke", **poke)
    assert room.status == "playing"
    assert shown(act(room, "p0", "go"))["room"]["result"] == {"winners": [0], "how": "limit"}


def test_a_game_may_play_on_without_that_seat():
    room = open_room(Race, {"players": 3, "quitting": "passes"}, 3, max_updates=90)
    room = act(until_refused(room, "p1", "poke"), "p0", "go")
    assert (room.status, shown(room)["game"]["turn"]) == ("playing", [2])


def test_sitting_leaving_and_chatting_cost_only_their_own_player_and_never_the_game():
    room = open_room(Race, {"players": 3}, max_updates=2000)
    with contextlib.suppress(Refused):
        for _ in range(500):
            room = room.apply(Sit("p1", "p1"), START)[0].apply(Stand(1), START)[0]
    assert room.state.seq == 1 + 334
    room = room.apply(Sit("p2", "p2"), START)[0].apply(Sit("p3", "p3"), START)[0]
    room = until_refused(room, "p2", "chat", text="hello")
    for _ in range(300):
        for player in ("p0", "p2", "p3"):
            room = act(room, player, "go")
    assert room.status == "playing"
    assert shown(act(room, "p2", "resign"))["room"]["result"] == {"winners": [0, 2], "how": "resigned"}


def test_a_scoreboard_goes_on_without_one_who_has_used_their_share():
    room = until_refused(open_room(Scoreboard, {"players": 3}, 3, max_updates=30), "p1", "step")
    assert (shown(room)["game"]["resigned"], act(room, "p0", "step").status) == ([1], "playing")


def test_a_scorekeeper_has_the_whole_room_and_nobody_to_lose_to():
    room = open_room(Scoreboard, {"players": ["a", "b"]}, max_updates=30)
    for _ in range(30):
        room = act(room, "p0", "step")
    assert shown(room)["room"]["result"] == {"winners": [], "how": "limit"}


def test_an_update_has_a_limit_of_bytes():
    room = open_room(Race, players=2, max_update_bytes=1000)
    with pytest.raises(Refused, match="an update may have 1000"):
        act(room, "p0", "poke", said=1000)
