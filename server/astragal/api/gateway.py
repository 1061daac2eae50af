"""What all the connections of a node share."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

import orjson

from astragal.api.limits import Addresses, allows_origin
from astragal.api.metrics import Metrics
from astragal.api.shares import Shares
from astragal.api.tokens import Tokens
from astragal.config import SetupError
from astragal.node.node import Node
from astragal.node.reviews import Reviews
from astragal.refusal import Refused
from astragal.room.schema import describe
from astragal.services.services import Services
from astragal.tasks import Tasks


class OpenSocket(Protocol):
    def keep_alive(self, now: float) -> None: ...

    def close(self, code: int, reason: str) -> None: ...

    def abort(self) -> None: ...


class Gateway:
    def __init__(self, node: Node, services: Services, reviews: Reviews) -> None:
        context = node.context
        self.node = node
        self.services = services
        self.settings = context.settings
        self.rooms = node.rooms
        self.reviews = reviews
        self.stats = context.stats
        self.tokens = Tokens(context.settings, lambda: context.heartbeat.secret)
        self.addresses = Addresses(context.settings)
        self.shares = Shares(context.settings) if context.settings.rate_limit else None
        context.new_rooms = self.shares.new_rooms if self.shares else None
        self.sockets: set[OpenSocket] = set()
        self.metrics = Metrics(node, lambda: len(self.sockets))
        self.draining = False
        self.tasks = Tasks()
        self.http_requests = 0
        """How many are being answered."""
        try:
            self.games = orjson.dumps({"type": "games", "games": list(map(describe, context.games.values()))})
        except (TypeError, NameError) as error:
            raise SetupError(
                f"a game declares an option or action that JSON cannot carry: {error}"
            ) from error

    def admit_websocket(self, peer: str, header: Callable[[str], list[str]]) -> str:
        """Count a new websocket against its client's address, which is returned. Raises Refused."""
        if self.draining:
            raise Refused("unavailable", "this node is shutting down")
        origin = ", ".join(header("Origin"))
        from_our_page = [origin.partition("://")[2]] == header("Host")
        if origin and not from_our_page and not allows_origin(self.settings, origin):
            raise Refused("forbidden", "pages of this origin may not connect: see --allow-origin")
        address = self.addresses.client(peer, header("X-Forwarded-For"))
        self.addresses.connect(address)
        return address

    def admit_new_room(self, address: str) -> None:
        """Count a player's request that may open a room. Raises Refused."""
        if self.settings.who_creates == "backend":
            raise Refused("forbidden", "on this server only its backend opens rooms")
        self.node.memory.check_room_to_spare()
        if self.shares:
            origin = self.node.context.origin(address)
            self.shares.new_rooms.check(origin)
            self.shares.new_rooms.charge(origin, 1)

    def busy(self) -> bool:
        return bool(self.tasks or self.http_requests) or self.node.busy()

    async def run(self) -> None:
        """Until cancelled: keep the metrics up to date, and look after idle addresses and sockets."""
        while True:
            await asyncio.sleep(1)
            self.metrics.collect()
            if self.shares:
                self.shares.forget_idle()
            now = time.monotonic()
            for socket in list(self.sockets):
                socket.keep_alive(now)
