"""A player's kept gear as lines of text."""

from collections.abc import Sequence

from astragal_client import Client, http_url
from astragal_terminal.render import kit_line
from astragal_terminal.reports import print_for_each
from astragal_terminal.screens import printable


def run(game: str, urls: Sequence[str], token: str | None) -> None:
    """Print that of the token's player, or of every guest that is remembered for this server."""

    async def show(client: Client) -> int:
        kept = await client.gear(game)
        lines = [f"{client.name}:{kit_line(kept['kit']).plain}"]
        if pending := kept.get("pending"):
            lines.append(f"  to be added when it is back: money {pending['money']} · rep {pending['rep']}")
        if kept["lent_to"]:
            lines.append(f"  in use in {http_url(client.url)}/r/{kept['lent_to']}")
        print(*map(printable, lines), sep="\n")
        return 1

    print_for_each(urls, token, show, "You have not played")
