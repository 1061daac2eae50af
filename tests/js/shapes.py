"""A game with every kind of annotation, for `astragal types`. misspelt.ts uses it."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, NotRequired, TypedDict

from msgspec import UNSET, Meta, Struct, UnsetType, field

from astragal.game import Action, Game, Options

if TYPE_CHECKING:
    from astragal.game import Table


class Suit(enum.Enum):
    HEARTS = "hearts"
    SPADES = "spades"


class Card(Struct):
    """Its docstring may hold */ too."""

    suit: Suit
    rank: int = 1


class Point(NamedTuple):
    x: int
    y: int


@dataclass
class Tree:
    branches: list[Tree]


class Sparse(Struct, omit_defaults=True):
    note: str = ""


class Unsettable(Struct):
    note: str | UnsetType = UNSET


class Play(Action):
    card: Card
    origin: Annotated[int, Meta(ge=0)] | None = field(default=None, name="from-cell")


class Pause(Action):
    """It displaces the room's."""

    seconds: float


class View(TypedDict):
    top: Card | None
    grid: list[list[Literal["x", "o"] | None]]
    at: Point
    tree: Tree
    counts: dict[Suit, int]
    pair: tuple[int, str]
    sparse: Sparse
    unsettable: Unsettable
    hint: NotRequired[str]


class Hand(TypedDict):
    hand: frozenset[int]


class Shapes(Game):
    name = "shapes"
    actions = (Play, Pause)

    class Options(Options):
        size: Literal[3, 4] = 3

    def act(self, table, seat, action):
        pass

    def view(self, table: Table) -> View:
        raise NotImplementedError

    def secrets(self, table: Table, seat: int) -> Hand:
        raise NotImplementedError
