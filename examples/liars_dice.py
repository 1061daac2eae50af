"""Liar's dice for 2 to 6. Serve it with: astragal serve --game examples/liars_dice.py:LiarsDice

Each player throws one hidden die for each life. In turn they raise the bid ("there are at least three
fives on the table") or call it. Whoever was wrong loses a life, and the last one alive wins.
"""

from typing import Annotated

from msgspec import Meta, Struct

from astragal.game import Action, Game, Illegal, Options, Seats
from astragal.rules.score import Rules


class Bid(Action):
    """Claim that at least `count` of all the dice show `face`."""

    count: Annotated[int, Meta(ge=1)]
    face: Annotated[int, Meta(ge=1, le=6)]


class Call(Action):
    """Call the last bid a lie."""


class Claim(Struct):
    seat: int
    count: int
    face: int


class LiarsDice(Game):
    name = "liars_dice"
    actions = (Bid, Call)
    reveal_seed = True  # Every die is shown in the end, so the players may as well check them.

    class Options(Options):
        lives: Annotated[int, Meta(ge=1, le=5)] = 3

    hands: list[list[int]]
    bid: Claim | None = None

    @classmethod
    def seats(cls, options):
        return Seats(most=6, fewest=2)

    @classmethod
    def scoring(cls, options):
        return Rules(default_score=options.lives, defeat={"op": "<=", "value": 0})

    @classmethod
    def setup(cls, table):
        game = cls(hands=[])
        game.next_round(table, first=0)
        return game

    def act(self, table, seat, action):
        if isinstance(action, Bid):
            self.raise_bid(table, Claim(seat, action.count, action.face))
        else:
            self.call_bid(table, seat)

    def legal_actions(self, table, seat):
        dice = sum(map(len, self.hands))
        bids = [Bid(count, face) for count in range(1, dice + 1) for face in range(1, 7)]
        if self.bid is None:
            return bids
        return [Call(), *(bid for bid in bids if (bid.count, bid.face) > (self.bid.count, self.bid.face))]

    def view(self, table):
        turn = None if table.finished else table.turn[0]
        return {"dice": [len(hand) for hand in self.hands], "bid": self.bid, "turn": turn}

    def secrets(self, table, seat):
        return {"hand": self.hands[seat]}

    def on_quit(self, table, seat, how):
        if table.scores[seat].has_lost():
            raise Illegal("you are already out", "out")
        # The bid counted on the quitter's dice, so the round is shown and thrown again.
        table.emit({"type": "dropped", "seat": seat, "how": how, "hands": self.hands})
        table.scores[seat].score(0)
        self.next_round(table, first=table.turn[0], how=how)

    def raise_bid(self, table, bid):
        if bid.count > (dice := sum(map(len, self.hands))):
            raise Illegal(f"there are only {dice} dice on the table", "too_many_dice")
        if self.bid and (bid.count, bid.face) <= (self.bid.count, self.bid.face):
            raise Illegal("bid more dice, or as many of a higher face", "too_low")
        self.bid = bid
        table.emit({"type": "bid", "seat": bid.seat, "count": bid.count, "face": bid.face})
        table.turn = alive(table, first=bid.seat + 1)[:1]

    def call_bid(self, table, seat):
        if self.bid is None:
            raise Illegal("there is no bid to call", "no_bid")
        found = sum(hand.count(self.bid.face) for hand in self.hands)
        loser = seat if found >= self.bid.count else self.bid.seat
        table.emit({"type": "called", "seat": seat, "hands": self.hands, "found": found, "loser": loser})
        table.scores[loser].subtract(1)
        self.next_round(table, first=loser)

    def next_round(self, table, first, how="last_alive"):
        self.bid = None
        players = alive(table, first)
        if len(players) == 1:
            table.finish(players, how)
        else:
            self.hands = [sorted(table.draw(6) + 1 for _ in range(lives.score())) for lives in table.scores]
            table.turn = players[:1]


def alive(table, first):
    """The seats that have lives left, going round from `first`."""
    seats = [(first + step) % len(table.seats) for step in range(len(table.seats))]
    return [seat for seat in seats if not table.scores[seat].has_lost()]
