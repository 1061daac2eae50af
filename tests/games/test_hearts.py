import hashlib

import pytest

from astragal.testing import Playtest, Refused
from tests.support.examples import example
from tests.support.legal import fork, play_checking_legal_actions

Hearts = example("hearts.py", "Hearts")
Pass, Play = Hearts.actions


def ending(*hands, **given):
    """The tricks of a round in which these cards are left, and seat 0 leads."""
    state = {"hands": [hand.split() for hand in hands], "passed": None, **given.pop("state", {})}
    return Playtest(Hearts, state=state, turn=[0], **given)


def cards(play, seat):
    return [action.card for action in play.legal(seat)]


def test_all_pass_at_once_and_see_only_their_own_cards():
    play = Playtest(Hearts)
    hands = play.game.hands
    assert len({card for hand in hands for card in hand}) == 52
    for seat in (2, 0, 3):
        play.act(seat, Pass(tuple(hands[seat][:3])))
    assert (play.turn, play.legal(0)) == ([1], [])
    for wrong in ([hands[1][0]] * 3, hands[2][:3]):
        with pytest.raises(Refused, match="three different cards of your own"):
            play.act(1, Pass(tuple(wrong)))
    with pytest.raises(Refused, match="pass first"):
        play.act(1, Play(hands[1][0]))
    play.act(1, Pass(tuple(hands[1][:3])))

    for seat in range(4):
        hand = play.state(seat)["game"]["hand"]
        assert set(hand) == {*hands[seat][3:], *hands[seat - 1][:3]}
        seen = str([play.state(seat), play.events_for(seat)])
        assert {card for each in hands for card in each if f"'{card}'" in seen} == set(hand)
    assert not any(f"'{card}'" in str([play.state(), play.events]) for hand in hands for card in hand)
    assert cards(play, *play.turn) == ["2C"]


def test_suit_is_followed_and_hearts_are_led_only_once_broken():
    play = ending("3C 2H 3D", "AC 4C 3H", "4H 4D 5D", "KC 5H 6H")
    assert cards(play, 0) == ["3C", "3D"]
    play.act(0, Play("3C"))
    with pytest.raises(Refused, match="play one of AC 4C"):
        play.act(1, Play("3H"))
    for seat, card in [(1, "AC"), (2, "4H"), (3, "KC")]:
        play.act(seat, Play(card))
    assert (play.game.taken, cards(play, 1)) == ([0, 1, 0, 0], ["4C", "3H"])


def test_the_first_trick_takes_no_points():
    suits = [[rank + suit for rank in "23456789TJQKA"] for suit in "CSHD"]
    play = ending(*map(" ".join, suits))
    play.act(0, Play("2C"))
    assert set(suits[1]) - set(cards(play, 1)) == {"QS"}
    play.act(1, Play("AS"))
    assert cards(play, 2) == suits[2]


@pytest.mark.parametrize(
    ("taken", "scores", "ranks"),
    [([25, 0, 0, 0], [70, 96, 116, 96], [1, 2, 4, 2]), ([4, 5, 11, 5], [75, 75, 101, 75], [1, 1, 4, 1])],
    ids=["moon", "tie"],
)
def test_the_last_round_ranks_the_seats(taken, scores, ranks):
    play = ending("AC", "2H", "3C", "4C", state={"taken": taken}, scores=[70, 70, 90, 70])
    for seat in range(4):
        play.act(seat, *play.legal(seat))
    assert [entry["score"] for entry in play.state()["scores"]] == scores
    winners = [seat for seat in range(4) if ranks[seat] == 1]
    assert play.result == {"winners": winners, "how": "lowest", "ranks": ranks, "data": {"rounds": 1}}


def test_every_listed_action_is_accepted():
    play = Playtest(Hearts, {"target": 1})
    assert play_checking_legal_actions(play) == {Pass, Play}
    assert play.result


def test_bots_fill_in_and_play_to_a_hundred():
    play, passes = Playtest(Hearts, fill="easy"), {}
    while not play.result:
        play.run_bots()
        view = play.state(0)["game"]
        passes.setdefault(view["round"], view["pass_to"])
        for action in play.legal(0)[:1]:
            play.act(0, action)
    assert list(passes.values())[:5] == [1, 3, 2, None, 1]
    rounds = [event["points"] for event in play.events if event["type"] == "round_over"]
    assert {sum(points) for points in rounds} <= {26, 78}
    assert max(map(sum, zip(*rounds[:-1], strict=True))) < 100 <= max(map(sum, zip(*rounds, strict=True)))
    seed = bytes.fromhex(play.events[-1]["seed"])
    assert hashlib.sha256(seed).hexdigest() == play.state()["room"]["commitment"]


def test_a_bot_stands_in_until_the_seat_is_reclaimed():
    play = Playtest(Hearts)
    play.away(2)
    play.run_bots()
    assert play.turn == [0, 1, 3]
    assert play.state()["room"]["seats"][2] == {"player": "p2", "name": "p2", "bot": "easy"}
    play.back(2)
    play.act(2, {"type": "reclaim"})
    assert "bot" not in play.state()["room"]["seats"][2]


def test_one_who_resigned_wins_only_after_reclaiming():
    play = ending("3C", "AC", "4C", "5C", scores=[0, 100, 50, 60])
    play.act(0, {"type": "resign"})
    assert play.legal(0) == []
    play.run_bots()
    returned = fork(play)
    returned.act(0, {"type": "reclaim"})
    for each in (play, returned):
        for seat in (1, 2, 3):
            each.act(seat, *each.legal(seat))
    assert (play.result["winners"], returned.result["winners"]) == ([2], [0])
