"""A tournament as lines of text, and an entrant's place in it."""

from collections.abc import Mapping
from typing import Any

from rich.text import Text

from astragal_client import Room, State
from astragal_terminal.events import in_words, name_of, outcome

View = Mapping[str, Any]

_LONGEST_NAME = 20
_SHOWN, _A_PAGE = 8, 16


def played_in(game: str, options: Mapping[str, Any]) -> str:
    """The game whose bots can be seated: for a tournament, that of its matches."""
    return str(options.get("game", "ur")) if game == "tournament" else game


def is_one(room: Room) -> bool:
    """A user's own game may have the name."""
    details = room.state["room"]
    return details["game"] == "tournament" and {"system", "round_within"} <= details["options"].keys()


def view_of(room: Room) -> View | None:
    return room.state["game"] if is_one(room) else None


def own_match(room: Room) -> str | None:
    """The room of the match that the tournament waits for this entrant to finish."""
    pairings = view["pairings"] if (view := view_of(room)) and not room.result else ()
    return next(
        (each["room"] for each in pairings if room.seat in each["seats"] and not each["result"]), None
    )


def entrants(room: Room) -> list[Text]:
    """While it waits."""
    seats = room.state["room"]["seats"]
    names = [f"[{seat}] {name_of(room.state, seat)}" for seat, sitter in enumerate(seats) if sitter]
    return [Text.assemble((f"{len(names)} of {len(seats)} have entered: ", "bold"), ", ".join(names))]


def draw(room: Room, view: View) -> list[Text]:
    """As much of the round and of the standings as a small screen holds, with the entrant's own lines."""
    state, options = room.state, room.state["room"]["options"]
    title = (
        f"Round {view['round']} of {view['rounds']}: {options['game']}, {options['system'].replace('_', ' ')}"
    )
    current = [each for each in view["pairings"] if each["round"] == view["round"]]
    pairings = [each for each in current if each in current[: _SHOWN // 2] or room.seat in each["seats"]]
    rows = [row for row in view["standings"] if row in view["standings"][:_SHOWN] or row["seat"] == room.seat]
    lines = [Text(title, "bold"), *(_pairing(state, each) for each in pairings), *_standings(room, rows)]
    if len(rows) < len(view["standings"]):
        lines.append(Text("Type standings or pairings to see them all.", "dim"))
    return lines


def page(room: Room, view: View, name: str, number: int) -> list[Text]:
    """Of the `standings`, or of all the `pairings` from the latest round back."""
    if name == "standings":
        head, *lines = _standings(room, view["standings"])
    else:
        latest_first = sorted(view["pairings"], key=lambda each: -each["round"])
        head = Text("round", "dim")
        lines = [Text(f"{each['round']:>5}") + _pairing(room.state, each) for each in latest_first]
    more = [Text(f"For more: {name} {number + 1}", "dim")] * (len(lines) > number * _A_PAGE)
    return [head, *lines[(number - 1) * _A_PAGE : number * _A_PAGE], *more]


def next_step(room: Room) -> list[Text]:
    if room.seat is None:
        return [Text("To follow a match: astragal watch ROOM", "dim")]
    if own_match(room):
        return []
    return [Text("You will be taken to your next match, if you have one. Type withdraw to give up.")]


def _pairing(state: State, pairing: View) -> Text:
    names = " - ".join(name_of(state, seat) for seat in pairing["seats"])
    if pairing["room"] is None:
        return Text(f"  {names} has a bye.")
    news = outcome(state, pairing["result"]) if pairing["result"] else "in play"
    return Text.assemble(f"  {names}: {news} ", (pairing["room"], "dim"))


def _standings(room: Room, rows: list[View]) -> list[Text]:
    lines = [Text(f"rank {'':{_LONGEST_NAME}} points Buchholz", "dim")]
    for row in rows:
        name, is_me = Text(name_of(room.state, row["seat"])), row["seat"] == room.seat
        name.truncate(_LONGEST_NAME, overflow="ellipsis", pad=True)
        figures = f" {in_words(row['points']):>6} {in_words(row['buchholz']):>8}"
        notes = " (you)" * is_me + " withdrawn" * row["withdrawn"]
        lines.append(Text.assemble(f"{row['rank']:>4} ", name, figures, notes, style="bold" if is_me else ""))
    return lines
