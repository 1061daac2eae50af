"""Kept gear. A kit is with its player, or lent to one room, and only that loan gives it back."""

import asyncio
import secrets
import time
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from astragal.node.node import Node
from astragal.node.reading import in_redis
from astragal.node.relay import Consumer
from astragal.redis.batcher import TIMEOUT
from astragal.redis.errors import Damaged, Unavailable
from astragal.refusal import log_if_fault
from astragal.room import keeping, kits
from astragal.room.errors import GearInUse
from astragal.room.events import Event
from astragal.room.state import Loan, SavedKit, encode
from astragal.rules.gear import Catalogue, Kit

# A node has this long to commit the seat for which it has borrowed a kit. Any length would be safe.
_TIME_TO_SIT = 1.0
_LOOK_PAUSE = 0.025


class Lent(msgspec.Struct, frozen=True):
    id: str
    room: str
    at: float


class Locker(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is stored for one player and game."""

    kit: SavedKit = {}
    """While it is out, as it was lent."""
    lent: Lent | None = None
    pending: dict[str, int] = {}
    """The grants that wait for it to come back."""

    def granted(self, amounts: dict[str, int]) -> "Locker":
        if self.lent is None:
            return replace(self, kit=_added(self.kit, amounts))
        return replace(self, pending=_added(self.pending, amounts))

    def given_back(self, loan: Loan) -> "Locker":
        """What the room's catalogue did not define stays, for a room whose catalogue does."""
        if self.lent is None or self.lent.id != loan.id:
            return self
        tables = (name for name in ("levels", "charges") if name in loan.kit)
        kit = self.kit | loan.kit | {name: self.kit.get(name, {}) | loan.kit[name] for name in tables}
        return Locker(_added(kit, self.pending))


class KeptGear:
    def __init__(self, node: Node) -> None:
        self.consumer = Consumer("gear", ("returned", "expired", "deleted"), self._take_back)
        self._context = node.context
        self._relay = node.relay
        self._store = node.context.store.gear

    async def show(self, player: str, game: str) -> dict[str, Any]:
        catalogue = keeping.catalogue_of(self._context.definition(game))
        _, locker = await self._read(player, game)
        if locker.lent and not await self._recall(player, game, locker.lent):
            _, locker = await self._read(player, game)
        shown = {"kit": _view(locker.kit, catalogue), "lent_to": locker.lent and locker.lent.room}
        return shown | ({"pending": {"money": 0, "rep": 0} | locker.pending} if locker.pending else {})

    async def grant(self, player: str, game: str, amounts: dict[str, int], key: str | None) -> None:
        """Once for each `key`."""
        keeping.require_gear(self._context.definition(game))
        receipt = key or secrets.token_hex(16)
        while True:
            stored, locker = await self._read(player, game)
            if await self._store.swap_once(player, game, stored, _encode(locker.granted(amounts)), receipt):
                return

    async def erase(self, player: str) -> None:
        """The loans go too, so that nothing comes back."""
        await self._store.erase(player)

    async def lend(self, player: str, game: str, room_id: str) -> Loan:
        loan_id, deadline = secrets.token_hex(12), time.monotonic() + TIMEOUT

        def lent_out(locker: Locker) -> Locker:
            return replace(locker, lent=locker.lent or Lent(loan_id, room_id, self._context.heartbeat.now()))

        earlier = None
        while time.monotonic() < deadline:
            locker = await self._change(player, game, lent_out)
            assert locker.lent is not None
            if locker.lent.id == loan_id:
                return Loan(locker.kit, loan_id)
            if locker.lent == earlier:
                await asyncio.sleep(_LOOK_PAUSE)
            if await self._recall(player, game, earlier := locker.lent):
                raise GearInUse(player, game, earlier.room)
        raise Unavailable("other rooms are borrowing the same gear")

    async def cancel(self, player: str, game: str, room_id: str, loan: Loan) -> None:
        await self._recall(player, game, Lent(loan.id, room_id, at=0))

    async def _recall(self, player: str, game: str, lent: Lent) -> bool:
        """Get the kit back, unless its room has it (True) or may be about to take it."""
        keys = self._context.store.keys.of_room(lent.room)
        if await self._collect(player, game, lent):
            return True
        if is_overdue := abs(self._context.heartbeat.now() - lent.at) > _TIME_TO_SIT:
            await self._store.void(keys, lent.id)
            if await self._collect(player, game, lent):  # It got there just before.
                return True
        # If the room has had it and is gone, an event has it now. Failing that, nothing was done with it.
        await self._relay.run_ahead(self.consumer, keys.shard, lent.id)
        if is_overdue:
            await self._give_back(player, game, Loan({}, lent.id))
        return False

    async def _collect(self, player: str, game: str, lent: Lent) -> bool:
        """Take the kit from a room that has finished. Returns whether one that has not still holds it."""
        try:
            if (room := await in_redis(self._context, lent.room)) is None:
                return False
        except Damaged:
            return False
        config, state = room
        if (loan := state.seating.loans.get(player)) is None or loan.id != lent.id:
            return False
        if kits.held(state):
            return True
        await self._give_back(player, game, kits.as_they_stand(config, state, {player: loan})[player])
        return False

    async def _take_back(self, event: Event) -> None:
        for player, loan in event.loans.items():
            try:
                await self._give_back(player, event.game, loan)
            except Damaged as error:  # One player's keys must not hold up everyone's gear.
                log_if_fault(error, f"returning gear from room {event.room}")

    async def _give_back(self, player: str, game: str, loan: Loan) -> None:
        await self._change(player, game, lambda locker: locker.given_back(loan))

    async def _change(self, player: str, game: str, change: Callable[[Locker], Locker]) -> Locker:
        """`change` must leave its own outcome as it is. A full Redis takes a kit back, but lends none."""
        while True:
            stored, before = await self._read(player, game)
            after = change(before)
            if after == before or await self._store.swap(
                player, game, stored, _encode(after), "write" if after.lent else "upkeep"
            ):
                return after

    async def _read(self, player: str, game: str) -> tuple[bytes, Locker]:
        stored = await self._store.read(player, game)
        try:
            return stored, msgspec.json.decode(stored or b"{}", type=Locker)
        except msgspec.DecodeError as error:
            raise Damaged("the player's gear cannot be read") from error


def _encode(locker: Locker) -> bytes:
    return b"" if locker == Locker() else encode(locker)


def _added(to: dict[str, Any], amounts: dict[str, int]) -> dict[str, Any]:
    return to | {name: to.get(name, 0) + amount for name, amount in amounts.items() if amount}


def _view(saved: SavedKit, catalogue: Catalogue | None) -> dict[str, Any]:
    view = kits.load(Kit(catalogue or Catalogue()), saved).view()
    if catalogue is None:
        charges = {
            key: {"left": left / 1000, "running": False} for key, left in saved.get("charges", {}).items()
        }
        view |= {"levels": saved.get("levels", {}), "charges": charges}
    return view
