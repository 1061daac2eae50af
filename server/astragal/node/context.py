"""What all the rooms of a node share."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from astragal.config import Settings, SetupError
from astragal.game import Game
from astragal.node.archive import Archive
from astragal.node.heartbeat import Heartbeat
from astragal.refusal import Refused
from astragal.room.definition import GameDefinition, Limits
from astragal.room.ids import derived_id
from astragal.room.state import FORMAT, Loan
from astragal.store.store import Store
from astragal.tasks import Tasks


@dataclass
class Stats:
    """Counts since the metrics last took them: a metric's own update would cost too much for each move."""

    outcomes: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    conflicts: int = 0
    set_aside: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    timer_lateness: list[float] = field(default_factory=list)


class Allowance(Protocol):
    def check(self, who: Hashable) -> None:
        """Raises Refused for one who has used it up."""

    def charge(self, who: Hashable, amount: float) -> None: ...


class Lender(Protocol):
    async def lend(self, player: str, game: str, room_id: str) -> Loan:
        """The player's kept gear, for a commit that seats them. Raises GearInUse."""

    async def cancel(self, player: str, game: str, room_id: str, loan: Loan) -> None:
        """Take it back, unless that commit was stored after all."""


class Context:
    def __init__(self, settings: Settings, store: Store, games: Mapping[str, type[Game]]) -> None:
        self.settings = settings
        self.store = store
        self.heartbeat = Heartbeat(store.nodes)
        self.archive: Archive | None = None
        self.stats = Stats()
        self.tasks = Tasks()
        self.on_timer: Callable[[str, float], None] = lambda room_id, due: None
        """Told of each timer that this node stores, which it can then fire without waiting for a poll."""
        self.new_rooms: Allowance | None = None
        """By origin."""
        self.lender: Lender | None = None
        self.rating_of: Callable[[str, str], Awaitable[int]]
        """By ladder and player. The services set it."""
        self.limits = Limits.of(settings)
        try:
            self.games = {
                name: GameDefinition(game, self.limits, self.definition) for name, game in games.items()
            }
        except TypeError as error:
            raise SetupError(str(error)) from error

    def origin(self, address: str) -> str:
        """What a room keeps of its creator's address: the same on every node, and not the address itself."""
        return derived_id(self.heartbeat.secret.encode(), b"address " + address.encode())

    def upgrade_under_way(self) -> bool:
        """Whether a node with another stored format is running."""
        return any(not node.startswith(f"{FORMAT}-") for node in self.heartbeat.live_nodes)

    def definition(self, game: str) -> GameDefinition:
        if game not in self.games:
            raise Refused(
                "unknown_game", f"there is no game {game[:64]!r}; there are {', '.join(self.games)}"
            )
        return self.games[game]
