"""A player's rooms as lines of text, and the notices that come from them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from astragal_client import Client, http_url
from astragal_terminal.reports import print_for_each
from astragal_terminal.screens import printable

_NOTICES = {
    "invited": "You are invited to a game of {game}",
    "started": "Another of your games, of {game}, has started",
    "turn": "It is your move in another game, of {game}",
    "finished": "Another of your games, of {game}, has finished",
}


def run(urls: Sequence[str], token: str | None, finished: bool) -> None:
    """Print those of the token's player, or of every guest that is remembered for this server."""
    if_none = f"You have no {'finished' if finished else 'unfinished'} rooms"
    print_for_each(urls, token, partial(_print_rooms, finished), if_none)


def describe_notice(notice: Mapping[str, Any], server: str) -> str:
    words = _NOTICES.get(notice["kind"], "There is news of another game, of {game}").format_map(notice)
    return f"{words}: {http_url(server)}/r/{notice['room']}"


async def _print_rooms(finished: bool, client: Client) -> int:
    count = 0
    async for room in client.my_rooms("finished" if finished else None):
        link = f"{http_url(client.url)}/r/{room['id']}"
        print(printable(f"{link}  {room['game']:<10}  {_standing(room):<10}  {_players(room)}"))
        count += 1
    return count


def _standing(room: Mapping[str, Any]) -> str:
    seat = room["seat"]
    if room["result"]:
        winners = room["result"]["winners"]
        return "won" if seat in winners else "lost" if winners else "no winner"
    if room["status"] == "waiting":
        return "waiting" if room["seats"][seat] else "invited"
    return "your move" if seat in room["turn"] else "playing"


def _players(room: Mapping[str, Any]) -> str:
    seats = enumerate(room["seats"])
    return ", ".join(who["name"] + " (you)" * (n == room["seat"]) if who else "-" for n, who in seats)
