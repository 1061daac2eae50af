import json
import math
from pathlib import Path

import pytest

from astragal.rules.score import Player, Rules

VECTORS = json.loads((Path(__file__).parents[1] / "vectors/score-vectors.json").read_text())
NOT_SCORES = [math.nan, math.inf, -math.inf, True, False, "3", [1]]


@pytest.mark.parametrize("case", VECTORS["scenarios"] + VECTORS["documented"])
def test_vectors(case):
    fired = []
    rules = Rules(
        **case["config"],
        on_victory=lambda score, name: fired.append({"kind": "victory", "score": score, "name": name}),
        on_defeat=lambda score, name: fired.append({"kind": "defeat", "score": score, "name": name}),
    )
    players = list(map(rules.new, case["players"], case.get("start_scores", [None, None])))
    for op in case["ops"]:
        player, expected = players[op["player"]], dict(op["expect"])
        call = getattr(player, op["call"])
        if expected.pop("raises", None):
            with pytest.raises(ValueError, match="negative"):
                call(*op["args"])
        else:
            assert call(*op["args"]) == expected["score"]
        found = {key: getattr(player, key)() for key in ("score", "has_won", "has_lost", "is_ok")}
        assert {**found, "fired": fired} == expected
        assert type(player.score()) is type(expected["score"])
        fired.clear()


def test_settings_are_read_and_stored():
    rules = Rules()
    assert (rules.default_name(), rules.default_score(), rules.default_step()) == ("Player", 0, 1)
    assert (rules.step_method(), rules.priority_is()) == ("inc", "lose")
    assert (rules.default_name(""), rules.default_score(-2.5), rules.default_step(2, 3)) == ("", -2.5, 3)
    assert rules.step_method("up", "dec", "inc") == rules.step_method("down") == "dec"
    assert rules.priority_is("win_lose") == rules.priority_is("draw") == "win_lose"
    assert repr(rules.new()) == "<Player '': -2.5>"


def test_a_setting_reaches_its_own_players_at_once_and_fires_nothing():
    fired = []
    ours, theirs = Rules(on_victory=lambda *args: fired.append(args)), Rules()
    ada, bo = ours.new("Ada", 5), theirs.new("Bo", 5)
    ours.victory_is(lambda score: score == 5)
    assert (ada.has_won(), bo.has_won(), fired) == (True, False, [])


@pytest.mark.parametrize("nothing", [None, lambda score: None])
def test_a_condition_can_be_removed(nothing):
    rules = Rules(invalid=lambda score: True, defeat=lambda score: True)
    rules.invalidate_if(nothing)
    rules.defeat_is(nothing)
    player = rules.new()
    assert player.step() == 1
    assert player.has_lost() is False


def test_the_other_callback_does_not_stand_in():
    fired = []
    Rules(victory=bool, defeat=bool, on_victory=lambda *args: fired.append(args)).new().step()
    assert fired == []


def test_the_listener_hears_each_outcome_before_its_callback():
    heard = []
    rules = Rules(victory=bool, defeat=bool, invalid=lambda score: score > 5, priority="win_lose")
    rules.on_victory_do(lambda score, name: heard.append((score, name)))
    player = Player(rules, "Ada", listener=heard.append)
    player.name("Bo")
    player.score(0, 9, 3)
    assert heard == ["refused", "changed", "victory", (3, "Bo"), "defeat"]
    assert player.restore(9) == 9
    assert len(heard) == 5


@pytest.mark.parametrize("bad", NOT_SCORES)
@pytest.mark.parametrize("method", ["add", "subtract", "score"])
def test_a_bad_value_changes_nothing(method, bad):
    player = Rules().new()
    with pytest.raises(ValueError, match="finite number"):
        getattr(player, method)(1, bad)
    assert player.score() == 0


@pytest.mark.parametrize("bad", NOT_SCORES)
def test_a_bad_setting_changes_nothing(bad):
    rules = Rules()
    for call in (rules.default_score, lambda bad: rules.default_step(bad, 2), lambda bad: rules.new("", bad)):
        with pytest.raises(ValueError, match="finite number"):
            call(bad)
    assert (rules.default_score(), rules.default_step()) == (0, 1)


@pytest.mark.parametrize("count", [-1, 1.5, True, math.inf])
def test_a_bad_number_of_steps(count):
    with pytest.raises(ValueError, match="number of steps"):
        Rules().new().step(count)


@pytest.mark.parametrize(
    "condition",
    [20, ">= 20", {}, {"op": ">="}, {"op": "=", "value": 1}, {"op": [], "value": 1}]
    + [{"op": ">", "value": bad} for bad in NOT_SCORES],
)
def test_a_malformed_condition_leaves_the_old_one(condition):
    rules = Rules(victory={"op": "==", "value": 0})
    with pytest.raises(ValueError, match="victory"):
        rules.victory_is(condition)
    assert rules.new().has_won()


@pytest.mark.parametrize("setting", ["step_method", "priority", "on_victory"])
def test_the_constructor_refuses_a_mistake(setting):
    with pytest.raises(ValueError, match="'sideways'"):
        Rules(**{setting: "sideways"})


def test_fractions_add_as_written_and_integers_stay_exact():
    player = Rules(default_step=0.1, victory={"op": "==", "value": 1}).new()
    assert player.step(10) == 1
    assert player.has_won()
    assert Rules().new(score=10**30).add(1) == 10**30 + 1


def test_a_sum_past_the_largest_float_is_refused():
    player = Rules().new(score=1e308)
    with pytest.raises(ValueError, match="too large"):
        player.add(1e308)
    assert player.score() == 1e308


def test_steps_of_no_size_end_at_once():
    assert Rules(default_step=0).new().step(10**18) == 0
