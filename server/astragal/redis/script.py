"""A Lua script of named operations, any number of which run in one call."""

import asyncio
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, Literal

import msgspec

from astragal.redis.link import Command, Word

Kind = Literal["write", "upkeep", "read"]
"""A full Redis refuses a `write` whole, before it starts. `upkeep` is small, and goes on even then. A `read`
may be large. Each kind has a queue of its own, so none waits behind another."""

_BATCH = (files(__package__) / "batch.lua").read_text("utf-8")


class Operation(msgspec.Struct, gc=False):
    """A call of the Lua function `ops[name]`, whose parameters are the keys and then the arguments."""

    name: str
    keys: tuple[bytes, ...]
    arguments: Command
    shard: str
    kind: Kind
    confirm: bool
    """Whether it succeeds only once the replicas have it."""
    deadline: float
    """By the batcher's stopwatch."""
    reply: "asyncio.Future[Any]"
    asking: bool = False
    """Whether a Cluster has sent it to the server that is importing its slot."""


class Script:
    def __init__(self, operations: str) -> None:
        """`operations` is Lua that defines `ops` and `wall`."""
        heads = {"write": "#!lua", "upkeep": "#!lua flags=allow-oom", "read": "#!lua flags=allow-oom"}
        self._sources = {kind: f"{head}\n{operations}\n{_BATCH}" for kind, head in heads.items()}
        self._shas = {
            kind: hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
            for kind, source in self._sources.items()
        }

    def load(self, kind: Kind) -> Command:
        return ("SCRIPT", "LOAD", self._sources[kind])

    def call(self, operations: Sequence[Operation], node_id: str, void_after: int, now: int) -> Command:
        """One call for operations of one kind, as batch.lua reads it."""
        keys: list[bytes] = []
        words: list[Word] = [node_id, void_after, now]
        for operation in operations:
            keys += operation.keys
            words += (operation.name, len(operation.keys), len(operation.arguments))
            words += operation.arguments
        return ("EVALSHA", self._shas[operations[0].kind], len(keys), *keys, *words)
