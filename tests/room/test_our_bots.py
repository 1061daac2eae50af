"""The levels `random` and `search`."""

import pickle
import random
from collections import Counter
from functools import cache

import pytest

from astragal.game import Action, Game, Seats
from astragal.room.thinking import question
from astragal.testing import Playtest
from tests.support.examples import example
from tests.support.legal import fork

TicTacToe = example("tictactoe.py", "TicTacToe")


def seating(game, seats, bots, **members):
    return type(game.__name__, (game,), {"seats": classmethod(lambda *_: Seats(seats, bots=bots)), **members})


def after(cells, cell, seat):
    return (*cells[:cell], seat, *cells[cell + 1 :])


@cache
def worth(cells, seat):
    """By minimax, to the seat that is to move."""
    if any(all(cells[cell] == 1 - seat for cell in line) for line in TicTacToe.LINES):
        return -1
    return max((-worth(after(cells, n, seat), 1 - seat) for n in range(9) if cells[n] is None), default=0)


@cache
def opened(first):
    """After the bot's first move: its reply to a cell, or its own opening. That takes most of its effort."""
    play = Playtest(seating(TicTacToe, 2, {int(first >= 0): "search"}), seed=bytes([first + 9]) * 32)
    if first >= 0:
        play.act(0, {"type": "place", "cell": first})
    play.run_bots()
    return play


def test_search_never_loses_at_tictactoe():
    rng, outcomes = random.Random(1), Counter()
    for number in range(200):
        bot, perfect = number % 2, number % 4 < 2
        play = fork(opened(number % 9 if bot else -1 - number % 3))
        while not play.result:
            cells, moves = tuple(play.game.cells), play.legal(1 - bot)
            rng.shuffle(moves)
            best = min(moves, key=lambda move: worth(after(cells, move.cell, 1 - bot), bot))
            play.act(1 - bot, best if perfect else moves[0])
            play.run_bots()
        winners = play.result["winners"]
        outcomes[perfect, "draw" if not winners else "win" if bot in winners else "loss"] += 1
    assert outcomes[True, "draw"] == 100
    assert outcomes[False, "loss"] == 0
    assert outcomes[False, "win"] > outcomes[False, "draw"]


class Pick(Action):
    number: int


class Picking(Game):
    name = "picking"
    actions = (Pick,)
    perfect_information = True
    picks: dict[int, int] = {}  # noqa: RUF012

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls()

    def legal_actions(self, table, seat):
        return [] if seat in self.picks else [Pick(number) for number in range(3)]

    def act(self, table, seat, action):
        self.picks[seat] = action.number
        self.follow(table, seat, action.number)

    def view(self, table):
        return {}


class Odds(Picking):
    """Each number wins with its own chance."""

    def follow(self, table, seat, number):
        table.finish([0 if table.draw(10) < (2, 7, 4)[number] else 1], "luck")


class Kingmaker(Picking):
    """Seat 0 says who picks next, and that seat names the winner. A 0 wins for it half the time."""

    def follow(self, table, seat, number):
        if seat:
            table.finish([number], "named")
        elif number:
            table.turn = [number]
        else:
            table.finish([table.draw(2)], "luck")


class Together(Picking):
    """All pick at once, and a timer then gives the game to those who picked 1."""

    @classmethod
    def setup(cls, table):
        return cls()

    def follow(self, table, seat, number):
        if len(self.picks) == len(table.seats):
            table.timer("judge", 5)

    def on_timer(self, table, name):
        table.finish([seat for seat, number in self.picks.items() if number == 1], "judged")


class Endless(Picking):
    """A 0 loses. Anything else goes on for ever."""

    count: int = 0

    def follow(self, table, seat, number):
        self.picks, self.count = {}, self.count + 1
        table.turn = [1 - seat]
        if number == 0:
            table.finish([1 - seat], "zero")


class Circle(Picking):
    def follow(self, table, seat, number):
        self.picks = {}


@pytest.mark.parametrize(("game", "seats", "best"), [(Odds, 2, 1), (Kingmaker, 3, 0)])
def test_search_weighs_chance_and_what_each_seat_wants(game, seats, best):
    play = Playtest(seating(game, seats, {0: "search"}))
    play.run_bots()
    assert play.game.picks == {0: best}


def test_search_copes_with_simultaneous_turns_and_timers():
    play = Playtest(seating(Together, 3, {0: "search", 2: "search"}))
    play.run_bots()
    assert play.game.picks == {0: 1, 2: 1}
    play.act(1, Pick(0))
    play.wait(5)
    assert play.result == {"winners": [0, 2], "how": "judged"}


@pytest.mark.parametrize("game", [Endless, Circle])
def test_search_answers_in_a_game_that_never_ends(game):
    play = Playtest(seating(game, 2, {0: "search"}))
    play.run_bots(most=1)
    assert (play.result, play.turn) == (None, [1] if game is Endless else [0])


def test_search_takes_a_win_in_a_given_position():
    given = TicTacToe(cells=[0, 0, None, 1, 1, None, 0, None, None])
    play = Playtest(TicTacToe, fill="search", state=given, turn=[1])
    play.wait(60)
    assert play.away(0) + play.back(0) == []
    assert play.game == given
    play.run_bots()
    assert play.result == {"winners": [1], "how": "line"}


def test_random_plays_every_legal_action():
    plays = [Playtest(seating(Odds, 2, {0: "random"}), seed=bytes([n]) * 32) for n in range(20)]
    for play in plays:
        play.run_bots()
    assert {play.game.picks[0] for play in plays} == {0, 1, 2}


@pytest.mark.parametrize("level", ["random", "search"])
def test_a_bot_is_told_the_same_whatever_the_rooms_dice(level):
    def told(seed, entropy):
        play = Playtest(seating(TicTacToe, 2, {1: level}), seed=seed)
        play.act(0, {"type": "place", "cell": 0}, entropy)
        assert play._room.state.mix != bytes(32)
        return pickle.dumps(question(play._room))

    assert told(b"a" * 32, "one") == told(b"b" * 32, "two")


@pytest.mark.parametrize("declared", [{}, {"bot_levels": ("search",)}])
def test_a_games_own_bot_keeps_a_level_of_the_same_name(declared):
    own = classmethod(lambda cls, state, seat, level: Pick(7))
    play = Playtest(seating(Together, 2, {0: "search"}, bot=own, **declared))
    play.run_bots(most=1)
    assert play.game.picks == {0: 7}
