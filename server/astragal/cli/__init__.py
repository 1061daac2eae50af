"""The `astragal` command."""

import importlib
from typing import Any

import click

from astragal.config import SetupError

__all__ = ["main"]

MODULE_OF_COMMAND = {
    "serve": "serve",
    "play": "play",
    "watch": "play",
    "mine": "play",
    "leaderboard": "play",
    "gear": "play",
    "verify": "verify",
    "review": "review",
    "token": "operate",
    "rooms": "operate",
    "players": "players",
    "status": "operate",
    "new": "authoring",
    "dev": "dev",
    "types": "authoring",
    "fuzz": "authoring",
    "loadtest": "loadtest",
}


class Commands(click.Group):
    """Imports a command only when it is asked for, so that each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULE_OF_COMMAND)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULE_OF_COMMAND:
            return None
        module = importlib.import_module(f"{__name__}.{MODULE_OF_COMMAND[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="astragal", message="astragal %(version)s")
def main() -> None:
    """A websocket server for turn-based games, and its clients."""
