"""What is done at a scoreboard. A player changes their own score; the room's leader may name any `seat`."""

from typing import Annotated, Literal

from msgspec import Meta

from astragal.game import Action
from astragal.games.scoreboard.values import Amount, Name, Number

MOST_AT_ONCE = 100


class Add(Action):
    """Raise a score by each value in turn, until one is refused."""

    values: Annotated[list[Amount], Meta(max_length=MOST_AT_ONCE)]
    seat: int | None = None


class Subtract(Action):
    """Lower a score by each value in turn, until one is refused."""

    values: Annotated[list[Amount], Meta(max_length=MOST_AT_ONCE)]
    seat: int | None = None


class Set(Action):
    """Make each value the score in turn, skipping any that is refused."""

    values: Annotated[list[Number], Meta(max_length=MOST_AT_ONCE)]
    seat: int | None = None


class Step(Action):
    """Move a score by the room's step."""

    times: Annotated[int, Meta(ge=0, le=MOST_AT_ONCE)] = 1
    seat: int | None = None


class Visit(Action):
    """A turn at the board: its values count together, as the step goes, or bust together. The turn passes."""

    values: Annotated[list[Amount], Meta(max_length=MOST_AT_ONCE)]
    seat: int | None = None


class Rename(Action):
    """Change the name beside a score."""

    name: Name
    seat: int | None = None


class Undo(Action):
    """Take back the last change of a score."""

    seat: int | None = None


class Finish(Action):
    """End the game now. For the room's leader. If nobody is winning, the `best` score wins."""

    best: Literal["highest", "lowest"] | None = None


Scoring = Add | Subtract | Set | Step
