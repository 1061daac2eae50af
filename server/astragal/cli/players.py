"""`astragal players`: an operator's commands about one player."""

from typing import Any

import click

from astragal.cli import options
from astragal.cli.logs import printable
from astragal.cli.operate import call, json_option, print_json, print_rooms, status_option
from astragal.cli.values import Number, Text
from astragal_client import AsyncBackend

_PLAYER = click.argument("player", type=Text("PLAYER"))
_SECONDS = click.option(
    "--seconds", type=Number(float, 0.001, 10**10, "SECONDS"), help="By default, for good."
)
_REASON = click.option("--reason", type=Text("TEXT"), help="The player is shown it.")
_keeping = options.with_settings(*options.REDIS, *options.KEEPING)
_restricting = options.with_settings(*options.REDIS, options.WAIT_REPLICAS)


@click.group()
def players() -> None:
    """Look up, ban, mute and erase players, by id. Give the server's --redis-url or --data-dir."""


@options.with_settings(*options.REDIS)
@players.command()
@_PLAYER
def show(player: str, **fields: Any) -> None:
    """Print a player's name, ratings, ban and mute as JSON."""

    async def read(backend: AsyncBackend) -> dict[str, Any]:
        return await backend.player(player) | await backend.restrictions(player)

    print_json(call(read, **fields))


@_keeping
@players.command()
@_PLAYER
@status_option
@json_option
def rooms(player: str, status: str | None, as_json: bool, **fields: Any) -> None:
    """List a player's rooms, the latest first. Without --status, those that have not finished."""
    print_rooms(
        lambda backend, cursor: backend.rooms_of(player, status=status, cursor=cursor), as_json, **fields
    )


@_restricting
@players.command()
@_PLAYER
@_SECONDS
@_REASON
def ban(player: str, seconds: float | None, reason: str | None, **fields: Any) -> None:
    """Close a player's sockets, and refuse their token."""
    call(lambda backend: backend.ban(player, seconds=seconds, reason=reason), **fields)
    click.echo(printable(f"Banned {player}"))


@_restricting
@players.command()
@_PLAYER
def unban(player: str, **fields: Any) -> None:
    """Lift a player's ban."""
    call(lambda backend: backend.unban(player), **fields)
    click.echo(printable(f"Unbanned {player}"))


@_restricting
@players.command()
@_PLAYER
@_SECONDS
@_REASON
def mute(player: str, seconds: float | None, reason: str | None, **fields: Any) -> None:
    """Refuse a player's chat."""
    call(lambda backend: backend.mute(player, seconds=seconds, reason=reason), **fields)
    click.echo(printable(f"Muted {player}"))


@_restricting
@players.command()
@_PLAYER
def unmute(player: str, **fields: Any) -> None:
    """Lift a player's mute."""
    call(lambda backend: backend.unmute(player), **fields)
    click.echo(printable(f"Unmuted {player}"))


@_keeping
@players.command()
@_PLAYER
def erase(player: str, **fields: Any) -> None:
    """Erase a player's ratings, gear and list of rooms, and their name and chat in finished rooms.

    It cannot be undone. Give the server's --database-url, if it has one.
    """
    call(lambda backend: backend.erase(player), **fields)
    where = "Redis and the archive" if fields["database_url"] else "Redis; no --database-url named an archive"
    click.echo(printable(f"Erased {player} from {where}"))
