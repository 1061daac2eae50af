"""A game whose timer and bots do as the options say."""

import time
from pathlib import Path

from astragal.game import Action, Game, Options, Seats


class Go(Action):
    pass


class Relay(Game):
    """Seat 0 begins. A bot's level is what it does: move, raise, cheat, hang, or wait for a file."""

    name = "relay"
    actions = (Go,)

    class Options(Options):
        bot: str | None = None
        fuse: float | None = None

    @classmethod
    def seats(cls, options):
        return Seats(2, bots={1: options.bot} if options.bot else {})

    @classmethod
    def setup(cls, table):
        table.turn = [0]
        table.timer("fuse", table.options.fuse)
        return cls()

    @classmethod
    def bot(cls, state, seat, level):
        if level == "raise":
            raise RuntimeError("the bot tripped")
        if level == "cheat":
            return {"type": "fly"}
        while level == "hang" or (level.startswith("/") and not Path(level).exists()):
            time.sleep(0.01)
        print(f"thought for {state['room']['id']}", flush=True)
        return Go()

    def act(self, table, seat, action):
        table.emit({"type": "went", "seat": seat})
        table.turn = [1 - seat]

    def on_timer(self, table, name):
        table.emit({"type": "rang"})

    def view(self, table):
        return {}
