"""The Ur library against its vectors, and the corners of its API."""

import copy
import doctest
import json
import pickle
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pytest

from astragal.rules import ur
from astragal.rules.ur import PLY_CAP, Board, Game, IllegalMove, PositionError, RuleSet

VECTORS = json.loads((Path(__file__).parents[1] / "vectors" / "ur-vectors.json").read_text())
RULE_SETS = VECTORS["rule_sets"]
START = "4xx2/8/4xx2 l 7 0 7 0"


@pytest.mark.parametrize("module", [ur, ur._board, ur._game, ur._rule_set], ids=lambda m: m.__name__)
def test_doctests(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed


def test_the_manual():
    failed, tried = doctest.testfile(str(Path(__file__).parents[2] / "docs" / "ur.md"), module_relative=False)
    assert tried and not failed


def test_presets_and_cap():
    assert Game().rules == Game("finkel").rules == RULE_SETS["finkel"]
    assert Game("masters").rules == RULE_SETS["masters"]
    assert VECTORS["ply_cap"] == PLY_CAP


def test_cases():
    for case in VECTORS["cases"]:
        game = Game(RULE_SETS[case["rules"]], case["position"])
        found = []
        for move in game.moves(case["roll"]):
            assert game.apply(move) is move
            flags = {"captures": move.captures, "rosette": move.rosette}
            found.append({"from": move.from_, "to": move.to, **flags, "after": game.position})
            assert game.undo()
        assert (found, game.winner) == (case["moves"], case.get("winner")), case


@pytest.mark.parametrize("record", VECTORS["games"], ids=lambda record: record["rules"])
def test_whole_games(record):
    game = Game(RULE_SETS[record["rules"]], first=record["first"])
    for roll, text in zip(record["rolls"], record["moves"], strict=True):
        if text == "-":
            assert not game.moves(roll) and game.forfeit()
        else:
            assert game.apply(game.find(text, roll)).text == text
    for field in ("position", "key", "ply", "winner", "how"):
        assert getattr(game, field) == record[field]


def perft(game, rolls, depth, known):
    if depth == 0 or game.is_over:
        return 1
    key = (game.position, depth)
    if key not in known:
        known[key] = 0
        for roll in rolls:
            for move in game.moves(roll) or [None]:
                assert game.apply(move) if move else game.forfeit()
                known[key] += perft(game, rolls, depth - 1, known)
                game.undo()
    return known[key]


@pytest.mark.parametrize("tree", VECTORS["perft"], ids=lambda tree: tree["rules"])
def test_perft(tree):
    rules = RuleSet.of(RULE_SETS[tree["rules"]])
    rolls = [roll for roll, ways in enumerate(rules.ways) if ways]
    counts = [count for count in tree["counts"] if count < 25_000]
    game = Game(rules, tree["position"])
    assert [perft(game, rolls, depth + 1, {}) for depth in range(len(counts))] == counts


@pytest.mark.parametrize("case", VECTORS["invalid_positions"], ids=lambda case: case["reason"])
def test_invalid_positions(case):
    for read in (Board.parse, lambda position: Game(position=position)):
        with pytest.raises(PositionError) as refusal:
            read(case["position"])
        assert refusal.value.code == case["code"]


@pytest.mark.parametrize(
    ("case", "code"),
    list(zip(VECTORS["odd_positions"], [None, None, "pieces", "route", "route"], strict=True)),
)
def test_odd_positions_are_read_but_only_sound_ones_are_played(case, code):
    assert Board.parse(case["position"]).position == case["canonical"]
    if code is None:
        assert Game(position=case["position"]).position == case["canonical"]
    else:
        with pytest.raises(PositionError) as refusal:
            Game(position=case["position"])
        assert refusal.value.code == code


@pytest.mark.parametrize(
    "rules",
    [case["rules"] for case in VECTORS["invalid_rules"]]
    + [{"pieces": True}, {"dice": 4.0}, {"zero_rolls": False}, {"safe_rosettes": 2}, {"route": ["short"]}],
    ids=repr,
)
def test_invalid_rules(rules):
    with pytest.raises(ValueError, match="rule"):
        Game(rules)


def test_keys():
    assert [[position, Board.parse(position).key] for position, _ in VECTORS["keys"]] == VECTORS["keys"]


def test_ways():
    assert RuleSet().ways == (1, 4, 6, 4, 1)
    assert RuleSet(zero_rolls=4).ways == (0, 4, 6, 4, 2)
    assert RuleSet(dice=3).ways == (1, 3, 3, 1, 0)


def test_safe_rosettes_may_be_written_as_a_number():
    assert Game({"safe_rosettes": 0}).rules["safe_rosettes"] is False


@pytest.mark.parametrize(
    "arguments", [{"first": "l"}, {"first": 0}, {"ply": -1}, {"ply": 1.0}, {"ply": True}]
)
def test_bad_arguments(arguments):
    with pytest.raises(ValueError, match=r"side|ply"):
        Game(**arguments)


@pytest.mark.parametrize("roll", [-1, 5, 1.0, "2", None, True])
def test_a_bad_roll_raises_until_the_game_is_over(roll):
    with pytest.raises(ValueError, match="roll"):
        Game().moves(roll)
    assert Game(ply=PLY_CAP).moves(roll) == []


def test_first_overrides_the_position():
    assert Game(position=START, first="dark").side == "dark"


def test_hand_and_home():
    game = Game(position="4xx2/8/4xx2 l 6 1 5 2")
    assert [game.hand("light"), game.home("light"), game.hand("dark"), game.home("dark")] == [6, 1, 5, 2]
    with pytest.raises(ValueError, match="side"):
        game.hand("white")


def test_a_move_is_a_value():
    entry, off = Game(position="4xx2/8/4xxl1 l 6 0 7 0").moves(1)
    assert (entry.from_step, entry.to_step, entry.from_cell, entry.to_cell) == (0, 1, -1, 3)
    assert (off.from_step, off.to_step, off.from_cell, off.to_cell) == (14, 15, 4, -1)
    assert (entry.home, off.home, off.rosette) == (False, True, False)
    assert str(Game("masters", "4xx2/l2d4/4xx2 l 6 0 6 0").find("A2-D2", 3)) == "3: a2-d2x*"
    with pytest.raises(FrozenInstanceError):
        entry.to = "home"


def test_apply_takes_only_a_move():
    with pytest.raises(TypeError):
        Game().apply("hand-d1")


@pytest.mark.parametrize(
    "position",
    [
        "4xx2/l2l4/4xx2 l 5 0 7 0",
        "4xx2/l2d4/4xx2 l 6 0 6 0",
        "4xx2/l7/4xx2 d 6 0 7 0",
        START,
    ],
    ids=["own piece", "safe rosette", "other side", "no piece"],
)
def test_a_stale_move_is_refused(position):
    move = Game(position="4xx2/l7/4xx2 l 6 0 7 0").find("a2-d2", 3)
    game = Game(position=position)
    assert game.apply(move) is None
    assert (game.position, game.depth) == (position, 0)


def test_a_forged_move_is_refused():
    game = Game()
    assert game.apply(replace(game.find("hand", 1), to="home", to_step=15)) is None
    assert game.position == START


@pytest.mark.parametrize(
    ("text", "roll", "reason"),
    [
        ("hand-d1", 0, "no_roll"),
        ("e1-f1", 1, "bad_move"),
        ("home-d1", 1, "bad_move"),
        ("a2-hand", 1, "bad_move"),
        ("a2-b2*", 1, "bad_move"),
        ("", 1, "bad_move"),
        ("c2-d2", 1, "no_piece"),
        ("c3", 1, "no_piece"),
        ("hand", 1, "no_piece"),
        ("d2-e2", 1, "not_your_piece"),
        ("a3", 1, "not_your_piece"),
        ("a2-c2", 1, "wrong_distance"),
        ("a2-home", 1, "wrong_distance"),
        ("a2-b2", 1, "own_piece"),
        ("a2-d2", 3, "safe_rosette"),
        ("g1-home", 2, "overshoot"),
        ("g1", 4, "overshoot"),
    ],
)
def test_find_says_why_not(text, roll, reason):
    with pytest.raises(IllegalMove) as refusal:
        Game(position="d3xx2/ll1d4/4xxl1 l 0 4 5 0").find(text, roll)
    assert refusal.value.reason == reason


def test_the_ply_cap_draws_and_undo_reopens():
    game = Game(ply=PLY_CAP - 1)
    move = game.find("hand", 1)
    assert (game.depth, game.undo(), game.forfeit()) == (0, False, True)
    assert (game.status, game.how, game.winner, game.is_over) == ("drawn", "ply_cap", None, True)
    assert (game.forfeit(), game.apply(move)) == (False, None)
    with pytest.raises(IllegalMove, match="over"):
        game.find("hand", 1)
    assert game.undo() and (game.status, game.how, game.ply) == ("ongoing", None, PLY_CAP - 1)


def test_a_win_on_the_last_ply_counts_and_passes_the_turn():
    game = Game(position="4xx2/8/4xxl1 l 0 6 7 0", ply=PLY_CAP - 1)
    game.apply(game.find("g1", 1))
    assert (game.status, game.how, game.winner, game.side) == ("won", "home", "light", "dark")


def test_light_wins_if_both_homes_are_full():
    assert Game(position="4xx2/8/4xx2 d 0 7 0 7").winner == "light"


def test_rules_and_board_are_copies():
    game = Game(ply=3)
    game.rules["pieces"] = 1
    game.board.cells["a1"] = "light"
    assert game.rules["pieces"] == 7
    assert game.board == replace(Board.parse(START), ply=3)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_plays_on_its_own(clone):
    game = Game({"pieces": 2})
    game.forfeit()
    twin = clone(game)
    assert repr(twin) == repr(eval(repr(game)))
    assert twin.undo() and (twin.depth, game.depth) == (0, 1)


@pytest.mark.parametrize("throw", [-1, 8, True, [1, 0, 1]])
def test_a_throw_that_the_dice_cannot_give_has_no_roll(throw):
    with pytest.raises(ValueError, match="3 dice is from 0 to 7"):
        RuleSet.of("masters").roll(throw)


def test_find_says_when_its_arguments_are_swapped():
    with pytest.raises(TypeError, match="and then the roll"):
        Game().find(2, "hand")
