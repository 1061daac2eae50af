"""The archive's tables, as the migrations leave them. Their names let them share a database with others."""

from sqlalchemy import Column, Double, LargeBinary, MetaData, String, Table

metadata = MetaData()

# Ordered by its bytes, as in Redis, whatever the database's language.
_ID = String(32).with_variant(String(32, collation="C"), "postgresql")

rooms = Table(
    "astragal_rooms",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("version", String(32), nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
    # A deleted room has neither of these. Its row stays, so that no late archiver puts it back.
    Column("head", LargeBinary),
    Column("history", LargeBinary),
)

players = Table(
    "astragal_players",
    metadata,
    # A digest: an id may be longer than an index allows, or hold a character that PostgreSQL refuses.
    Column("player", LargeBinary, primary_key=True),
    Column("finished_at", Double, primary_key=True),
    Column("room", _ID, primary_key=True, index=True),
    sqlite_with_rowid=False,
)
