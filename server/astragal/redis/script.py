"""A Lua script of named operations, any number of which run in one call."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, Literal

import msgspec

from astragal.redis.link import Command, Word

Kind = Literal["write", "upkeep", "read"]
"""A full Redis refuses a `write` whole, before it starts. `upkeep` is small, and goes on even then. A `read`
may be large. Each kind has a queue of its own, so none waits behind another."""

_HEADS = {"write": "#!lua", "upkeep": "#!lua flags=allow-oom", "read": "#!lua flags=allow-oom"}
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
    """Redis runs a script from its top at each call, and defining every operation costs more than a move.

    So a call that needs only the `common` operations goes to a script without the others.
    """

    def __init__(self, common: str, others: str) -> None:
        """Both are Lua that adds to `ops`. The first also defines that, and `wall`."""
        self._common = frozenset(re.findall(r"^function ops\.(\w+)", common, re.MULTILINE))
        self._sources = {
            (kind, is_short): "\n".join((head, common, "" if is_short else others, _BATCH))
            for kind, head in _HEADS.items()
            for is_short in (False, True)
        }
        self._shas = {
            variant: hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
            for variant, source in self._sources.items()
        }

    def load(self, kind: Kind) -> list[Command]:
        return [("SCRIPT", "LOAD", self._sources[kind, is_short]) for is_short in (False, True)]

    def call(self, operations: Sequence[Operation], node_id: str, void_after: int, now: int) -> Command:
        """One call for operations of one kind, as batch.lua reads it."""
        keys: list[bytes] = []
        words: list[Word] = [node_id, void_after, now]
        for operation in operations:
            keys += operation.keys
            words += (operation.name, len(operation.keys), len(operation.arguments))
            words += operation.arguments
        is_short = all(operation.name in self._common for operation in operations)
        return ("EVALSHA", self._shas[operations[0].kind, is_short], len(keys), *keys, *words)
