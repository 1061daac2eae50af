"""What holds in every game of Ur, over seeded random play."""

import itertools
import random

import pytest

from astragal.rules.ur import Board, Game, IllegalMove, PositionError, RuleSet
from astragal.rules.ur._board import CELLS

VARIANTS = list(itertools.product(["short", "long"], [3, 4], [0, 4], [True, False]))


def snapshot(game):
    return game.board, game.position, game.key, game.status, game.depth


def random_play(variant):
    """Yield the game and its roll before each ply, for a whole game with few pieces and one with all."""
    chance = random.Random(repr(variant))
    for pieces in (chance.randint(1, 6), 7):
        rules = RuleSet(*variant, pieces)
        game = Game(rules)
        while not game.is_over:
            roll = rules.roll(chance.getrandbits(rules.dice))
            yield game, roll
            moves = game.moves(roll)
            assert game.apply(chance.choice(moves)) if moves else game.forfeit()
        yield game, 0


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_pieces_are_conserved_and_positions_round_trip(variant):
    for game, roll in random_play(variant):
        board = game.board
        for side in ("light", "dark"):
            standing = list(board.cells.values()).count(side)
            assert game.hand(side) + standing + game.home(side) == game.rules["pieces"]
        assert board.position == game.position
        assert Game(game.rules, game.position).moves(roll) == game.moves(roll)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_undo_is_exact_all_the_way_back(variant):
    histories = {}
    for game, _ in random_play(variant):
        histories.setdefault(game, []).append(snapshot(game))
    for game, history in histories.items():
        while history:
            assert snapshot(game) == history.pop()
            assert game.undo() == bool(history)


@pytest.mark.parametrize("variant", VARIANTS[::3], ids=str)
def test_find_accepts_exactly_the_legal_moves(variant):
    for game, roll in random_play(variant):
        found = set()
        for origin in ("hand", *CELLS):
            try:
                found.add(game.find(origin, roll))
            except IllegalMove as refusal:
                assert refusal.reason != "shielded"
        assert found == set(game.moves(roll))


def test_any_text_is_refused_or_round_trips():
    chance = random.Random(1)
    read = 0
    for _ in range(5000):
        letters = list("1d2xx1d/l1dd1l1l/2l1xx2 l 2 1 2 1")
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(letters))
            letters[at : at + chance.randint(0, 1)] = chance.choices("ldx/ 01278\n²", k=chance.randint(0, 1))
        try:
            board = Board.parse("".join(letters))
        except PositionError:
            continue
        read += 1
        assert Board.parse(board.position) == board
    assert read > 100


@pytest.mark.parametrize("route", ["short", "long"])
def test_any_board_is_refused_or_can_be_played_to_its_end(route):
    chance = random.Random(route)
    played = 0
    for _ in range(200):
        cells = {
            cell: chance.choice(["light", "dark"]) for cell in chance.sample(CELLS, chance.randint(0, 4))
        }
        homes = {side: chance.randint(0, 2) for side in ("light", "dark")}
        hands = {side: abs(3 - homes[side] - list(cells.values()).count(side)) for side in homes}
        board = Board(cells, hands, homes, chance.choice(list(homes)))
        try:
            game = Game({"route": route, "pieces": 3}, board.position)
        except PositionError as error:
            assert error.code in ("route", "pieces")
            continue
        played += 1
        assert game.board == board
        while not game.is_over:
            moves = game.moves(chance.randint(1, 3))
            assert game.apply(moves[-1]) if moves else game.forfeit()
        assert game.how == "home"
    assert 50 < played < 200
