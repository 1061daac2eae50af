"""`astragal verify`."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import click
import orjson
from click.core import ParameterSource

from astragal import verify as checks
from astragal.cli.logs import printable
from astragal.cli.play import url_option
from astragal.config import SetupError
from astragal.registry import load_game
from astragal.verify.reading import Unreadable, join_pages, read_pages
from astragal_client import AstragalError, BadRecord, Forbidden, Unauthorized, Unavailable
from astragal_client.addresses import DEFAULT_URL, http_url, split_link
from astragal_client.records import Record, fetch_record

WRONG, NO_RECORD, PARTLY_CHECKED = 1, 2, 3

_ID_OR_LINK = re.compile(r"[0-9a-z]+|.*://.*|.+/r/\w+/?([?#].*)?|.+/api/rooms/.+", re.IGNORECASE)
_Fetched = TypeVar("_Fetched")

token_option = click.option(
    "--token", envvar="ASTRAGAL_TOKEN", show_envvar=True, help="For a private room: a player's token."
)


class NoRecord(click.ClickException):
    exit_code = NO_RECORD


def _commitment(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    if text is not None and not re.fullmatch("[0-9a-f]{64}", text := text.strip().lower()):
        raise click.BadParameter("a commitment is 64 hexadecimal digits.")
    return text


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="ROOM|URL|FILE...")
@url_option
@click.option("--commitment", callback=_commitment, metavar="HEX", help="The one that you saw during play.")
@click.option("--save", type=click.Path(path_type=Path), metavar="FILE", help="Also write the record here.")
@click.option("--game", metavar="GAME", help="The code of another game than Ur: path/to/file.py:Class.")
@token_option
def verify(
    sources: Sequence[str],
    urls: Sequence[str],
    commitment: str | None,
    save: Path | None,
    game: str | None,
    token: str | None,
) -> None:
    """Recompute a game's throws and replay its moves.

    Give a room's id, its link, or a saved record: one file, a file for each page, or - for standard input.

    \b
    Exit status:
      0  every throw and every move is right
      1  something is wrong, and the first such thing is named
      2  there was no record to check
      3  nothing is wrong, but the throws or the moves could not be checked
    """
    try:
        record = _obtain(sources, urls, token)
        if save is not None:
            _save(record, save)
        report = checks.verify(record, commitment, load_game(game) if game else None)
    except (Unreadable, SetupError) as error:
        raise NoRecord(printable(str(error))) from None
    except BadRecord as fault:
        _say(f"WRONG: {fault}")
        raise SystemExit(WRONG) from None
    _say(_headline(record))
    for line in report.checked:
        _say(f"  right: {line}")
    for line in report.unchecked:
        _say(f"  not checked: {line}")
    if not report.complete:
        _say("Partly checked: nothing wrong was found.")
        raise SystemExit(PARTLY_CHECKED)
    _say("Verified: every throw and every move is right.")


def _obtain(sources: Sequence[str], urls: Sequence[str], token: str | None) -> Record:
    # Path.is_file() raises for a name that is too long, as a link may be.
    is_file = os.path.isfile(sources[0])  # noqa: PTH113
    if len(sources) == 1 and not is_file and _ID_OR_LINK.fullmatch(sources[0].strip()):
        return fetch_for(sources[0], urls, token, _own_record)
    pages = []
    for source in sources:
        try:
            with click.open_file(source, "rb") as file:
                pages += read_pages(file, "standard input" if source == "-" else source)
        except OSError as error:
            raise Unreadable(f"cannot read {source}: {error.strerror}") from None
    return join_pages(pages)


def fetch_for(
    id_or_link: str, urls: Sequence[str], token: str | None, fetch: Callable[[str, str, str | None], _Fetched]
) -> _Fetched:
    """What `fetch(server, room, token)` gives for a room. The token goes only where it is asked for."""

    def ask(server: str) -> _Fetched:
        try:
            return fetch(server, room, None)
        except (Unauthorized, Forbidden):
            if not token:
                raise
            return fetch(server, room, token)

    servers = urls or [DEFAULT_URL]
    # Anybody may have sent the link, so its server gets only a token that was typed beside it.
    is_typed = click.get_current_context().get_parameter_source("token") is ParameterSource.COMMANDLINE
    try:
        linked, room = split_link(id_or_link)
        if token and linked and linked not in map(http_url, servers) and (urls or not is_typed):
            token = None
        *others, last = [linked] if linked else servers
        for server in others:
            with suppress(Unavailable):
                return ask(server)
        return ask(last)
    except (Unauthorized, Forbidden) as error:
        raise Unreadable(f"{error}. Give a player's --token, and its server with --url.") from None
    except Unavailable as error:
        raise Unreadable(f"{error}. Give the room's link, or name its server with --url.") from None
    except (AstragalError, ValueError) as error:
        raise Unreadable(str(error)) from None


def _own_record(server: str, room: str, token: str | None) -> Record:
    record = fetch_record(server, room, token=token)
    if isinstance(record.get("room"), dict) and record["room"].get("id") != room:
        raise Unreadable(f"the server sent the record of another room than {room}")
    return record


def _save(record: Record, path: Path) -> None:
    try:
        path.write_bytes(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    except OSError as error:
        raise Unreadable(f"cannot write {path}: {error.strerror}") from None


def _headline(record: Record) -> str:
    room = record["room"]
    names = {number: seat["name"] for number, seat in enumerate(room["seats"]) if seat}
    if result := room["result"]:
        winners = " and ".join(names.get(seat, f"seat {seat}") for seat in result["winners"])
        outcome = f"{winners or 'nobody'} won ({result['how']})"
    else:
        outcome = f"still {room['status']}"
    return f"Room {room['id']}, {room['game']} with {' and '.join(names.values()) or 'nobody'}: {outcome}"


def _say(line: str) -> None:
    click.echo(printable(line))
