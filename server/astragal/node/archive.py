"""What a node needs of the archive. Each method is Unavailable while the database is away."""

from typing import NamedTuple, Protocol

from astragal.redis.errors import Unavailable
from astragal.room.state import State, StoredConfig
from astragal.store.keys import RoomKeys
from astragal.store.rooms import Stored
from astragal.store.whole import WholeRoom


class Archived(NamedTuple):
    """A room in a list. One that cannot be read keeps its place, so that it hides no other."""

    id: str
    room: tuple[StoredConfig, State] | None


class Archive(Protocol):
    async def run(self) -> None:
        """Until cancelled: end the rooms that expire there, and take in those that were overlooked."""

    async def copy(self, keys: RoomKeys) -> bytes | None:
        """Write a finished room to the database, and give the version that is now there."""

    async def take(self, keys: RoomKeys) -> None:
        """Copy a finished room, and remove it from Redis unless it has changed meanwhile."""

    async def recall(self, keys: RoomKeys) -> bool:
        """Whether there is such a room. An id that the database knows gets its tombstone again."""

    async def restore(self, keys: RoomKeys) -> bool:
        """Try to bring a room back. False if there is no such room; otherwise, look in Redis again."""

    async def peek(self, keys: RoomKeys) -> Stored | None: ...

    async def read(self, keys: RoomKeys) -> WholeRoom | None: ...

    async def delete(self, room_id: str) -> None: ...

    async def rooms_of(
        self, player: str, before: tuple[float, str] | None, limit: int
    ) -> list[tuple[float, Archived]]:
        """With when each finished. The latest first, by that and the id. Some may be in Redis too."""

    async def rooms_after(self, room_id: str) -> list[Archived]:
        """A page of all rooms, by id."""


def needs_the_archive() -> Unavailable:
    return Unavailable("the room is archived, and no --database-url was given here")
