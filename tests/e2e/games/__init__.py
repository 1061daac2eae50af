"""Games for tests, written as a user would write them."""

import inspect


def serving(*games):
    """The flags with which a node serves these classes."""
    return [f"--game={inspect.getfile(game)}:{game.__name__}" for game in games]
