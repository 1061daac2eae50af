"""What each connection, player and address may cost a node, over websockets and HTTP alike.

A request's cost is known only afterwards. So it runs unless one of them is in debt, and few run at once.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Hashable
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

from astragal.api.limits import Allowance
from astragal.config import Settings
from astragal.redis.batcher import TIMEOUT
from astragal.redis.errors import Unavailable
from astragal.store.cost import Cost, measuring

_BYTES_A_REQUEST = 8 * 1024
"""Handling this much costs about as much as one more request."""
_BURST_SECONDS = 4
_PLAYER, _ADDRESS = 2, 20
"""Their rates, as multiples of a connection's."""
_RESERVE = 0.05
"""Likewise, for the moves that a seated player may make while their address is in debt."""
_PUSHES = 200
"""Likewise, for what is pushed to an address beyond its connections' own rates."""
_PLAYERS_TO_FILL_AN_ADDRESS = 8
_MOVES_TO_THE_REST = 4
_AT_ONCE = 8
_HOUR = 3600

Purpose = Literal["move", "arrival", "other"]
"""Each has its own allowances, so no amount of reading or chat keeps anybody from coming back and moving."""


class Client(NamedTuple):
    """Who pays. Over HTTP there is only an address."""

    address: str
    player: str | None = None
    connection: Hashable | None = None


_Bill = list[tuple[Allowance, Hashable]]


class Shares:
    def __init__(self, settings: Settings) -> None:
        self._allowances: list[Allowance] = []

        def allow(rate: float, burst: float, rule: str) -> Allowance:
            self._allowances.append(Allowance(rate, burst, rule))
            return self._allowances[-1]

        def work(times: float, whose: str) -> Allowance:
            rate = settings.rate_limit * times
            rule = f"{rate:g} requests a second for one {whose}, where a large one counts as several"
            return allow(rate, rate * _BURST_SECONDS, rule)

        def storage(most: float, what: str) -> list[Allowance]:
            return [
                allow(size / _HOUR, size, f"{size:.0f} bytes of {what} stored an hour for one {whose}")
                for size, whose in ((most, "address"), (most / _PLAYERS_TO_FILL_AN_ADDRESS, "player"))
            ]

        rooms = settings.address_rooms
        self.new_rooms = allow(rooms / 60, rooms, f"{rooms} new rooms a minute for one address")
        self.frames = work(_ADDRESS, "address")
        """An address that is past it is not refused: its sockets are read after the others."""
        self._own_pushes, self._more_pushes = work(1, "connection"), work(_PUSHES, "address")
        self._http = work(_ADDRESS, "address")
        self._work = (work(_ADDRESS, "address"), work(_PLAYER, "player"), work(1, "connection"))
        self._reserve = work(_RESERVE, "player at an address that is past its own")
        self._moves_stored = storage(settings.address_bytes, "moves")
        self._rest_stored = storage(settings.address_bytes / _MOVES_TO_THE_REST, "rooms and chat")
        self._lines: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @contextlib.asynccontextmanager
    async def charging(
        self, client: Client, purpose: Purpose, line: Hashable, stores: bool = False, seated: bool = False
    ) -> AsyncIterator[Cost]:
        """Run one request, in turn with the others of its `line`, or refuse it.

        Only one that `stores` is refused for what has been stored.
        """
        work: _Bill = [(each, (who, purpose)) for each, who in zip(self._work, client, strict=True) if who]
        allowances = self._moves_stored if purpose == "move" else self._rest_stored
        storage: _Bill = [(each, who) for each, who in zip(allowances, client, strict=False) if who]
        arrived = time.monotonic()
        async with self._lines.get(line) or self._lines.setdefault(line, asyncio.Semaphore(_AT_ONCE)):
            if seated and purpose == "move" and self._work[0].wait((client.address, purpose)):
                work[0] = (self._reserve, client.player)  # So a neighbour's flood costs nobody a game.
            for allowance, who in (work + storage) if stores else work:
                allowance.check(who)
            if time.monotonic() > arrived + TIMEOUT:
                raise Unavailable("the request waited too long for Redis")
            _charge(work, 1)
            with measuring() as cost:
                try:
                    yield cost
                finally:
                    _charge(work, cost.handled // _BYTES_A_REQUEST)
                    _charge(storage, cost.stored)

    def admits_push(self, address: str, connection: Hashable, message: bytes) -> bool:
        """The receiver pays, or many spectators would cost a player their moves."""
        allowance, who = self._own_pushes, connection
        if allowance.wait(who):
            allowance, who = self._more_pushes, address
            if allowance.wait(who):
                return False
        allowance.charge(who, 1 + len(message) // _BYTES_A_REQUEST)
        return True

    async def pace_http(self, address: str) -> None:
        """Slow an address down before refusing it: a browser does not ask again for a page's files."""
        self._http.check(address, longest_wait=TIMEOUT)
        wait = self._http.wait(address)
        self._http.charge(address, 1)
        if wait:
            await asyncio.sleep(wait)

    def forget_idle(self) -> None:
        for allowance in self._allowances:
            allowance.forget_idle()


def _charge(bill: _Bill, amount: int) -> None:
    if amount:
        for allowance, who in bill:
            allowance.charge(who, amount)
