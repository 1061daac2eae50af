import copy
import itertools
import math
from dataclasses import asdict

import pytest

from astragal.games.ur import Ur, bots
from astragal.games.ur.bots.evaluation import Evaluation, Lot, board_name, fitted_weights
from astragal.games.ur.bots.search import Search
from astragal.rules.ur import Board, Game, RuleSet
from astragal.rules.ur._core import engine
from astragal.testing import Playtest

LEVELS = ("easy", "medium", "hard")
VARIANTS = list(itertools.product(("short", "long"), (3, 4), (0, 4), (True, False)))
MIDGAME = "1d1dxx2/1l1dl1d1/l1l1xx2 l 3 0 2 1"


def facing(position, roll, **options):
    """Light's state with this roll on the table."""
    return Playtest(Ur, {"position": position, **options}, draws=[(1 << roll) - 1]).state(0)


def play_out(levels, options, seed=1):
    """The room refuses any action that is not legal."""
    play = Playtest(Ur, options, seed=bytes([seed]) * 32)
    while play.result is None:
        (seat,) = play.turn
        play.act(seat, Ur.bot(play.state(seat), seat, levels[seat]))
    return play


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_every_level_finishes_every_rule_set(variant, monkeypatch):
    monkeypatch.setitem(bots.POSITIONS, "hard", 400)
    for pieces in range(1, 8):
        levels = ("hard", "medium") if pieces == 3 else ("medium", "easy")
        assert play_out(levels, {"rules": asdict(RuleSet(*variant, pieces))}).result["how"] == "home"


@pytest.mark.parametrize("rules", ["finkel", "masters"])
def test_bots_buy_and_use_gear(rules):
    options = {"rules": rules, "gear": {"money": 60, "rep": 20}}
    play = play_out(("medium", "easy"), options)
    for seat in (0, 1):
        assert {"gear_bought", "gear_held", "gear_ran"} <= {
            e["type"] for e in play.events if e.get("seat") == seat
        }


@pytest.mark.parametrize(
    ("position", "roll", "origin"),
    [
        ("4xx2/2d2l2/2l1xx2 l 5 0 6 0", 2, "c1"),  # a rosette before the most advanced piece
        ("4xx2/l1d5/2l1xx2 l 5 0 6 0", 2, "a2"),  # a capture before a rosette
        ("4xx2/1l3l2/4xx2 l 5 0 7 0", 1, "f2"),
    ],
)
def test_easy_is_greedy(position, roll, origin):
    assert bots.choose(facing(position, roll), 0, "easy").origin == origin


@pytest.mark.parametrize("level", ["medium", "hard"])
def test_a_searching_bot_holds_the_middle_rosette_that_easy_gives_up(level):
    state = facing("d3xx2/1d1l4/4xx2 l 6 0 5 0", 1)
    assert bots.choose(state, 0, "easy").origin == "d2"
    assert bots.choose(state, 0, level).origin == "hand"


@pytest.mark.parametrize("level", LEVELS)
def test_only_an_offered_move_is_chosen(level):
    state = facing(MIDGAME, 2)
    for _ in range(len(state["game"]["moves"])):
        offered = state["game"]["moves"]
        origin = bots.choose(state, 0, level).origin
        state["game"]["moves"] = [move for move in offered if move["from"] != origin]
        assert len(state["game"]["moves"]) == len(offered) - 1


@pytest.mark.parametrize("level", LEVELS)
def test_a_choice_depends_on_the_state_alone_and_leaves_it_alone(level):
    state = facing(MIDGAME, 1)
    before = copy.deepcopy(state)
    first = bots.choose(state, 0, level)
    bots.choose(facing(MIDGAME, 3, rules="masters"), 0, level)
    assert (bots.choose(state, 0, level), state) == (first, before)


@pytest.mark.parametrize("level", ["medium", "hard"])
@pytest.mark.parametrize("position", [MIDGAME, "4xx2/d5l1/4xxl1 l 0 5 0 6"])
def test_thinking_is_bounded_by_a_count_of_positions(level, position, monkeypatch):
    visits = []
    visit = Search.before_throw
    monkeypatch.setattr(Search, "before_throw", lambda *position: visits.append(1) or visit(*position))
    bots.choose(facing(position, 1), 0, level)
    assert 0 < len(visits) <= bots.POSITIONS[level] + 1  # the last call only finds the budget spent


def test_a_forced_move_takes_no_thought(monkeypatch):
    monkeypatch.setattr(Search, "before_throw", None)
    assert bots.choose(facing("4xx2/8/4xx2 l 7 0 7 0", 2), 0, "hard").origin == "hand"


def lights_chance(game, evaluation, depth):
    """Plain expectiminimax on the public rules."""
    if game.is_over:
        return float(game.winner == "light")
    seat = int(game.side == "dark")
    if not depth:
        forces = evaluation.engine.forces(game.board)
        return abs(seat - evaluation.chance(forces[seat], forces[1 - seat], seat))
    ways, total = evaluation.engine.rules.ways, 0
    for roll, count in enumerate(ways):
        values = []
        for move in game.moves(roll) or [None]:
            game.apply(move) if move else game.forfeit()
            values.append(lights_chance(game, evaluation, depth - 1))
            game.undo()
        total += count * (min if seat else max)(values)
    return total / sum(ways)


@pytest.mark.parametrize("rules", ["finkel", "masters"])
@pytest.mark.parametrize("position", [MIDGAME, "4xx1d/6l1/4xxl1 l 0 5 0 6"])
def test_the_search_agrees_with_plain_expectiminimax(rules, position):
    core = engine(RuleSet.of(rules))
    evaluation = Evaluation(core, [Lot.of(core.rules)] * 2)
    value = Search(evaluation, math.inf).before_throw(*core.forces(Board.parse(position)), 0, 3)
    assert value == pytest.approx(lights_chance(Game(rules, position), evaluation, 3))


@pytest.mark.parametrize("gear", [{"shielded": True}, {"blank_roll": 2}], ids=str)
def test_the_search_respects_the_opponents_gear(gear):
    core = engine(RuleSet())
    forces, plain = core.forces(Board.parse(MIDGAME)), Lot.of(core.rules)
    without, against = (
        Search(Evaluation(core, [plain, dark]), math.inf).before_throw(*forces, 0, 2)
        for dark in (plain, Lot.of(core.rules, **gear))
    )
    assert against < without


def test_every_board_has_weights():
    assert set(fitted_weights()) == {board_name(RuleSet(*variant)) for variant in VARIANTS}
