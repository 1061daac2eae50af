"""What all the connections of a node share."""

import asyncio
from collections.abc import Coroutine
from typing import Any

import orjson

from astragal.config import SetupError
from astragal.net.limits import Addresses
from astragal.net.tokens import Tokens
from astragal.node.node import Node
from astragal.node.phase import Phase
from astragal.room.schema import describe


class Service:
    def __init__(self, node: Node) -> None:
        context = node.context
        self.node = node
        self.settings = context.settings
        self.tally = context.tally
        self.tokens = Tokens(context.settings, lambda: context.heartbeat.secret)
        self.addresses = Addresses(context.settings)
        self.reading, self.writing = Phase(context.agenda), Phase(context.agenda)
        self.draining = False
        self.tasks: set[asyncio.Task[None]] = set()
        try:
            self.games = orjson.dumps({"type": "games", "games": list(map(describe, context.books.values()))})
        except (TypeError, NameError) as error:
            raise SetupError(
                f"a game declares an option or action that JSON cannot carry: {error}"
            ) from error

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
