"""A node's settings. docs/operations.md gives the flag and the environment variable of each."""

from dataclasses import dataclass, field
from typing import Literal

DAY = 86_400.0
FOREVER = 100 * 365 * DAY
"""The longest that anything is kept."""
BACKLOG = 512
"""Of a listening socket. Beyond it a caller's TCP tries again, which costs the node nothing. In a longer
queue a returning crowd would wait past its timeouts, and the node would greet only those who had given up."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    redis_url: str = field(repr=False)
    prefix: str = "astragal"
    wait_replicas: int = 0
    database_url: str | None = field(default=None, repr=False)
    archive_after: float = 600

    secrets: tuple[str, ...] = field(default=(), repr=False)
    guests: bool = True
    jwks_url: str | None = None
    token_issuer: str | None = None
    token_audience: str | None = None
    token_prefix: str = "oidc:"
    who_creates: Literal["anyone", "backend"] = "anyone"
    private_rooms: bool = False
    allow_origins: tuple[str, ...] = ()
    trusted_proxies: tuple[str, ...] = ()
    metrics_token: str | None = field(default=None, repr=False)

    games: tuple[str, ...] = ()
    only_games: tuple[str, ...] = ()
    gear: str | None = None
    game_timeout: float = 5
    bot_delay: float = 0.8
    bot_processes: int = 1

    waiting_ttl: float = DAY
    playing_ttl: float = 30 * DAY
    finished_ttl: float = 7 * DAY
    results_ttl: float = 7 * DAY

    events_ttl: float = DAY
    webhooks: tuple[str, ...] = field(default=(), repr=False)
    webhook_secrets: tuple[str, ...] = field(default=(), repr=False)
    retry_for: float = 3600

    rate_limit: float = 30
    max_frame: int = 16 * 1024
    max_depth: int = 32
    max_name: int = 32
    max_chat: int = 500
    max_key: int = 64
    max_rooms: int = 64
    max_unsent: int = 1024 * 1024
    max_updates: int = 100_000
    max_room_bytes: int = 64 * 1024 * 1024
    max_update_bytes: int = 256 * 1024
    address_connections: int = 1000
    address_rooms: int = 600
    address_bytes: int = 256 * 1024 * 1024
    hello_timeout: float = 10


class SetupError(Exception):
    """Something that the operator must put right before a node can start."""
