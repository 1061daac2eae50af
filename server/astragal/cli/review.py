"""`astragal review`."""

from collections.abc import Iterator, Sequence

import click

from astragal.cli.logs import printable
from astragal.cli.play import url_option
from astragal.cli.verify import fetch_for, token_option
from astragal.verify.reading import Unreadable
from astragal_client.records import Record, fetch_record, fetch_review
from astragal_client.shapes import Review

_MISTAKE = 0.02
_EVEN_LUCK, _EVEN_PLAY = 0.05, 0.01
_WIDTH, _HEIGHT = 72, 6
_BARS = " ▁▂▃▄▅▆▇█"


@click.command()
@click.argument("link", metavar="ROOM|URL")
@url_option
@token_option
def review(link: str, urls: Sequence[str], token: str | None) -> None:
    """Show the luck and the mistakes of a finished game of Ur."""
    try:
        found, record = fetch_for(link, urls, token, _fetch)
    except Unreadable as error:
        raise click.ClickException(printable(str(error))) from None
    names = [seat["name"] if seat else "nobody" for seat in record["room"]["seats"]]
    for line in report(found, names):
        click.echo(printable(line))


def _fetch(server: str, room: str, token: str | None) -> tuple[Review, Record]:
    return fetch_review(server, room, token=token), fetch_record(server, room, token=token)


def report(found: Review, names: Sequence[str]) -> Iterator[str]:
    moves = [move for move in found["moves"] if not move.get("taken_back")]
    if not moves:
        yield "No move was played."
        return
    yield _verdict(found, names)
    yield ""
    yield f"{names[0]}'s chance of winning, move by move:"
    yield from _graph([1 - move["chance"] if move["seat"] else move["chance"] for move in moves])
    for seat, totals in enumerate(found["seats"]):
        yield ""
        yield f"{names[seat]}: luck {totals['luck']:+.1%}, gave away {totals['loss']:.1%}"
        for number, move in enumerate(moves, 1):
            if move["seat"] == seat and move["loss"] >= _MISTAKE:
                played = f"moved {move['roll']} from {move['from']}, where {move['best']} was better"
                yield f"  move {number}: {played} by {move['loss']:.1%}"


def _verdict(found: Review, names: Sequence[str]) -> str:
    light, dark = found["seats"]
    luck, skill = light["luck"] - dark["luck"], dark["loss"] - light["loss"]
    dice = "The luck was even" if abs(luck) < _EVEN_LUCK else f"{names[luck < 0]} was luckier"
    if abs(skill) < _EVEN_PLAY:
        return f"{dice}; the play was even."
    if abs(luck) >= _EVEN_LUCK and (luck < 0) == (skill < 0):
        return f"{dice}, and played better."
    return f"{dice}; {names[skill < 0]} played better."


def _graph(chances: Sequence[float]) -> Iterator[str]:
    width, steps = min(len(chances), _WIDTH), len(_BARS) - 1
    shown = [chances[(column + 1) * len(chances) // width - 1] for column in range(width)]
    for row in reversed(range(_HEIGHT)):
        label = {_HEIGHT - 1: "100% ▔", _HEIGHT // 2: "50% ▁", 0: "0% ▁"}.get(row, "")
        heights = (round((chance * _HEIGHT - row) * steps) for chance in shown)
        yield f"{label:>6}" + "".join(_BARS[max(0, min(height, steps))] for height in heights).rstrip()
