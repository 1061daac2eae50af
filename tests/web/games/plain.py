"""Games that show what the page does with one that lists no actions, and with one that has its own page."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from astragal.game import Action, Game, Options
from astragal.rules.gear import Catalogue, Kind


class Spot(Struct):
    row: Annotated[int, Meta(ge=0, le=1)]
    column: Annotated[int, Meta(ge=0, le=2)]


class Plant(Action):
    """Sow a bed."""

    crop: Literal["sweet_pea", "kale"]
    spot: Spot
    tags: list[Annotated[str, Meta(pattern="^[^!]*$")]]
    watered: bool = True
    depth: float | None = None


class Harvest(Action):
    pass


class Garden(Game):
    name = "garden"
    actions = (Plant, Harvest)

    class Options(Options):
        motto: str = "grow"
        private: Literal["hedge", "fence"] = "hedge"

    beds: list[list[str | None]]
    sown: list[Plant]

    @classmethod
    def catalogue(cls, options):
        return Catalogue([Kind("spade", tiers=1, names=["Spade"], cost=[1], rep=[0], start=1)])

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls(beds=[[None] * 3, [None] * 3], sown=[])

    def act(self, table, seat, action):
        if isinstance(action, Harvest):
            table.finish([seat], "harvest")
        else:
            self.beds[action.spot.row][action.spot.column] = action.crop
            self.sown.append(action)
            table.turn = [1 - seat]

    def view(self, table):
        return {"motto": table.options.motto, "beds": self.beds, "sown": self.sown}

    def secrets(self, table, seat):
        return {"seed": f"secret of {seat}"}


class Lamp(Game):
    name = "lamp"
    actions = (Harvest,)
    page = "lamp_page"

    def act(self, table, seat, action):
        table.finish([seat], "lit")

    def view(self, table):
        return {}


class Book(Lamp):
    """Older than `Game.page`."""

    name = "book"
    page = "preface"
