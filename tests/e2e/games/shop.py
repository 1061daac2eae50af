"""A small game with gear."""

from astragal.game import Action, Game, Illegal, Options, Seats
from astragal.rules.gear import Catalogue, Charge, Kind

PICK = Kind("pick", tiers=2, names=["Flint", "Iron"], cost=[2, 10], rep=[0, 0])
LAMP = Kind("lamp", tiers=1, names=["Tin"], cost=[4], rep=[0], item="lamp")
OIL = Charge("oil", item="lamp", full=4, per_hour=0.25)


class Buy(Action):
    kind: str


class Dig(Action):
    """Find a coin, by lamplight if there is any."""


class ShopOptions(Options):
    players: int = 2
    lamps: bool = True
    queue: int = 0


class Shop(Game):
    name = "shop"
    actions = (Buy, Dig)
    Options = ShopOptions
    perfect_information = True

    @classmethod
    def seats(cls, options):
        return Seats(options.players)

    @classmethod
    def catalogue(cls, options):
        return Catalogue([PICK, LAMP], charges=[OIL]) if options.lamps else Catalogue([PICK])

    def act(self, table, seat, action):
        kit = table.gear[seat]
        if isinstance(action, Buy):
            if not kit.buy(action.kind):
                raise Illegal("you cannot buy that", kit.why_not(action.kind))
            return
        if table.options.lamps and kit.owned("lamp"):
            kit.set_hand("lamp")
            kit.run("oil")
        kit.money, kit.rep = kit.money + 1, kit.rep + 1
        kit.burn(1)

    def view(self, table):
        return {}
