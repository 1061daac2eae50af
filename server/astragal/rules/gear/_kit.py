"""Gear that brings its own purse and pack, as each seat of a room has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import _checks as checks
from ._catalogue import Catalogue
from ._state import Gear


class Kit(Gear):
    """`Gear` whose ports are plain attributes, for the game to change. `data` is an earlier `dump()`."""

    # Any other attribute would be gone by the room's next command, so setting one is an error.
    __slots__ = ("hidden", "money", "pack", "rep")

    money: int
    rep: int
    pack: dict[str, int]
    """How many of each item are carried."""
    hidden: set[str]
    """The kinds that this player is not offered."""

    def __init__(self, catalogue: Catalogue, data: Mapping[str, Any] | None = None) -> None:
        ports = _Ports(self)
        super().__init__(catalogue, ports, ports, ports)
        data = data or {}
        self.money = data.get("money", 0)
        self.rep = data.get("rep", 0)
        self.pack = dict(data.get("pack", ()))
        self.hidden = set(data.get("hidden", ()))
        self._levels.update(data.get("levels", ()))
        self._left.update(data.get("left", ()))
        self._running.update(data.get("running", ()))
        self._hand = data.get("hand")

    def __repr__(self) -> str:
        return f"<Kit money={self.money} rep={self.rep} levels={self._levels} hand={self._hand!r}>"

    def dump(self) -> dict[str, Any]:
        """Everything but the waiting facts, as JSON data. Unlike `save`, it rounds and drops nothing."""
        checks.number(self.money, "a kit's money")
        checks.number(self.rep, "a kit's rep")
        return {
            **self._belongings(),
            "left": dict(self._left),
            "running": sorted(self._running),
            "hidden": sorted(self.hidden),
        }

    def view(self) -> dict[str, Any]:
        """This seat's entry of a room's `gear` section."""
        charges = {key: {"left": left, "running": key in self._running} for key, left in self._left.items()}
        return {
            **self._belongings(),
            "charges": charges,
            "shop": [self._offer(kind) for kind in self.kinds_at()],
        }

    def _belongings(self) -> dict[str, Any]:
        return {
            "money": self.money,
            "rep": self.rep,
            "levels": dict(self._levels),
            "pack": dict(self.pack),
            "hand": self._hand,
        }

    def _offer(self, kind: str) -> dict[str, Any]:
        why = self.why_not(kind)
        return {
            "kind": kind,
            "vendor": self.catalogue.kinds[kind].vendor,
            "name": self.next_name(kind),
            "cost": self.next_cost(kind),
            "rep": self.next_rep(kind),
            "can_buy": why is None,
            "why": why,
        }


class _Ports:
    """A kit's attributes as its purse, pack and world."""

    def __init__(self, kit: Kit) -> None:
        self._kit = kit

    def money(self) -> int:
        return self._kit.money

    def rep(self) -> int:
        return self._kit.rep

    def spend(self, n: int) -> bool:
        if n > self._kit.money:
            return False
        self._kit.money -= n
        return True

    def count(self, item: str) -> int:
        return self._kit.pack.get(item, 0)

    def add(self, item: str, n: int) -> int:
        self._kit.pack[item] = self.count(item) + n
        return n

    def hidden(self, kind: str) -> bool:
        return kind in self._kit.hidden
