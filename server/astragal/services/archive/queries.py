"""What is asked of the database. Each function is one transaction."""

import hashlib
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, Executable, delete, insert, select, tuple_, update
from sqlalchemy.dialects import postgresql, sqlite

from astragal.services.archive.tables import players, rooms

DELETED = "deleted"
"""The version of a room that was deleted."""
_WITHOUT_HISTORY = select(rooms.c.id, rooms.c.version, rooms.c.expires_at, rooms.c.head)


class Copy(NamedTuple):
    id: str
    version: str
    expires_at: float
    head: bytes | None = None
    history: bytes | None = None


class Stamp(NamedTuple):
    version: str
    expires_at: float


def stamp(db: Connection, room_id: str) -> Stamp | None:
    row = db.execute(select(rooms.c.version, rooms.c.expires_at).where(rooms.c.id == room_id)).first()
    return None if row is None else Stamp(*row)


def load(db: Connection, room_id: str, with_history: bool) -> Copy | None:
    row = db.execute(
        (select(rooms) if with_history else _WITHOUT_HISTORY).where(rooms.c.id == room_id)
    ).first()
    return None if row is None else Copy(*row)


def save(db: Connection, copy: Copy, seen: Stamp | None, finished_at: float, people: Collection[str]) -> bool:
    """Unless the room's row is no longer the one that was `seen`."""
    write: Executable
    if seen is None:
        write = _insert(db).values(copy._asdict()).on_conflict_do_nothing().returning(rooms.c.id)
    else:
        same = (rooms.c.id == copy.id) & (rooms.c.version == seen.version)
        write = update(rooms).where(same).values(copy._asdict()).returning(rooms.c.id)
    if not db.execute(write).all():
        return False
    db.execute(delete(players).where(players.c.room == copy.id))
    if people:
        rows = [{"player": digest(each), "finished_at": finished_at, "room": copy.id} for each in people]
        db.execute(insert(players), rows)
    return True


def mark_deleted(db: Connection, room_id: str, expires_at: float) -> None:
    row = Copy(room_id, DELETED, expires_at)._asdict()
    db.execute(_insert(db).values(row).on_conflict_do_update(index_elements=["id"], set_=row))
    db.execute(delete(players).where(players.c.room == room_id))


def expired(db: Connection, now: float, limit: int) -> list[Copy]:
    due = _WITHOUT_HISTORY.where(rooms.c.expires_at <= now).order_by(rooms.c.expires_at).limit(limit)
    return [Copy(*row) for row in db.execute(due)]


def heads_after(db: Connection, room_id: str, limit: int) -> list[tuple[str, bytes]]:
    query = select(rooms.c.id, rooms.c.head).where(rooms.c.id > room_id, rooms.c.version != DELETED)
    return [(row.id, row.head) for row in db.execute(query.order_by(rooms.c.id).limit(limit))]


def drop(db: Connection, copy: Copy) -> None:
    """Unless it has been replaced since."""
    same = (rooms.c.version == copy.version) & (rooms.c.expires_at == copy.expires_at)
    if db.execute(delete(rooms).where(rooms.c.id == copy.id, same)).rowcount:
        db.execute(delete(players).where(players.c.room == copy.id))


def heads_of(
    db: Connection, player: str, before: tuple[float, str] | None, limit: int
) -> list[tuple[float, str, bytes]]:
    query = (
        select(players.c.finished_at, rooms.c.id, rooms.c.head)
        .join_from(players, rooms, rooms.c.id == players.c.room)
        .where(players.c.player == digest(player))
        .order_by(players.c.finished_at.desc(), players.c.room.desc())
        .limit(limit)
    )
    if before is not None:
        query = query.where(tuple_(players.c.finished_at, players.c.room) < before)
    return [(row.finished_at, row.id, row.head) for row in db.execute(query)]


def _insert(db: Connection) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(rooms) if db.dialect.name == "sqlite" else postgresql.insert(rooms)


def digest(player: str) -> bytes:
    return hashlib.sha256(player.encode()).digest()[:16]
