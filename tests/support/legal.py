"""Holding a game to its own list of legal actions."""

import copy
import random


def fork(play):
    """A `Playtest` at the same point, which leaves this one as it is."""
    other = copy.copy(play)
    other.events, other._updates = [], []
    return other


def play_checking_legal_actions(play, most=2000):
    """Play at random, trying every listed action at each point. Returns the types listed."""
    rng, listed = random.Random(1), set()
    seats = range(len(play.state()["room"]["seats"]))
    for _ in range(most):
        if play.result:
            assert not any(map(play.legal, seats))
            break
        options = [(seat, action) for seat in seats for action in play.legal(seat)]
        for seat, action in options:
            fork(play).act(seat, action)
            listed.add(type(action))
        play.act(*rng.choice(options))
    return listed
