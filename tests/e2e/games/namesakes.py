"""A game from before every room had `pause` and its like, which uses those names for its own ends."""

from astragal.game import Action, Game


class Pause(Action):
    beats: int


class Drums(Game):
    name = "drums"
    actions = (Pause,)

    @classmethod
    def seats(cls, options):
        return 1

    @classmethod
    def setup(cls, table):
        return cls()

    def act(self, table, seat, action):
        table.emit({"type": "paused", "beats": action.beats})
        table.emit({"type": "time_given", "by": "the drummer"})
        table.emit({"type": "gear_bought"})
        table.finish([seat], "merged", ranks=[1], data={"beats": action.beats})

    def view(self, table):
        return {}
