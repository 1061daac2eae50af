"""Plain Ur in a room: options, throws and passes, matches and takebacks."""

import random

import msgspec
import pytest

from astragal.games.ur import Ur, game
from astragal.rules import ur
from astragal.testing import Playtest, Refused
from tests.support.ur import BLANK, FOUR, ONE, THREE, TWO, move, refusal, types

START = "4xx2/8/4xx2 l 7 0 7 0"
ALMOST_HOME = "4xxd1/8/4xxl1 l 0 6 0 6"
ASK = {"type": "takeback"}


def answer(accept):
    return {"type": "answer_takeback", "accept": accept}


def light_first(*draws, **options):
    return Playtest(Ur, {"first": "light", **options}, draws=draws)


def test_the_first_side_is_drawn_and_the_server_throws():
    play = Playtest(Ur, draws=[1, 0b1010])
    assert play.events[-2:] == [
        {"type": "game_started", "number": 1, "first": 1, "position": "4xx2/8/4xx2 d 7 0 7 0", "draw": 0},
        {"type": "rolled", "seat": 1, "draw": 1, "dice": [0, 1, 0, 1], "roll": 2},
    ]
    assert play.state()["game"] == {
        "number": 1,
        "position": "4xx2/8/4xx2 d 7 0 7 0",
        "ply": 0,
        "turn": 1,
        "dice": [0, 1, 0, 1],
        "roll": 2,
        "moves": [{"from": "hand", "to": "c3", "captures": False, "rosette": False}],
        "takeback": None,
    }
    assert play.turn == [1]
    assert not {"gear", "catalogue"} & set(play.state())


def test_the_server_passes_until_someone_can_move():
    play = light_first(ONE, BLANK, BLANK, TWO)
    events = play.act(0, move("HAND"))
    assert events[0] == {
        "type": "moved",
        "seat": 0,
        "from": "hand",
        "to": "d1",
        "captures": False,
        "rosette": False,
    }
    assert types(events[1:]) == ["rolled", "passed", "rolled", "passed", "rolled"]
    assert (play.turn, play.state()["game"]["ply"]) == ([1], 3)


def test_a_blank_is_worth_four_under_masters():
    view = light_first(BLANK, rules="masters").state()["game"]
    assert (view["dice"], view["roll"]) == ([0, 0, 0], 4)


@pytest.mark.parametrize(
    ("origin", "reason"),
    [
        ("z9", "bad_move"),
        ("home", "bad_move"),
        ("c2", "no_piece"),
        ("d2", "not_your_piece"),
        ("b1", "own_piece"),
        ("b2", "safe_rosette"),
        ("g1", "overshoot"),
    ],
)
def test_an_illegal_move_has_a_reason(origin, reason):
    play = light_first(TWO, position="4xx2/ll1d4/1l2xxl1 l 3 0 6 0")
    assert refusal(play, 0, move(origin)) == reason


def test_a_double_click_is_stale():
    play = light_first(FOUR, ONE)
    play.act(0, move("hand", ply=0))
    assert refusal(play, 0, move("hand", ply=0)) == "stale"
    assert refusal(play, 1, move("hand", ply=1)) == "not_your_turn"


def test_plain_ur_refuses_gear():
    assert refusal(light_first(ONE), 0, {"type": "buy", "kind": "torch"}) == "no_gear"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"rules": {}, "first_to": 1, "gear": False, "position": None}),
        (
            {"rules": "masters"},
            {"rules": {"route": "long", "dice": 3, "zero_rolls": 4, "safe_rosettes": False}},
        ),
        ({"rules": {"pieces": 3}}, {"rules": {"pieces": 3, "dice": 4}}),
        ({"first": "light"}, {"position": START}),
        ({"position": "4xx2/44/4xx2 d 6 1 7 0"}, {"position": "22xx2/8/4xx2 l 6 1 7 0", "first": "dark"}),
        ({"gear": True}, {"gear": {"money": 0}}),
    ],
)
def test_equal_options_have_one_spelling(one, other):
    options = Playtest(Ur, one).state()["room"]["options"]
    assert Playtest(Ur, other).state()["room"]["options"] == options
    assert Playtest(Ur, options).state()["room"]["options"] == options


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"rules": "bell"}, "rules"),
        ({"rules": {"pieces": 8}}, "pieces"),
        ({"rules": {"safe_rosette": True}}, "safe_rosette"),
        ({"position": ""}, "position"),
        ({"position": "8/8/8 l 7 0 7 0"}, "no cell e3"),
        ({"position": START, "rules": {"pieces": 5}}, "does not add up"),
        ({"position": "l3xx2/8/4xx2 l 6 0 7 0"}, "off its route"),
        ({"position": "4xx2/8/4xx2 l 7 0 0 7"}, "already won"),
        ({"first": "l"}, "first"),
        ({"first_to": 0}, "first_to"),
        ({"first_to": 100}, "first_to"),
        ({"bot": "perfect"}, "bot"),
        ({"gear": {"money": -1}}, "money"),
        ({"gear": {"rep": 10**30}}, "rep"),
    ],
)
def test_bad_options_are_refused_by_name(options, named):
    with pytest.raises(Refused, match=named) as refused:
        Playtest(Ur, options)
    assert refused.value.code == "bad_request"


def test_a_match_alternates_the_first_side_and_ends_by_the_score():
    play = light_first(ONE, BLANK, ONE, position=ALMOST_HOME, first_to=2)
    events = play.act(0, move("g1"))
    assert types(events) == ["moved", "game_over", "game_started", "rolled", "passed", "rolled"]
    assert events[1:3] == [
        {"type": "game_over", "number": 1, "winner": 0, "how": "home"},
        {"type": "game_started", "number": 2, "first": 1, "position": "4xxd1/8/4xxl1 d 0 6 0 6"},
    ]
    assert refusal(play, 0, ASK) == "nothing_to_undo"

    assert types(play.act(0, move("g1"))) == ["moved", "game_over", "victory", "defeat", "finished"]
    state = play.state()
    assert play.result == {"winners": [0], "how": "home"}
    assert [(s["score"], s["has_won"], s["has_lost"]) for s in state["scores"]] == [
        (2, True, False),
        (0, False, True),
    ]
    assert state["game"]["position"] == "4xxd1/8/4xx2 d 0 7 0 6"
    assert (state["game"]["turn"], state["game"]["moves"]) == (None, [])


def test_resigning_ends_the_whole_match():
    play = light_first(ONE, ONE, first_to=5)
    play.act(0, move("hand"))
    play.act(0, ASK)
    assert types(play.act(0, {"type": "resign"})) == ["victory", "defeat", "finished"]
    view = play.state()["game"]
    assert play.result == {"winners": [1], "how": "resigned"}
    assert (view["turn"], view["moves"], view["takeback"]) == (None, [], None)


def test_the_ply_cap_draws_a_single_game():
    play = light_first(ONE, *[BLANK] * (ur.PLY_CAP - 1))
    events = play.act(0, move("hand"))
    assert events[-2] == {"type": "game_over", "number": 1, "winner": None, "how": "ply_cap"}
    assert (play.result, play.game.ply) == ({"winners": [], "how": "ply_cap"}, ur.PLY_CAP)


def test_a_drawn_game_of_a_match_scores_for_nobody(monkeypatch):
    monkeypatch.setattr(game, "PLY_CAP", 1)
    play = light_first(ONE, ONE, first_to=2)
    assert types(play.act(0, move("hand"))) == ["moved", "game_over", "game_started", "rolled"]
    assert [score["score"] for score in play.state()["scores"]] == [0, 0]
    assert (play.turn, play.state()["game"]["number"]) == ([1], 2)


def test_a_win_on_the_last_ply_is_a_win(monkeypatch):
    monkeypatch.setattr(game, "PLY_CAP", 1)
    play = light_first(ONE, position=ALMOST_HOME)
    play.act(0, move("g1"))
    assert play.result == {"winners": [0], "how": "home"}


@pytest.mark.parametrize("rules", ["finkel", "masters", {"route": "long", "dice": 3, "pieces": 4}], ids=str)
def test_a_whole_game_agrees_with_the_library(rules):
    chance = random.Random(1)
    play, mirror = light_first(rules=rules), ur.Game(rules)
    events = play.events[:]
    while True:
        for event in events:
            if event["type"] == "rolled":
                roll = event["roll"]
            elif event["type"] == "passed":
                assert not mirror.moves(roll) and mirror.forfeit()
            elif event["type"] == "moved":
                assert mirror.apply(mirror.find(f"{event['from']}-{event['to']}", roll))
        view = play.state()["game"]
        assert (view["position"], view["ply"]) == (mirror.position, mirror.ply)
        assert [tuple(offer.values()) for offer in view["moves"]] == [
            (legal.from_, legal.to, legal.captures, legal.rosette) for legal in mirror.moves(roll)
        ]
        if mirror.is_over:
            break
        events = play.act(view["turn"], move(chance.choice(view["moves"])["from"]))
    assert play.result["winners"] == [int(mirror.winner == "dark")]


def test_a_takeback_restores_the_throw_and_later_throws_are_new():
    play = light_first(TWO, THREE, ONE)
    before = play.state()["game"]
    play.act(0, move("hand"))
    play.act(1, move("hand"))
    assert play.act(0, ASK) == [{"type": "takeback_asked", "seat": 0}]
    assert play.state()["game"]["takeback"] == 0
    assert play.act(1, answer(True)) == [{"type": "took_back", "seat": 0, "position": START, "ply": 0}]
    assert (play.state()["game"], play.turn) == (before, [0])
    assert refusal(play, 0, ASK) == refusal(play, 1, ASK) == "nothing_to_undo"
    assert play.act(0, move("hand"))[1]["draw"] == 3


def test_an_earlier_move_of_the_opponent_can_still_be_taken_back():
    play = light_first(TWO, THREE, ONE)
    before = play.state()["game"]
    play.act(0, move("hand"))
    play.act(1, move("hand"))
    for asker in (1, 0):
        play.act(asker, ASK)
        play.act(1 - asker, answer(True))
        assert play.turn == [asker]
    assert play.state()["game"] == before


def test_asking_and_declining_never_bring_a_new_throw():
    play = light_first(TWO, THREE)
    play.act(0, move("hand"))
    before = play.state()["game"]
    assert "rolled" not in types(play.act(0, ASK, entropy="try"))
    assert refusal(play, 0, ASK) == "already_asked"
    assert refusal(play, 0, answer(True)) == "not_asked"
    assert play.act(1, answer(False)) == [{"type": "takeback_declined", "seat": 1}]
    assert play.state()["game"] == before


def test_a_request_lapses_with_the_next_move():
    play = light_first(TWO, THREE, ONE)
    play.act(0, move("hand"))
    play.act(0, ASK)
    play.act(1, move("hand"))
    assert play.state()["game"]["takeback"] is None
    assert refusal(play, 1, answer(True)) == "not_asked"


def test_a_bot_takes_seat_one_and_allows_takebacks_at_once():
    play = light_first(TWO, THREE, bot="easy")
    assert play.state()["room"]["seats"][1]["bot"] == "easy"
    play.act(0, move("hand"))
    assert types(play.act(0, ASK)) == ["takeback_asked", "took_back"]
    assert play.turn == [0]


def test_the_stored_format_keeps_opening():
    stored = (
        b'{"turn":1,"mine":7340032,"theirs":6291460,"ply":1,"throw":7,"roll":3,'
        b'"undo":[[7340032,7340032,0,3],null],"asking":0}'
    )
    play = light_first(TWO, THREE)
    play.act(0, move("hand"))
    play.act(0, ASK)
    assert msgspec.json.decode(stored, type=Ur) == play.game
