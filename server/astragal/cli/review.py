"""`astragal review`."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from astragal.cli.logs import printable
from astragal.cli.play import url_option
from astragal.cli.verify import fetch_for, token_option
from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import engine
from astragal.verify.reading import Unreadable
from astragal_client.records import Record, fetch_record, fetch_review, from_any
from astragal_client.shapes import Review, ReviewedMove

_PATIENCE = 60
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
        record, found = fetch_for(link, urls, token, _fetch)
    except Unreadable as error:
        raise click.ClickException(printable(str(error))) from None
    for line in report(found, record["room"]):
        click.echo(printable(line))


def _fetch(server: str, room: str, token: str | None) -> tuple[Record, Review]:
    record = fetch_record(server, room, token=token)
    # A busy node goes on with a review after it has told us to ask again.
    asking = from_any([server], _PATIENCE, lambda server: fetch_review(server, room, token=token))
    return record, asyncio.run(asking)


def report(found: Review, room: Mapping[str, Any]) -> Iterator[str]:
    names = [seat["name"] if seat else "nobody" for seat in room["seats"]]
    route = engine(RuleSet.of(room["options"]["rules"])).route
    moves = [move for move in found["moves"] if not move.get("taken_back")]
    if not moves:
        yield "No move was played."
        return

    def way(seat: int, origin: str, roll: int) -> str:
        target = route.names[seat][route.steps[seat][origin] + roll]
        return f"{'start' if origin == 'hand' else origin} → {target}"

    yield _verdict(found, names)
    yield ""
    yield f"{names[0]}'s chance of winning, move by move, with ^ at a mistake:"
    yield from _graph(moves)
    yield _sum(found)
    for seat, totals in enumerate(found["seats"]):
        yield ""
        yield f"{names[seat]}: luck {totals['luck']:+.1%}, gave away {totals['loss']:.1%}"
        for number, move in enumerate(moves, 1):
            if move["seat"] == seat and move["loss"] >= _MISTAKE:
                played, best = (way(seat, origin, move["roll"]) for origin in (move["from"], move["best"]))
                yield f"  move {number}: {played}, where {best} was better by {move['loss']:.1%}"


def _verdict(found: Review, names: Sequence[str]) -> str:
    light, dark = found["seats"]
    luck, skill = light["luck"] - dark["luck"], dark["loss"] - light["loss"]
    dice = "The luck was even" if abs(luck) < _EVEN_LUCK else f"{names[luck < 0]} was luckier"
    if abs(skill) < _EVEN_PLAY:
        return f"{dice}; the play was even."
    if abs(luck) >= _EVEN_LUCK and (luck < 0) == (skill < 0):
        return f"{dice}, and played better."
    return f"{dice}; {names[skill < 0]} played better."


def _sum(found: Review) -> str:
    (light, dark), games = found["seats"], found["games"]
    opening, closing = sum(game["opening"] for game in games), sum(game["closing"] for game in games)
    luck, skill = light["luck"] - dark["luck"], dark["loss"] - light["loss"]
    span = f"Summed over {len(games)} games, from" if len(games) > 1 else "From"
    return f"{span} {opening:.1%} to {closing:.1%}: {luck:+.1%} by luck, {skill:+.1%} by play."


def _graph(moves: Sequence[ReviewedMove]) -> Iterator[str]:
    width, steps = min(len(moves), _WIDTH), len(_BARS) - 1
    columns = [moves[at * len(moves) // width : (at + 1) * len(moves) // width] for at in range(width)]
    chances = [1 - last["chance"] if last["seat"] else last["chance"] for *_, last in columns]
    for row in reversed(range(_HEIGHT)):
        label = {_HEIGHT - 1: "100% ▔", _HEIGHT // 2: "50% ▁", 0: "0% ▁"}.get(row, "")
        heights = (round((chance * _HEIGHT - row) * steps) for chance in chances)
        yield f"{label:>6}" + "".join(_BARS[max(0, min(height, steps))] for height in heights).rstrip()
    marks = ("^" if any(move["loss"] >= _MISTAKE for move in column) else " " for column in columns)
    yield (" " * 6 + "".join(marks)).rstrip()
