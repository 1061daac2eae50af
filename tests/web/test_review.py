import re

from playwright.sync_api import expect

from tests.web.visitor import next_to_move, seat_two


def resign_and_replay(loser, viewer):
    loser.press("Resign")
    loser.confirm("Resign")
    viewer.press("Replay")


def test_the_replay_marks_a_mistake_and_draws_the_better_move(visit, server):
    options = {"position": "4xx2/dddl4/4xx2 l 6 0 4 0"}
    ada, bo = seat_two(visit, server, options, viewport={"width": 360, "height": 740})
    while next_to_move(ada, bo) is bo:
        bo.moves.first.locator(".target").first.click()
    ada.move()  # Whatever the roll, it is wrong to give up the middle rosette.
    ada.sees("d2 →", ".log")
    resign_and_replay(bo, ada)
    ada.sees("Your chance of winning", ".review")
    ada.sees(re.compile(r"From [\d.]+% to [\d.]+%: \S+% by luck, \S+% by play\."), ".review")
    expect(ada.page.locator(".graph circle.seat-0")).to_have_count(1)
    expect(ada.page.locator(".better")).to_have_count(0)

    ada.page.locator(".graph circle.seat-0").click()
    ada.sees("was better by", ".status")
    ada.sees("start →", ".status")
    expect(ada.page.locator(".better")).to_be_visible()
    ada.assert_fits()
    ada.assert_accessible()
    ada.press("First step")
    expect(ada.page.locator(".better")).to_have_count(0)
    ada.press("Next mistake")
    expect(ada.page.locator(".better")).to_be_visible()


def test_the_replay_says_why_other_rules_have_no_review(visit, server):
    ada, bo = seat_two(visit, server, {"rules": {"pieces": 3}})
    resign_and_replay(bo, ada)
    ada.sees("rules can be reviewed", ".review")
