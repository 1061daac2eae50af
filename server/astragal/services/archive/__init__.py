"""Finished rooms, kept in a database."""

import contextlib
from collections.abc import AsyncIterator

from astragal.node.node import Node


@contextlib.asynccontextmanager
async def open_archive(node: Node) -> AsyncIterator[None]:
    """Give the node its archive, if the settings name one. Only then is SQLAlchemy imported."""
    if (url := node.context.settings.database_url) is None:
        yield
        return
    from astragal.services.archive.archive import DatabaseArchive
    from astragal.services.archive.database import Database

    with contextlib.closing(Database(url)) as database:
        await database.start()
        node.context.archive = archive = DatabaseArchive(node.context, database)
        node.relay.add(archive.consumer)
        yield
