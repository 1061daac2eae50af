"""Hearts for four. Serve it with: astragal serve --game examples/hearts.py:Hearts

Pass three cards, then play tricks, following suit. Each heart that you take costs 1 and the queen of
spades 13, but take them all and the others pay 26 instead. Once somebody has 100, the lowest score wins.
"""

from itertools import combinations
from typing import Annotated

from msgspec import Meta

from astragal.game import Action, Game, Illegal, Options
from astragal.rules.score import Rules

RANKS = "23456789TJQKA"
DECK = [rank + suit for suit in "CDSH" for rank in RANKS]
COST = {"QS": 13} | {rank + "H": 1 for rank in RANKS}
SEATS = range(4)


class Pass(Action):
    """Give away three cards, such as "QS", "TH" and "2C". Everybody does so at once."""

    cards: tuple[str, str, str]


class Play(Action):
    """Play a card to the trick."""

    card: str


class Hearts(Game):
    name = "hearts"
    actions = (Pass, Play)
    bot_levels = ("easy",)
    reveal_seed = True  # Every card has been seen by the end, so the players may as well check the deals.

    class Options(Options):
        target: Annotated[int, Meta(ge=1, le=100)] = 100

    hands: list[list[str]]
    passed: dict[int, tuple[str, str, str]] | None  # None once the passing is over.
    trick: list[tuple[int, str]]
    taken: list[int]  # This round's points.
    round: int = 0
    hearts_broken: bool = False

    @classmethod
    def seats(cls, options):
        return 4

    @classmethod
    def ladder(cls, options):
        return "hearts" if options.target == 100 else None

    @classmethod
    def scoring(cls, options):
        return Rules()

    @classmethod
    def setup(cls, table):
        game = cls(hands=[], passed=None, trick=[], taken=[])
        game.deal(table)
        return game

    def act(self, table, seat, action):
        if isinstance(action, Pass):
            self.pass_cards(table, seat, action.cards)
        else:
            self.play_card(table, seat, action.card)

    def legal_actions(self, table, seat):
        if self.passed is not None:
            return map(Pass, combinations(self.hands[seat], 3))
        return map(Play, self.playable(seat))

    def view(self, table):
        return {
            "round": self.round,
            "pass_to": None if self.passed is None else self.pass_to(),
            "trick": self.trick,
            "taken": self.taken,
            "hearts_broken": self.hearts_broken,
        }

    def secrets(self, table, seat):
        return {"hand": self.hands[seat], "playable": self.playable(seat) if seat in table.turn else []}

    def on_quit(self, table, seat, how):
        table.hand_to_bot(seat, "easy")

    def on_presence(self, table, seat, online):
        if not online:
            table.hand_to_bot(seat, "easy")  # Until they come back and `reclaim` it.

    @classmethod
    def bot(cls, state, seat, level):
        view = state["game"]
        if view["pass_to"]:
            return Pass(tuple(sorted(view["hand"], key=height)[-3:]))
        return Play(min(view["playable"], key=height))

    def pass_to(self):
        """How many seats along: left, right, across, and then a round with no passing."""
        return (1, 3, 2, 0)[(self.round - 1) % 4]

    def suit_led(self):
        _, card = self.trick[0]
        return card[1]

    def deal(self, table):
        deck = list(DECK)
        table.shuffle(deck)
        self.hands = [sorted(deck[seat::4], key=DECK.index) for seat in SEATS]
        self.round, self.taken, self.hearts_broken = self.round + 1, [0] * 4, False
        if self.pass_to():
            self.passed, table.turn = {}, SEATS
        else:
            self.start_tricks(table)

    def pass_cards(self, table, seat, cards):
        if self.passed is None:
            raise Illegal("the passing is over", "not_passing")
        if len(set(cards) & set(self.hands[seat])) < 3:
            raise Illegal("pass three different cards of your own", "not_yours")
        self.passed[seat] = cards
        self.hands[seat] = [card for card in self.hands[seat] if card not in cards]
        table.turn = [other for other in SEATS if other not in self.passed]
        if not table.turn:
            for giver, gift in self.passed.items():
                taker = (giver + self.pass_to()) % 4
                self.hands[taker] = sorted([*self.hands[taker], *gift], key=DECK.index)
                table.emit({"type": "received", "from": giver, "cards": gift}, only=[taker])
            self.start_tricks(table)

    def start_tricks(self, table):
        self.passed = None
        table.turn = [seat for seat in SEATS if "2C" in self.hands[seat]]

    def playable(self, seat):
        hand = self.hands[seat]
        if self.passed is not None:
            return []
        if "2C" in hand:
            return ["2C"]
        if not self.trick:
            return [card for card in hand if self.hearts_broken or card[1] != "H"] or hand
        following = [card for card in hand if card[1] == self.suit_led()]
        # The first trick takes no points, unless there is nothing else to play.
        return following or [card for card in hand if len(hand) < 13 or card not in COST] or hand

    def play_card(self, table, seat, card):
        if card not in (playable := self.playable(seat)):
            raise Illegal(f"play one of {' '.join(playable)}" if playable else "pass first", "not_playable")
        self.hands[seat].remove(card)
        self.trick.append((seat, card))
        self.hearts_broken |= card[1] == "H"
        table.emit({"type": "played", "seat": seat, "card": card})
        if len(self.trick) < 4:
            table.turn = [(seat + 1) % 4]
        else:
            self.end_trick(table)

    def end_trick(self, table):
        _, taker = max((height(card), seat) for seat, card in self.trick if card[1] == self.suit_led())
        points = sum(COST.get(card, 0) for _, card in self.trick)
        table.emit({"type": "trick_taken", "seat": taker, "points": points})
        self.taken[taker] += points
        self.trick = []
        if self.hands[taker]:
            table.turn = [taker]
        else:
            self.end_round(table)

    def end_round(self, table):
        moon = 26 in self.taken
        points = [26 - taken if moon else taken for taken in self.taken]
        table.emit({"type": "round_over", "points": points, "moon": moon})
        totals = [table.scores[seat].add(points[seat]) for seat in SEATS]
        if max(totals) < table.options.target:
            self.deal(table)
        else:
            ranks = [1 + sum(other < total for other in totals) for total in totals]
            winners = [seat for seat in SEATS if ranks[seat] == 1]
            table.finish(winners, "lowest", ranks=ranks, data={"rounds": self.round})


def height(card):
    return RANKS.index(card[0])
