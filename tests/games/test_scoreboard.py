import random

import pytest

from astragal.games.scoreboard import Scoreboard
from astragal.testing import Playtest, Refused

LARGEST = 2**53 - 1
LIVES = {"default_score": 2, "step_method": "dec", "defeat": {"op": "<=", "value": 0}}


def board(**options):
    return Playtest(Scoreboard, options)


def send(play, by, type, *values, **fields):
    """An action's events, each as a tuple of its values."""
    action = {"type": type, **({"values": values} if values else {}), **fields}
    return [tuple(event.values()) for event in play.act(by, action)]


def refusal(play, by, type, *values, **fields):
    before = play.state()
    with pytest.raises(Refused) as refused:
        send(play, by, type, *values, **fields)
    assert play.state() == before
    return refused.value


def scores(play):
    return [entry["score"] for entry in play.state()["scores"]]


def test_options_are_filled_in_from_the_preset_and_override_it():
    options = board(preset="darts_301", default_score=501.0, invalid=None).state()["room"]["options"]
    assert options == {
        "preset": "darts_301",
        "default_name": "Player",
        "default_score": 501,
        "default_step": 1,
        "step_method": "dec",
        "priority": "lose",
        "victory": {"op": "==", "value": 0},
        "defeat": None,
        "invalid": None,
        "players": 2,
        "ends": True,
        "listed": False,
        "clock": None,
    }
    assert type(options["default_score"]) is type(options["victory"]["value"]) is int


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("preset", "cricket"),
        ("players", 0),
        ("players", 17),
        ("players", True),
        ("players", []),
        ("players", ["a"] * 17),
        ("players", ["a" * 33]),
        ("default_name", "a" * 33),
        ("default_score", LARGEST + 1),
        ("default_score", True),
        ("default_step", "1"),
        ("step_method", "up"),
        ("priority", "draw"),
        ("victory", {"op": "=", "value": 1}),
        ("defeat", {"op": "<"}),
        ("invalid", {"op": "<", "value": 0, "or": 1}),
        ("target", 20),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value):
    with pytest.raises(Refused, match=option) as refused:
        board(**{option: value})
    assert refused.value.code == "bad_request"


def test_darts_with_a_bust_and_a_checkout():
    play = board(preset="darts_301", default_score=40)
    assert send(play, 1, "subtract", 60) == [("score_refused", 1, 40)]
    assert send(play, 1, "subtract", 20, 30, 20) == [("scored", 1, 20), ("score_refused", 1, 20)]
    scored, victory, decided = send(play, 1, "subtract", 20)
    assert (scored, victory) == (("scored", 1, 0), ("victory", 1, "p1", 0))
    view = play.state()["game"]
    assert decided == ("decided", [1], "victory", view["decision"]["deadline"])
    assert view["can_undo"] == [1]
    assert view["changes"][-1] == {"seat": 1, "before": 20, "after": 0, "by": 1}

    assert play.wait(29.9) == []
    assert [event["type"] for event in play.wait(0.1)] == ["finished"]
    assert play.result == {"winners": [1], "how": "victory"}
    assert (play.state()["game"]["decision"], play.state()["game"]["can_undo"]) == (None, [])
    assert refusal(play, 1, "undo").code == "not_playing"


def test_values_after_the_deciding_one_are_not_played():
    play = board(preset="first_to_20")
    send(play, 0, "add", 19, 1, 1)
    assert scores(play) == [20, 0]


def test_a_decided_game_takes_only_undo_and_finish():
    play = board(preset="first_to_20", players=3)
    send(play, 2, "step")
    send(play, 1, "add", 20)
    for refused in (
        refusal(play, 0, "add", 1),
        refusal(play, 1, "rename", name="Champion"),
        refusal(play, 2, "resign"),
        refusal(play, 2, "undo"),
        refusal(play, 0, "undo", seat=2),
    ):
        assert refused.reason == "decided"
    assert refusal(play, 1, "finish").reason == "not_host"
    send(play, 0, "finish")
    assert play.result == {"winners": [1], "how": "victory"}


@pytest.mark.parametrize("by", [0, 1])
def test_the_host_or_the_scorer_undoes_the_deciding_change(by):
    play = board(preset="first_to_20")
    send(play, 1, "add", 200)
    play.wait(20)
    assert send(play, by, "undo") == [("undone", 1, 0)]
    assert play.state()["scores"][1]["has_won"] is False
    assert play.wait(20) == []
    send(play, 0, "add", 20)
    assert play.wait(29) == []
    play.wait(1)
    assert play.result["winners"] == [0]


def test_a_decision_that_ends_on_the_old_score_can_be_undone():
    play = board(victory={"op": "==", "value": 0})
    send(play, 0, "set", 5, 0)
    assert send(play, 0, "undo") == [("undone", 0, 0)]
    assert play.state()["game"]["decision"] is None


def test_undo_takes_back_a_whole_action_of_ones_own():
    play = board()
    send(play, 0, "add", 1, 2)
    send(play, 1, "add", 5)
    send(play, 0, "add", 7, seat=1)
    send(play, 0, "add", 0)
    assert refusal(play, 1, "undo", seat=0).reason == "not_host"
    assert send(play, 0, "undo") == [("undone", 1, 5)]
    assert send(play, 0, "undo") == [("undone", 0, 0)]
    assert refusal(play, 0, "undo").reason == "nothing_to_undo"
    assert send(play, 0, "undo", seat=1) == [("undone", 1, 0)]


def test_the_last_twenty_changes_can_be_undone():
    play = board(players=["Ada", "Bo"])
    for number in range(25):
        send(play, 0, "step", seat=number % 2)
    for _ in range(20):
        send(play, 0, "undo")
    assert scores(play) == [3, 2]
    assert refusal(play, 0, "undo").reason == "nothing_to_undo"


def test_defeats_that_leave_one_player_decide():
    play = board(**LIVES, players=3)
    assert send(play, 0, "step", times=2)[-1] == ("defeat", 0, "p0", 0)
    assert send(play, 2, "step", times=2)[-1][:3] == ("decided", [1], "defeat")


def test_a_lone_player_can_lose():
    play = board(**LIVES, players=1)
    send(play, 0, "step", times=2)
    play.wait(30)
    assert play.result == {"winners": [], "how": "defeat"}


@pytest.mark.parametrize(
    ("priority", "told", "winner"),
    [
        ("lose", ["defeat"], 1),
        ("win", ["victory"], 0),
        ("win_lose", ["victory", "defeat"], 0),
        ("lose_win", ["defeat", "victory"], 1),
    ],
)
def test_the_first_callback_decides(priority, told, winner):
    both = {"op": ">", "value": 0}
    play = board(victory=both, defeat=both, priority=priority)
    _, *callbacks, decided = send(play, 0, "step")
    assert ([callback[0] for callback in callbacks], decided[1]) == (told, [winner])


@pytest.mark.parametrize(
    ("final", "winners"), [([20, 25, 3], [0, 1]), ([1, 2, 3], []), ([-1, 2, -1], [1]), ([20, -1, 3], [0])]
)
def test_an_endless_game_is_finished_by_its_host(final, winners):
    play = board(preset="first_to_20", defeat={"op": "<", "value": 0}, players=3, ends=False)
    for seat, score in enumerate(final):
        send(play, seat, "set", score)
    assert play.wait(3600) == []
    assert [event[0] for event in send(play, 0, "finish")] == ["finished"]
    assert play.result == {"winners": winners, "how": "finished"}


def test_a_scorekeeper_holds_every_seat():
    play = board(preset="first_to_20", players=["Ada", None, "<b>\x1b[2J"], default_name="Guest")
    assert [entry["name"] for entry in play.state()["scores"]] == ["Ada", "Guest", "<b>[2J"]
    assert send(play, 0, "rename", name="Bo", seat=1) == [("renamed", 1, "Bo")]
    assert refusal(play, 0, "resign").reason == "scorekeeper"
    assert ("victory", 1, "Bo", 20) in send(play, 0, "set", 20, seat=1)


def test_a_name_with_nothing_to_see_becomes_the_default():
    play = board(players=["\u200b", "Bo"], default_name="Gu\nest")
    assert [entry["name"] for entry in play.state()["scores"]] == ["Guest", "Bo"]
    assert send(play, 0, "rename", name="\u202eAl", seat=1) == [("renamed", 1, "Al")]
    assert send(play, 0, "rename", name="\u3164", seat=1) == [("renamed", 1, "Guest")]
    assert board(default_name="\u200b").state()["room"]["options"]["default_name"] == "Player"


def test_only_the_host_names_another_seat():
    play = board()
    assert refusal(play, 1, "add", 1, seat=0).reason == "not_host"
    assert refusal(play, 1, "rename", name="Loser", seat=0).reason == "not_host"
    assert [refusal(play, 0, "step", seat=seat).reason for seat in (-1, 2)] == ["no_seat", "no_seat"]
    assert send(play, 1, "step", seat=1) == [("scored", 1, 1)]


def test_the_others_play_on_without_someone_who_resigns():
    play = board(players=3)
    send(play, 1, "step")
    assert send(play, 1, "resign") == [("resigned", 1)]
    assert (play.result, play.state()["game"]["can_undo"]) == (None, [])
    assert refusal(play, 1, "step").reason == refusal(play, 1, "resign").reason == "resigned"
    assert ("victory", 2, "p2", 0) in send(play, 0, "resign")
    assert play.result == {"winners": [2], "how": "resigned"}


def test_a_clock_never_runs_as_nobody_has_the_turn():
    play = board(clock={"per_move": 60})
    send(play, 0, "step")
    assert play.wait(3600) == []


def test_tenths_add_up():
    play = board(victory={"op": "==", "value": 0.3})
    assert ("victory", 0, "p0", 0.3) in send(play, 0, "add", 0.1, 0.2)


@pytest.mark.parametrize(
    ("start", "type", "value", "reason"),
    [
        (LARGEST - 1, "add", 1, "too_large"),
        (1 - LARGEST, "subtract", 1, "too_large"),
        (2**52, "add", 0.5, "inexact"),
        (1, "add", 1e-20, "inexact"),
    ],
)
def test_a_score_that_json_cannot_carry_is_refused_whole(start, type, value, reason):
    assert refusal(board(default_score=start), 0, type, 1, value).reason == reason


@pytest.mark.parametrize(
    ("type", "field", "value"),
    [
        ("add", "values", [1] * 101),
        ("add", "values", [-1]),
        ("add", "values", [True]),
        ("add", "values", ["1"]),
        ("add", "values", 1),
        ("subtract", "values", [1e308]),
        ("set", "values", [LARGEST + 1]),
        ("set", "values", [-(10**400)]),
        ("step", "times", 10**9),
        ("step", "times", -1),
        ("step", "times", 1.5),
        ("step", "seat", True),
        ("rename", "name", "a" * 33),
    ],
)
def test_a_bad_action_is_refused_by_name(type, field, value):
    refused = refusal(board(), 0, type, **{field: value})
    assert refused.code == "bad_request"
    assert field in refused.message


def test_settings_that_amount_to_a_preset_are_spelled_as_it_so_that_quickplay_pairs_them():
    spelled_out = board(victory={"op": ">=", "value": 20.0}).state()["room"]["options"]
    assert spelled_out == board(preset="first_to_20").state()["room"]["options"]
    assert board(victory={"op": ">=", "value": 21}).state()["room"]["options"]["preset"] is None


@pytest.mark.parametrize("seed", range(12))
def test_any_run_of_actions_leaves_a_board_that_the_host_can_finish(seed):
    chance = random.Random(seed)
    priority = chance.choice(["lose", "win", "win_lose", "lose_win"])
    play = board(**LIVES, victory={"op": ">", "value": 6}, players=4, priority=priority, ends=seed % 4 > 0)
    for _ in range(80):
        kind = chance.choices(["add", "subtract", "set", "step", "undo", "resign"], [4, 4, 4, 4, 12, 1])[0]
        values = chance.choices([0, 1, 2, 0.1, 5, LARGEST], k=2) if kind in ("add", "subtract", "set") else []
        before, (by, seat) = scores(play), chance.choices(range(4), k=2)
        try:
            events = send(play, by, kind, *values, **({"seat": seat} if by == 0 and kind != "resign" else {}))
        except Refused as refused:
            assert refused.code in ("illegal_action", "not_playing") and scores(play) == before
            continue
        for _, changed, score in (event for event in events if event[0] in ("scored", "undone")):
            before[changed] = score
        assert scores(play) == before
    if not play.result:
        send(play, 0, "finish")
    assert not set(play.result["winners"]) & set(play.game.resigned)


def test_a_visit_counts_busts_and_is_undone_whole():
    play = board(preset="darts_301", players=["Ada", "Bo"])

    def standing():
        view = play.state()["game"]
        return scores(play), view["turn"], [tuple(visit.values()) for visit in view["visits"]]

    assert send(play, 0, "visit", 60, 60, 60) == [("scored", 0, 121), ("visited", 0, 180, False)]
    assert send(play, 0, "visit", 0) == [("visited", 1, 0, False)]
    assert send(play, 0, "visit", 60, 60, 60) == [("score_refused", 0, 121), ("visited", 0, 180, True)]
    assert standing() == ([121, 301], 1, [(0, 180, False), (1, 0, False), (0, 180, True)])
    send(play, 0, "undo")
    assert standing() == ([121, 301], 0, [(0, 180, False), (1, 0, False)])
    send(play, 0, "undo")
    assert standing() == ([121, 301], 1, [(0, 180, False)])
    assert send(play, 0, "visit", 121, seat=0)[-1][:2] == ("decided", [0])
    assert (standing()[1], refusal(play, 0, "visit", 1).reason) == (None, "decided")
    send(play, 0, "undo")
    assert standing() == ([121, 301], 0, [(0, 180, False)])


def test_the_turn_skips_a_seat_that_has_resigned():
    play = board(players=3)
    send(play, 0, "visit", 0.1, 0.2)
    send(play, 1, "resign")
    assert (scores(play)[0], play.state()["game"]["turn"]) == (0.3, 2)
    assert refusal(play, 2, "visit", LARGEST, LARGEST).reason == "too_large"


@pytest.mark.parametrize(
    ("points", "best", "winners"),
    [(30, "highest", [0]), (30, "lowest", [1, 2]), (0, "highest", []), (30, None, [])],
)
def test_finish_may_give_an_undecided_game_to_the_best_score(points, best, winners):
    play = board(players=3)
    send(play, 0, "add", points)
    send(play, 0, "finish", best=best)
    assert play.result == {"winners": winners, "how": "finished"}
