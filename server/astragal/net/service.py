"""What all the connections of a node share."""

import orjson

from astragal.config import SetupError
from astragal.net.limits import Addresses
from astragal.net.tokens import Tokens
from astragal.node.node import Node
from astragal.room.schema import describe
from astragal.tasks import Tasks


class Service:
    def __init__(self, node: Node) -> None:
        context = node.context
        self.node = node
        self.settings = context.settings
        self.tally = context.tally
        self.tokens = Tokens(context.settings, lambda: context.heartbeat.secret)
        self.addresses = Addresses(context.settings)
        self.draining = False
        self.tasks = Tasks()
        try:
            self.games = orjson.dumps({"type": "games", "games": list(map(describe, context.books.values()))})
        except (TypeError, NameError) as error:
            raise SetupError(
                f"a game declares an option or action that JSON cannot carry: {error}"
            ) from error
