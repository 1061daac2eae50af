"""Builds a node's services, and gives the relay their consumers."""

import contextlib
from collections.abc import Iterable

from astragal.node.node import Node
from astragal.room.events import PUBLIC
from astragal.services.events import Events
from astragal.services.gear import KeptGear
from astragal.services.handlers import Handler
from astragal.services.players import Players
from astragal.services.ratings import Ratings


class Services:
    def __init__(self, node: Node, handlers: Iterable[Handler] = ()) -> None:
        context, settings = node.context, node.context.settings
        self.players = Players(node)
        self.events = Events(context, self.players.erasure)
        self.ratings = Ratings(context, self.players.erasure)
        self.gear = KeptGear(node)
        self._closing = contextlib.AsyncExitStack()

        context.rating_of, context.lender = self.ratings.rating, self.gear
        self.players.erasure.hooks += [self.ratings.erase, self.gear.erase]
        for consumer in (self.ratings.consumer, self.players.consumer, self.gear.consumer):
            node.relay.add(consumer)
        for handler in handlers:
            node.relay.add(self.events.consumer(handler.name, handler.types, handler))
        for number, url in enumerate(settings.webhooks, 1):
            from astragal.services.webhooks import Webhook  # Only a node that has one pays for its libraries.

            webhook = Webhook(url, settings.webhook_secrets)
            self._closing.push_async_callback(webhook.close)
            node.relay.add(self.events.consumer(f"webhook {number}", PUBLIC, webhook.post))

    async def run(self) -> None:
        """Until cancelled."""
        async with self._closing:
            await self.players.run()
