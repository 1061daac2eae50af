"""The games in examples/."""

from pathlib import Path

from astragal.registry import load_games

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(file, name):
    return next(game for game in load_games([f"{EXAMPLES / file}:{name}"]).values() if game.__name__ == name)
