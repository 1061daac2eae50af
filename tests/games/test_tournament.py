"""The tournament as a game, with its matches' results made up."""

from random import Random

import pytest

from astragal.games.tournament import Tournament
from astragal.testing import Playtest, Refused


def tournament(entrants, **options):
    return Playtest(Tournament, {"players": entrants, **options}, players=entrants)


def in_play(play):
    """The names of the open matches, by their seats."""
    return {
        tuple(int(player[1:]) for player in each["players"]): name for name, each in play.requests.items()
    }


def report(play, seats, winners, how="played"):
    return play.answer(in_play(play)[seats], {"winners": [seats.index(each) for each in winners], "how": how})


def close_as_asked(play):
    for name, request in play.requests.items():
        if "close" in request:
            play.answer(name, request["close"])


def test_a_knockout_from_start_to_finish():
    play = tournament(3)
    (match,) = play.requests.values()
    assert (match["game"], match["options"]) == ("ur", {"clock": {"per_move": 60}, "start_within": 120})
    assert play.state()["game"]["pairings"] == [
        {"round": 1, "seats": [0], "room": None, "result": {"winners": [0], "how": "bye"}},
        {"round": 1, "seats": [1, 2], "room": match["id"], "result": None},
    ]
    where = {"round": 1, "seats": [1, 2], "room": match["id"]}
    assert report(play, (1, 2), [2]) == [
        {"type": "match_finished", **where, "winners": [2], "how": "played"},
        {"type": "round_started", "round": 2},
    ]
    with pytest.raises(Refused, match="you are out"):
        play.act(1, {"type": "resign"})
    report(play, (2, 0), [2])
    assert play.result == {"winners": [2], "how": "standings", "ranks": [2, 3, 1]}


def test_one_who_withdraws_loses_their_match_and_is_paired_no_more():
    play = tournament(4, system="round_robin")
    report(play, (0, 3), [0])
    play.act(0, {"type": "resign"})
    play.act(1, {"type": "resign"})
    with pytest.raises(Refused, match="you are out"):
        play.act(1, {"type": "resign"})
    close_as_asked(play)
    assert play.state()["game"]["pairings"][0]["result"] == {"winners": [2], "how": "withdrawn"}
    report(play, next(iter(in_play(play))), [3])
    assert play.result == {"winners": [3], "how": "standings", "ranks": [3, 4, 2, 1]}


def test_a_round_that_takes_too_long_is_drawn_and_its_own_start_within_does_not_end_it():
    play = tournament(2, start_within=10)
    play.wait(6 * 3600)
    close_as_asked(play)
    assert play.state()["game"]["pairings"][0]["result"] == {"winners": [], "how": "overtime"}
    assert play.result["winners"] == [0]


def test_a_chosen_clock_is_kept_and_sets_no_limit_to_a_round():
    play = tournament(2, options={"clock": {"per_move": 86_400}})
    play.wait(20 * 86_400)
    (match,) = play.requests.values()
    assert match["options"]["clock"] == {"per_move": 86_400} and "close" not in match


@pytest.mark.parametrize("system", ["knockout", "round_robin", "swiss"])
def test_nothing_stalls_it(system):
    for seed in range(30):
        dice = Random(seed)
        entrants = dice.randint(2, 9)
        play = Playtest(Tournament, {"players": 9, "system": system}, players=entrants)
        while not play.result:
            name = dice.choice(list(play.requests))
            match dice.randrange(6):
                case 0:
                    play.answer(name, error="the room has expired")
                case 1:
                    quitter = int(dice.choice(play.requests[name]["players"])[1:])
                    if quitter not in play.game.withdrawn:
                        play.act(quitter, {"type": "resign"})
                case _:
                    winners = dice.choice([[], [0], [1], [0, 1]])
                    play.answer(name, {"winners": winners, "how": dice.choice(["played", "no_show"])})
        result, withdrawn = play.result, play.game.withdrawn
        assert len(result["ranks"]) == entrants and not play.requests
        assert all(result["ranks"][seat] == 1 and seat not in withdrawn for seat in result["winners"])
        assert result["winners"] or withdrawn


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"players": 65}, "players"),
        ({"system": "round_robin", "players": 17}, "up to 16"),
        ({"rounds": 3}, "for the system swiss"),
        ({"system": "swiss", "players": 6, "rounds": 6}, "5 `rounds` without meeting twice"),
        ({"game": "tournament"}, "cannot be a tournament"),
        ({"options": {"rated": True}}, "an option of the tournament"),
    ],
)
def test_options_that_cannot_be_played(options, why):
    with pytest.raises(Refused, match=why):
        Playtest(Tournament, options)
