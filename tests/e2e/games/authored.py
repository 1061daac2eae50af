"""Small games that between them use the whole game interface."""

from typing import Annotated

from msgspec import Meta

from astragal.game import Action, Game, Illegal, Options, Seats
from astragal.rules.gear import Catalogue, Charge, Kind
from astragal.rules.score import Rules


class Deal(Action):
    pass


class Cards(Game):
    name = "cards"
    actions = (Deal,)
    deck: list[int]

    @classmethod
    def seats(cls, options):
        return 1

    @classmethod
    def setup(cls, table):
        deck = list(range(10))
        table.shuffle(deck)
        return cls(deck)

    def act(self, table, seat, action):
        table.emit({"type": "dealt", "draw": table.draws, "card": self.deck.pop(table.draw(len(self.deck)))})
        if not self.deck:
            table.finish([], "dealt")

    def view(self, table):
        return {"left": len(self.deck)}


class Offer(Action):
    """A sealed bid."""

    coins: Annotated[int, Meta(ge=0, le=9)]
    round: int | None = None


class Wave(Action):
    anytime = True


class Auction(Game):
    """Everyone bids at once. The highest bids score, and a quitter bids nothing from then on."""

    name = "auction"
    actions = (Offer, Wave)

    class Options(Options):
        target: int = 10
        seconds: float | None = None
        bot: bool = False

        def __post_init__(self):
            if self.target % 2:
                raise ValueError("`target` must be even")

    offers: dict[int, int]
    gone: set[int]
    round: int = 0

    @classmethod
    def seats(cls, options):
        return Seats(most=4, fewest=2, bots={1: "mean"} if options.bot else {})

    @classmethod
    def scoring(cls, options):
        return Rules(
            victory=lambda score: score >= options.target,
            invalid=lambda score: score == 7,
            on_victory=lambda score, name: print(f"{name} has reached {score}", flush=True),
        )

    @classmethod
    def setup(cls, table):
        game = cls({}, set())
        game.next_round(table)
        return game

    @classmethod
    def bot(cls, state, seat, level):
        return Offer(1, state["game"]["round"])

    def is_stale(self, action):
        return isinstance(action, Offer) and action.round not in (None, self.round)

    def act(self, table, seat, action):
        if isinstance(action, Wave):
            table.emit({"type": "waved", "seat": seat})
            return
        self.offers[seat] = action.coins
        table.turn = [other for other in table.turn if other != seat]
        if not table.turn:
            self.settle(table)

    def on_timer(self, table, name):
        self.settle(table)

    def on_score(self, table, seat, outcome):
        table.emit({"type": "heard", "seat": seat, "outcome": outcome})

    def on_quit(self, table, seat, how):
        self.gone.add(seat)
        table.emit({"type": "left", "seat": seat, "how": how})
        if len(self.gone) == len(table.seats) - 1:
            table.finish(set(range(len(table.seats))) - self.gone, how)
        elif seat in table.turn:
            self.act(table, seat, Offer(0))

    def view(self, table):
        return {"round": self.round, "waiting": table.turn}

    def settle(self, table):
        table.emit({"type": "settled", "offers": self.offers})
        for seat, coins in self.offers.items():
            if coins == max(self.offers.values()):
                table.scores[seat].add(coins)
        if winners := [seat for seat, player in enumerate(table.scores) if player.has_won()]:
            table.finish(winners, "target")
        elif not self.offers:
            table.finish([], "silence")
        else:
            self.next_round(table)

    def next_round(self, table):
        self.offers, self.round = {}, self.round + 1
        table.turn = set(range(len(table.seats))) - self.gone
        table.timer("round", table.options.seconds)


class Buy(Action):
    kind: str


class Burn(Action):
    hours: float


class Shop(Game):
    name = "shop"
    actions = (Buy, Burn)

    @classmethod
    def seats(cls, options):
        return 1

    @classmethod
    def catalogue(cls, options):
        kinds = [Kind(key, tiers=1, names=[key], cost=[10], rep=[0], item=key) for key in ("lamp", "rope")]
        return Catalogue(kinds, charges=[Charge("oil", item="lamp", full=3, per_hour=1)])

    @classmethod
    def setup(cls, table):
        table.gear[0].money = 15
        return cls()

    def act(self, table, seat, action):
        kit = table.gear[seat]
        if isinstance(action, Burn):
            kit.burn(action.hours)
        elif kit.buy(action.kind):
            kit.set_hand(action.kind)
            kit.run("oil")
        else:
            raise Illegal("you cannot buy that", kit.why_not(action.kind))

    def view(self, table):
        return {}


class DearerShop(Shop):
    @classmethod
    def catalogue(cls, options):
        return Catalogue([Kind("rope", tiers=1, names=["Silk rope"], cost=[99], rep=[0])])


class Count(Action):
    pass


class Tally(Game):
    name = "tally"
    actions = (Count,)
    marks: str = ""

    @classmethod
    def seats(cls, options):
        return 1

    def act(self, table, seat, action):
        self.marks += "|"

    def view(self, table):
        return {"marks": self.marks}


class ThirdTally(Game):
    name = "tally"
    actions = (Count,)
    format = 3
    total: int

    @classmethod
    def upgrade(cls, data, format):
        return {"count": len(data["marks"])} if format == 1 else {"total": data["count"]}

    def act(self, table, seat, action):
        self.total += 1

    def view(self, table):
        return {"total": self.total}
