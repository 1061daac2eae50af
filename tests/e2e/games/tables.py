"""A game in which bots stand in for those who quit or go away."""

from astragal.game import Action, Game, Options, Seats


class Go(Action):
    pass


class Relay(Game):
    name = "relay"
    actions = (Go,)

    class Options(Options):
        most: int = 2

    @classmethod
    def seats(cls, options):
        return Seats(options.most, fewest=2)

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        return cls()

    def act(self, table, seat, action):
        table.emit({"type": "went", "seat": seat, "bot": table.seats[seat].bot})
        table.turn = [(seat + 1) % len(table.seats)]

    @classmethod
    def bot(cls, state, seat, level):
        return Go()

    def on_quit(self, table, seat, how):
        table.hand_to_bot(seat, "any")

    def on_presence(self, table, seat, online):
        if not online:
            table.hand_to_bot(seat, "any")

    def view(self, table):
        return {}
