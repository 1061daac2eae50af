"""A game that takes data and actions from a backend."""

from astragal.game import Action, Game, Illegal, Seats


class Gift(Action):
    seat: int
    coins: int
    note: str = ""


class Quest(Game):
    name = "quest"
    actions = ()
    server_actions = (Gift,)
    reveal_seed = True

    coins: list[int]

    @classmethod
    def seats(cls, options):
        return Seats(3, fewest=2)

    @classmethod
    def setup(cls, table):
        return cls([0] * len(table.seats))

    def act(self, table, seat, action): ...

    def on_server(self, table, action):
        if action.coins > 100:
            raise Illegal("that is too generous")
        self.coins[action.seat] += action.coins

    def view(self, table):
        return {"coins": self.coins, "ordered": table.meta is not None}

    def secrets(self, table, seat):
        return {"mine": table.seat_data(seat)}
