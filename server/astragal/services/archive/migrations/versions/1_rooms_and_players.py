"""Rooms, and each player's list of them."""

from alembic import op
from sqlalchemy import Column, Double, LargeBinary, String

revision = "1"
down_revision = None


def upgrade() -> None:
    room_id = String(32).with_variant(String(32, collation="C"), "postgresql")
    op.create_table(
        "astragal_rooms",
        Column("id", room_id, primary_key=True),
        Column("version", String(32), nullable=False),
        Column("expires_at", Double, nullable=False, index=True),
        Column("head", LargeBinary),
        Column("history", LargeBinary),
    )
    op.create_table(
        "astragal_players",
        Column("player", LargeBinary, primary_key=True),
        Column("finished_at", Double, primary_key=True),
        Column("room", room_id, primary_key=True, index=True),
        sqlite_with_rowid=False,
    )
