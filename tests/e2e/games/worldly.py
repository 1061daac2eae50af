"""Games that make calls and open rooms."""

import asyncio
import os
import sys
import time
from pathlib import Path
from typing import Any

from astragal.game import Action, Game, Seats, call_key, outside

_slow_calls = {}


@outside
async def echo(value):
    return value


@outside
async def slow(mark):
    """Leave the mark, and answer just before `after_slow` does."""
    released = asyncio.Event()
    _slow_calls[mark] = asyncio.current_task(), released
    Path(mark).touch()
    await released.wait()
    return "first"


@outside
async def after_slow(mark):
    task, released = _slow_calls.pop(mark)
    released.set()
    await asyncio.wait([task])
    return "alone" if task.cancelled() else "second"


@outside
def once_there(folder):
    """Leave a mark for this run, and answer with the key once the folder has a file `go`."""
    Path(folder, f"{os.getpid()} {call_key()}").touch()
    while not Path(folder, "go").exists():
        time.sleep(0.02)
    return call_key()


@outside
def fail(how):
    if how == "exit":
        sys.exit(3)
    if how == "raise":
        raise LookupError("no such word")
    return object() if how == "object" else "x" * 300_000


@outside
async def stubborn():
    try:
        await asyncio.sleep(5)
    except asyncio.CancelledError:
        await asyncio.sleep(5)


class Ask(Action):
    name: str
    function: str
    arguments: list[Any] = []  # noqa: RUF012
    timeout: float = 30
    last: bool = False


class Open(Action):
    game: str
    options: dict[str, Any] = {}  # noqa: RUF012


class Sulk(Action):
    """Have `on_result` fail, or work again."""

    on: bool


class Asker(Game):
    name = "asker"
    actions = (Ask, Open, Sulk)
    reveal_seed = True
    heard: list[Any]
    room: str | None = None
    sulks: bool = False

    @classmethod
    def seats(cls, options):
        return Seats(most=2, fewest=1)

    @classmethod
    def setup(cls, table):
        return cls(heard=[])

    def act(self, table, seat, action):
        if isinstance(action, Sulk):
            self.sulks = action.on
        elif isinstance(action, Open):
            self.room = table.open_room("room", action.game, action.options, range(len(table.seats))[::-1])
        else:
            table.call(action.name, globals()[action.function], *action.arguments, timeout=action.timeout)
            if action.last:
                table.finish([], "asked")

    def on_result(self, table, name, value, error):
        self.heard.append([name, value, error])
        if self.sulks:
            raise RuntimeError("not now")

    def view(self, table):
        return {"answers": len(self.heard), "room": self.room}

    def secrets(self, table, seat):
        return {"heard": self.heard} if seat == 0 else {}


class End(Action):
    winners: list[int]


class Verdict(Game):
    """Either player says who has won."""

    name = "verdict"
    actions = (End,)

    def act(self, table, seat, action):
        table.finish(action.winners, "said")

    def view(self, table):
        return {}
