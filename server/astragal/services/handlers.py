"""The functions that a process which embeds the server has marked with `@server.on`."""

import asyncio
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from astragal.refusal import Refused
from astragal.room.events import PUBLIC

_TIMEOUT = 60.0


@dataclass(frozen=True)
class Handler:
    name: str
    types: Collection[str]
    function: Callable[[dict[str, Any]], object]

    async def __call__(self, event: dict[str, Any]) -> None:
        try:
            async with asyncio.timeout(_TIMEOUT) as limit:
                if inspect.iscoroutinefunction(self.function):
                    await self.function(event)
                elif inspect.isawaitable(left := await asyncio.to_thread(self.function, event)):
                    await left
        except TimeoutError:
            if limit.expired():
                raise Refused("unavailable", f"it did not return within {_TIMEOUT:g} s") from None
            raise


class Handlers(list[Handler]):
    def add(self, types: Collection[str], function: Callable[[dict[str, Any]], object]) -> None:
        """Its place in the events is stored under its name, so a restart goes on from there."""
        name = f"on {getattr(function, '__name__', type(function).__name__)}"
        twins = sum(handler.name.partition(" #")[0] == name for handler in self)
        self.append(Handler(f"{name} #{twins + 1}" if twins else name, types, function))


def check_types(types: Collection[object]) -> None:
    if not types or not all(type in PUBLIC for type in types):
        raise ValueError(f"on() takes one or more of {', '.join(PUBLIC)}; not {', '.join(map(repr, types))}")
