"""A game with things to hide, and games that make an author's mistakes."""

import asyncio
import contextlib
import math
import sys
import time
from typing import Any

from astragal.game import Action, Game, Illegal, Options

HIDDEN = "marker-that-nobody-sees"
SECRET = "marker-of-seat-{}"
WHISPER = "marker-whispered-to-seat-{}"


class Do(Action):
    what: str


class Vault(Game):
    name = "vault"
    actions = (Do,)
    hidden: Any
    held: list[str]

    @classmethod
    def setup(cls, table):
        return cls(HIDDEN, [SECRET.format(seat) for seat in (0, 1)])

    def act(self, table, seat, action):
        table.emit({"type": "whisper", "text": WHISPER.format(seat)}, only=[seat])
        table.emit({"type": "done", "die": table.draw(6)})
        match action.what:
            case "refuse":
                raise Illegal("no")
            case "raise":
                raise RuntimeError("the lock jammed")
            case "quote":
                raise KeyError(self.hidden)
            case "spoil":
                self.hidden = {self.hidden}
            case "end":
                table.finish([seat], "opened")

    def view(self, table):
        return {"draws": table.draws}

    def secrets(self, table, seat):
        return {"held": self.held[seat]}


class Clumsy(Game):
    name = "clumsy"
    actions = (Do,)

    class Options(Options):
        players: int = 1
        setup_raises: bool = False

    notes: list[Any]
    last: str = ""

    @classmethod
    def seats(cls, options):
        return options.players

    @classmethod
    def setup(cls, table):
        if table.options.setup_raises:
            raise RuntimeError("setup tripped")
        return cls(notes=[])

    def act(self, table, seat, action):
        self.last = action.what
        self.notes.append(table.draw(1000))
        table.emit({"type": "did", "what": action.what})
        match action.what:
            case "raise":
                raise RuntimeError("act tripped")
            case "exit":
                sys.exit(1)
            case "interrupt":
                raise KeyboardInterrupt
            case "cancel":
                raise asyncio.CancelledError
            case "dawdle":
                time.sleep(3.5)
            case "spin":
                while True:
                    with contextlib.suppress(Exception):
                        time.sleep(0.01)
            case "recurse":
                self.act(table, seat, action)
            case "object" | "tuple" | "nan":
                self.notes.append({"object": object(), "tuple": (1, 2), "nan": math.nan}[action.what])
            case "cycle":
                self.notes.append(self.notes)
            case "event":
                table.emit({"type": "odd", "thing": object()})
            case "reserved":
                table.emit({"type": "finished"})
            case "turn":
                table.turn = 0
            case "scores":
                table.scores[seat].step()
            case "timer":
                table.timer("fuse", 0)

    def on_timer(self, table, name):
        print(f"fuse at {table.now}", flush=True)
        raise RuntimeError("timer tripped")

    def view(self, table):
        if self.last == "view_raises":
            raise RuntimeError("view tripped")
        if self.last == "view_draws":
            table.draw(6)
        return {"notes": object() if self.last == "view_object" else self.notes}


class Stuck(Clumsy):
    name = "stuck"

    def view(self, table):
        print("stuck now", flush=True)
        time.sleep(60)
