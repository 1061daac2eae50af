import pytest

from astragal.config import Settings
from astragal.game import Action, Game, Illegal, Seat
from astragal.games.ur import Ur
from astragal.room.acting import Act
from astragal.room.bots import BotMove, StartClock
from astragal.room.creating import RoomSpec
from astragal.room.definition import GameDefinition, Limits
from astragal.room.seats import Sit
from astragal.room.timing import Tick
from astragal.testing import Playtest, Refused

ONE, TWO, THREE, FOUR = 0b0001, 0b0011, 0b0111, 0b1111
ASK = {"type": "takeback"}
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


@pytest.mark.parametrize(
    ("clock", "then"), [({"initial": 10, "increment": 5}, [10, 12]), ({"per_move": 10}, [10, 10])]
)
def test_a_takeback_puts_both_clocks_back_as_they_stood_when_the_move_was_due(clock, then):
    play = clocked(clock, ONE, ONE, TWO, TWO, THREE)
    play.act(0, ENTER)
    play.wait(3)
    play.act(1, ENTER)
    for seat in (0, 1):
        play.wait(2)
        play.act(seat, ENTER)
    play.wait(1)
    play.act(0, ASK)
    play.act(1, {"type": "answer_takeback", "accept": True})
    assert (left(play), play.state()["clock"]["running"]) == (then, [0])


def test_taking_moves_back_from_a_bot_gains_no_time():
    play = clocked({"initial": 30, "increment": 5}, *[ONE] * 21, bot="easy")
    for _ in range(20):
        play.act(0, ENTER)
        play.act(0, ASK)
    assert left(play) == [30, 30]


@pytest.mark.parametrize("ending", [{"type": "answer_takeback", "accept": False}, ENTER])
def test_a_takeback_is_asked_once_for_each_move(ending):
    play = clocked(None, ONE, ONE, TWO, TWO)
    play.act(0, ENTER)
    play.act(0, ASK)
    play.act(1, ending)
    with pytest.raises(Refused) as refusal:
        play.act(0, ASK)
    assert refusal.value.reason == "already_asked"
    if play.turn == [1]:
        play.act(1, ENTER)
    play.act(0, ENTER)
    assert play.act(0, ASK) == [{"type": "takeback_asked", "seat": 0}]


class Go(Action):
    pass


class Undo(Action):
    pass


class Offer(Action):
    anytime = True


class Together(Game):
    """Four seats move at once."""

    name = "together"
    actions = (Go, Undo, Offer)
    kept: tuple[float, ...] = ()

    @classmethod
    def seats(cls, options):
        return 4

    def act(self, table, seat, action):
        if type(action) is Undo:
            table.clocks = self.kept
            table.turn = range(4)
        elif type(action) is Offer:
            table.turn = set(table.turn) ^ {seat}
        elif self.kept:
            table.turn = [other for other in table.turn if other != seat]
        else:
            table.turn = range(4)
            self.kept = tuple(table.clocks)

    def view(self, table):
        return {}


class LastStanding(Together):
    out: frozenset[int] = frozenset()

    def on_quit(self, table, seat, how):
        self.out |= {seat}
        table.turn = set(table.turn) - self.out
        if len(self.out) == 3:
            table.finish({0, 1, 2, 3} - self.out, "last")


class NoQuitting(Together):
    def on_quit(self, table, seat, how):
        raise Illegal("play on")


@pytest.mark.parametrize("game", [Together, LastStanding, NoQuitting])
@pytest.mark.parametrize("movers", [[0], [2], []])
def test_of_seats_that_run_out_together_none_wins(game, movers):
    play = Playtest(game, {"clock": {"per_move": 5}})
    for seat in (0, *movers):
        play.act(seat, Go())
    events = play.wait(5)
    assert play.result["winners"] == movers
    assert [event["seat"] for event in events if event["type"] == "victory"] == movers


def test_clocks_that_a_game_puts_back_earn_no_increment():
    play = Playtest(Together, {"clock": {"initial": 10, "increment": 5}})
    play.act(0, Go())
    play.wait(2)
    play.act(1, Go())
    play.act(0, Undo())
    assert (left(play), play.state()["clock"]["running"]) == ([10] * 4, [0, 1, 2, 3])


def test_handing_the_turn_away_without_a_move_renews_no_clock():
    play = Playtest(Together, {"clock": {"per_move": 5}})
    play.act(0, Go())
    play.wait(4)
    play.act(0, Offer())
    play.act(0, Offer())
    assert left(play) == [1] * 4


def test_a_bot_is_charged_for_thinking_and_not_for_waiting():
    definition = GameDefinition(Together, Limits.of(Settings(redis_url="")))
    players = [Seat("a", "A"), *[Seat("bot:x", "X", "x")] * 3]
    options = {"clock": {"initial": 10, "increment": 1}}
    spec = RoomSpec(definition=definition, options=options, host=players[0], players=players)
    room, _ = spec.create("room", bytes(32), 1000)
    for _ in range(2):
        room, _ = room.apply(Act("a", {"type": "go"}), 1000)
    assert room.deadline is None
    room, _ = room.apply(BotMove(1, {"type": "go"}, seconds=3), 2000)
    assert (room.state.clock.left, room.deadline) == ((11, 8, 10, 10), None)
    assert room.apply(StartClock(2, seconds=3), 2000)[0].deadline == 2007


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
