from astragal.game import Game


class Secretive(Game):
    """One seat and one secret, so its room never reveals the seed."""

    name = "secretive"
    actions = ()

    @classmethod
    def seats(cls, options):
        return 1

    def act(self, table, seat, action):
        pass

    def view(self, table):
        return {}

    def secrets(self, table, seat):
        return {"card": 7}
