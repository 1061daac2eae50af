"""`astragal play`, `watch`, `mine`, `gear` and `leaderboard`."""

import contextlib
from collections.abc import Iterator
from typing import Any

import click

from astragal.cli.logs import printable
from astragal_client import AstragalError, Unavailable
from astragal_client.addresses import DEFAULT_URL

url_option = click.option(
    "--url",
    "urls",
    multiple=True,
    envvar="ASTRAGAL_URL",
    show_envvar=True,
    metavar="URL",
    help=f"The server, unless ROOM is a link. Repeat it for several nodes.  [default: {DEFAULT_URL}]",
)
_token = click.option(
    "--token", envvar="ASTRAGAL_TOKEN", show_envvar=True, help="Be this token's player instead of a guest."
)


@click.command()
@click.argument("room", required=False)
@url_option
@click.option("--name", envvar="ASTRAGAL_NAME", show_envvar=True, help="Your name. It is remembered.")
@click.option(
    "--bot", metavar="LEVEL", help="Play the computer at once. In Ur: easy, medium, hard or master."
)
@click.option("--quickplay", is_flag=True, help="Play whoever asks for the same game and options.")
@click.option("--game", metavar="NAME", help="The game of a new room.  [default: ur]")
@click.option(
    "--option",
    "-o",
    "options",
    multiple=True,
    metavar="NAME=VALUE",
    help="An option of a new room, such as first_to=3, gear=on or clock.per_move=30. Repeat it for more.",
)
@_token
def play(
    room: str | None, bot: str | None, quickplay: bool, game: str | None, options: tuple[str, ...], **who: Any
) -> None:
    """Play in the terminal: in ROOM (an id, a link or a code), or in a new room."""
    if room is not None and (bot or quickplay or game or options):
        raise click.UsageError("--bot, --quickplay, --game and --option are for a new room: leave out ROOM.")
    if bot and quickplay:
        raise click.UsageError("Choose one opponent: --bot or --quickplay.")
    options += (f"bot={bot}",) if bot else ()
    _run(room=room, game=game or "ur", options=options, quickplay=quickplay, **who)


@click.command()
@click.argument("room")
@url_option
@_token
def watch(**arguments: Any) -> None:
    """Watch ROOM (an id, a link or a code) in the terminal."""
    _run(watch=True, **arguments)


@click.command()
@click.option("--finished", is_flag=True, help="Those that have finished, in place of those that have not.")
@url_option
@_token
def mine(**arguments: Any) -> None:
    """List your rooms, with their links and whose move it is."""
    from astragal_terminal import my_rooms

    with _explaining():
        my_rooms.run(**arguments)


@click.command()
@click.argument("game", default="ur")
@url_option
@_token
def gear(**arguments: Any) -> None:
    """Show your kept gear for GAME, by default Ur, and the room that has it."""
    from astragal_terminal import gear

    with _explaining():
        gear.run(**arguments)


@click.command()
@click.argument("ladder", default="ur")
@click.option("--around", metavar="PLAYER", help="The players around this one, in place of the best.")
@click.option("--mine", is_flag=True, help="The players around you.")
@url_option
@_token
def leaderboard(ladder: str, around: str | None, mine: bool, urls: list[str], token: str | None) -> None:
    """Print the best players of LADDER, by default ur."""
    from astragal_terminal import leaderboard

    if mine and around:
        raise click.UsageError("Choose one: --mine or --around.")
    with _explaining():
        if mine:
            leaderboard.run_mine(ladder, urls, token)
        else:
            leaderboard.run(ladder, around, urls)


def _run(**arguments: Any) -> None:
    from astragal_terminal import app  # slow to import, and `--help` needs none of it

    with _explaining():
        if not app.run(app.Arguments(**arguments)):  # The dice failed their check.
            raise SystemExit(1)


@contextlib.contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        hint = "Start a server with `astragal serve`, or name yours with --url."
        raise click.ClickException(f"{printable(str(error))}\n{hint}") from None
    except (AstragalError, ValueError) as error:
        raise click.ClickException(printable(str(error))) from None
