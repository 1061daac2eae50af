"""The one Lua script, which runs a batch of operations."""

import hashlib
from importlib.resources import files
from typing import NamedTuple

_PARTS = ("prelude", "rooms", "indexes", "nodes", "batch")
_BODY = "\n".join((files(__package__) / "lua" / f"{part}.lua").read_text("utf-8") for part in _PARTS)


class Script(NamedTuple):
    source: str
    sha: str


def _script(first_line: str) -> Script:
    source = f"{first_line}\n{_BODY}"
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())


GROWING = _script("#!lua")
"""For what adds data: a Redis that is full refuses it whole, before it starts."""
UPKEEP = _script("#!lua flags=allow-oom")
"""For reads and small bookkeeping, which go on when Redis is full."""
