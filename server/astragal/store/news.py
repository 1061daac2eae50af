"""What every node is to hear: a short stream that each of them reads."""

from astragal.redis.batcher import Batcher
from astragal.store.keys import NODES, Keys

_START = b"0-0"


class NewsStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._keys = (keys.of(NODES, "news"),)
        self._read_to = _START

    async def tell(self, item: bytes) -> None:
        await self._run("tell_nodes", NODES, self._keys, (item,), confirm=True)

    async def unread(self) -> list[bytes]:
        """The next page of what this node has not had. After a failover some of it may come again."""
        _, last, entries = await self._run("read_news", NODES, self._keys, (self._read_to,))
        if entries:
            self._read_to = entries[-1][0]
        elif last != self._read_to:
            self._read_to = _START
        return [fields[1] for _, fields in entries]
