"""What a load test is to do, and the function that picks its moves."""

import pkgutil
import random
import runpy
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jwt

Picker = Callable[[Mapping[str, Any], int], Mapping[str, Any] | None]


class LoadTestError(Exception):
    """The test cannot start or go on. The message says why."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    urls: Sequence[str]
    game: str = "ur"
    options: Mapping[str, Any] = field(default_factory=dict)
    pick: str | None = None
    rooms: int = 50
    players: int = 2
    spectators: int = 0
    duration: float = 10
    ramp: float = 0
    think: float = 0
    processes: int = 1
    secret: str | None = field(default=None, repr=False)

    @property
    def asks(self) -> bool:
        """Whether bots ask the server what they may play. In Ur, the view tells them."""
        return self.pick is None and self.game != "ur"

    @property
    def members(self) -> int:
        return self.players + self.spectators

    @property
    def connections(self) -> int:
        return self.rooms * self.members

    def new_token(self) -> str | None:
        """A new player's token, for a server that takes no guests."""
        if self.secret is None:
            return None
        expiry = int(time.time() + self.ramp + self.duration + 3600)
        return jwt.encode({"sub": f"loadtest:{random.randbytes(8).hex()}", "exp": expiry}, self.secret)


def random_ur_move(state: Mapping[str, Any], seat: int) -> Mapping[str, Any] | None:
    game = state["game"]
    if game["turn"] != seat:
        return None
    return {"type": "move", "from": random.choice(game["moves"])["from"]}


def load_picker(plan: Plan) -> Picker:
    if plan.pick is None:
        return random_ur_move
    source, _, name = plan.pick.rpartition(":")
    if not source or not name:
        raise LoadTestError(f"--pick takes FILE.py:FUNCTION or MODULE:FUNCTION, not {plan.pick!r}")
    is_file = source.lower().endswith(".py")
    sys.path.append(str(Path(source).parent.absolute() if is_file else Path.cwd()))
    try:
        picker: Picker | None = (
            runpy.run_path(source).get(name) if is_file else pkgutil.resolve_name(plan.pick)
        )
    except Exception as error:
        raise LoadTestError(f"--pick cannot load {source}: {type(error).__name__}: {error}") from None
    if not callable(picker):
        raise LoadTestError(f"--pick: {source} has no function {name}")
    return picker
