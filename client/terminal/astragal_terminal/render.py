"""A room as lines of text: who sits where, the board or the game's view, and what to do next."""

import math
from typing import Any

from rich.text import Text

from astragal_client import Room, State
from astragal_terminal import tournament, ur
from astragal_terminal.events import in_words, name_of, outcome
from astragal_terminal.offers import Offers
from astragal_terminal.parsing import Actions

_LONGEST_NAME = 20
_MOST_CHOICES = 20
_ROW_WIDTH = 80
_WHY_NOT = {"money": "too dear", "rep": "needs {rep} reputation", "best": "you have the best"}


def ur_view(room: Room) -> Any:
    """The game's view, if it is one that has a board here."""
    return room.state["game"] if room.state["room"]["game"] == "ur" else None


def draw(room: Room, actions: Actions, offers: Offers, server_time: float, away: set[int]) -> list[Text]:
    state = room.state
    if bracket := tournament.view_of(room):
        hint = _next_step(room, actions, offers) if room.result else tournament.next_step(room)
        return [*tournament.draw(room, bracket), *hint]
    count = 0 if tournament.is_one(room) else len(state["room"]["seats"])
    seats = [_seat(room, seat, server_time, seat in away) for seat in range(count)]
    if not seats:
        lines = tournament.entrants(room)
    elif game := ur_view(room):
        my_move = room.status == "playing" and game["turn"] == room.seat and not state["room"].get("paused")
        lines = [*seats[1], *ur.board(game, numbered=my_move), *seats[0]]
    else:
        is_scoreboard = state["room"]["game"] == "scoreboard"
        view = _decision(state, server_time) if is_scoreboard else _view(state["game"] or {})
        lines = [line for seat in seats for line in seat] + view
    if room.result and (data := room.result.get("data")) is not None:
        lines += _view({"result": data})
    lines += [Text(), *_next_step(room, actions, offers)]
    if commands := offers.commands():
        lines.append(Text.assemble(("You may type: ", "dim"), ", ".join(commands)))
    return lines


def _seat(room: Room, seat: int, server_time: float, is_away: bool) -> list[Text]:
    state, game = room.state, ur_view(room)
    sitter = state["room"]["seats"][seat]
    mark = ur.PIECES[seat] if state["room"]["game"] == "ur" else Text(f"[{seat}]", "dim")
    if sitter is None:
        return [Text.assemble(mark, (" (free)", "dim"))]
    labels = [_label(room, each) for each in range(len(state["room"]["seats"]))]
    labels[seat].align("left", max(label.cell_len for label in labels))
    parts = [Text.assemble(mark, " ", labels[seat])]
    if game:
        parts.append(ur.pieces(game, seat))
    if scores := state.get("scores"):
        score = scores[seat]
        goal = state["room"]["options"]["first_to"] if game else None
        if goal != 1:
            parts.append(Text(in_words(score["score"]) + (f"/{goal}" if goal else ""), "bold"))
        if score["has_won"] or score["has_lost"]:
            parts.append(Text("won", "green") if score["has_won"] else Text("lost", "red"))
    if room.result and (ranks := room.result.get("ranks")):
        parts.append(Text(f"rank {ranks[seat]}", "bold"))
    if "clock" in state:
        parts.append(_clock(state, seat, server_time))
    if "bot" in sitter and not sitter["player"].startswith("bot:"):
        parts.append(Text("a bot stands in", "yellow"))
    if is_away:
        parts.append(Text("away", "red"))
    lines = [Text("  ").join(parts)]
    if state.get("gear"):
        shielded = game and game["shielded"][seat]
        lines.append(kit_line(state["gear"][seat]) + Text(" · shielded" if shielded else "", "bold green"))
    return lines


def _label(room: Room, seat: int) -> Text:
    label = Text(name_of(room.state, seat), "bold")
    label.truncate(_LONGEST_NAME, overflow="ellipsis")
    sitters = [sitter["player"] for sitter in room.state["room"]["seats"] if sitter]
    sitter = room.state["room"]["seats"][seat]
    holds_one_seat = sitter and sitters.count(sitter["player"]) == 1
    return Text.assemble(label, " (you)" if seat == room.seat and holds_one_seat else "")


def _clock(state: State, seat: int, server_time: float) -> Text:
    clock = state["clock"]
    running = seat in clock["running"]
    left = clock["left"][seat] - (max(0, server_time - clock["at"]) if running else 0)
    minutes, seconds = divmod(max(0, math.ceil(left)), 60)
    hours, minutes = divmod(minutes, 60)
    face = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return Text(face, ("reverse red" if left < 10 else "reverse") if running else "dim")


def kit_line(kit: dict[str, Any]) -> Text:
    parts = [f"money {kit['money']}", f"rep {kit['rep']}"]
    for kind, level in kit["levels"].items():
        if level:
            charge = kit["charges"].get(kind)
            notes = ["held"] if kit["hand"] == kind else []
            if charge:
                notes += ["on" if charge["running"] else "off", f"{charge['left']:g} left"]
            parts.append(f"{kind} {level}" + (f" ({', '.join(notes)})" if notes else ""))
    return Text("  " + " · ".join(parts))


def shop(room: Room) -> list[Text]:
    if room.seat is None or not room.state.get("gear"):
        return [Text("There is no shop for you in this room.")]
    kinds = {kind["key"]: kind for kind in room.state["catalogue"]["kinds"]}
    lines = []
    for offer in room.state["gear"][room.seat]["shop"]:
        why = _WHY_NOT.get(offer["why"], "").format_map(offer)
        price = "" if offer["why"] == "best" else f" {offer['name']} for {offer['cost']}"
        blurb = kinds[offer["kind"]]["blurb"]
        head = (f"buy {offer['kind']}:", "bold green" if offer["can_buy"] else "bold")
        lines.append(Text.assemble(head, price, f" ({why})" if why else "", (f". {blurb}", "dim")))
    return lines


def _decision(state: State, server_time: float) -> list[Text]:
    """The rest of a scoreboard's view is its undo history, which the events have told."""
    if not (decision := state["game"] and state["game"]["decision"]):
        return []
    left = max(0, math.ceil(decision["deadline"] - server_time))
    return [Text(), Text(f"{outcome(state, decision)} Final in {left} s, unless a score is undone.", "bold")]


def _view(view: dict[str, Any]) -> list[Text]:
    lines = [Text()] if view else []
    for field, value in view.items():
        if isinstance(value, list) and value and all(isinstance(row, list | dict) for row in value):
            lines += [Text(f"{field}:", "dim"), *(Text(f"  {in_words(row)}") for row in value)]
        else:
            lines.append(Text.assemble((f"{field}: ", "dim"), in_words(value)))
    return lines


def choices(actions: Actions, legal: list[dict[str, Any]], wanted: str = "") -> list[Text]:
    """The numbered actions that have all the `wanted` words, in rows that break between them."""
    rows: list[Text] = []
    for number, words in enumerate(map(actions.spell, legal), 1):
        if set(wanted.lower().split()) <= set(words.lower().split()):
            choice = Text.assemble((f"{number})", "bold green"), f" {words}  ")
            if not rows or rows[-1].cell_len + choice.cell_len > _ROW_WIDTH:
                rows.append(Text())
            rows[-1] += choice
    return rows


def _next_step(room: Room, actions: Actions, offers: Offers) -> list[Text]:
    state, details = room.state, room.state["room"]
    if room.result:
        hint = "Type rematch or quit." if state["game"] is not None else "Type quit."
        if "parent" in details:
            hint = ""
        if room.seat in details["rematch"]:
            hint = "Waiting for the rematch." + " Or type withdraw_rematch." * (
                "withdraw_rematch" in actions.shared
            )
        return [Text.assemble((outcome(state, room.result), "bold"), "" if room.seat is None else f" {hint}")]
    if room.status == "waiting":
        return [Text("Waiting for the players.")] if "parent" in details else _invitation(room, offers.code)
    asking = ", ".join(name_of(state, seat) for seat in details.get("asking", ()))
    if details.get("paused"):
        return [Text("Paused." + f" Ready to play on: {asking}." * bool(asking), "bold magenta")]
    lines = _turn_at_ur(room, game) if (game := ur_view(room)) else _turn(room, actions, offers.legal)
    if asking:
        lines.append(Text(f"Asking for a pause: {asking}.", "bold magenta"))
    if room.seat is not None and state.get("gear"):
        goods = [f"buy {o['kind']} ({o['cost']})" for o in state["gear"][room.seat]["shop"] if o["can_buy"]]
        lines.append(Text(", ".join([*goods, "shop lists the gear"]), "green" if goods else "dim"))
    return lines


def _invitation(room: Room, code: str | None) -> list[Text]:
    lines = [Text("Waiting for players. Send them this link, for a browser or a terminal:")]
    lines.append(Text(f"  astragal play {room.link}", "bold"))
    if code and room.seat is not None:
        lines.append(Text.assemble("Or read out its code: ", (code, "bold")))
    return lines


def _turn(room: Room, actions: Actions, legal: list[dict[str, Any]]) -> list[Text]:
    lines, turn = [], room.state.get("turn", ())
    if 0 < len(turn) < len(room.state["room"]["seats"]):
        names = " and ".join(name_of(room.state, seat) for seat in turn)
        lines.append(Text("Your move", "bold green") if room.seat in turn else Text(f"{names} to move"))
    if len(legal) > _MOST_CHOICES:
        lines.append(Text(f"There are {len(legal)} moves: legal lists them, and legal WORD those with it."))
    elif legal:
        return lines + choices(actions, legal)
    if room.seat is not None:
        lines.append(Text.assemble(("Type: ", "dim"), ", ".join(map(actions.usage, actions.own))))
    return lines


def _turn_at_ur(room: Room, game: ur.View) -> list[Text]:
    throw = f"{game['roll']}  {ur.dice(game['dice'])}"
    if game["turn"] == room.seat:
        lines = [Text(f"Your move: you threw {throw}", "bold green"), ur.choices(game)]
    else:
        lines = [Text(f"{name_of(room.state, game['turn'])} to move, with a {throw}"), Text()]
    if (asker := game["takeback"]) is not None:
        answer = ": type accept or decline" if room.seat not in (None, asker) else ""
        lines.append(Text(f"{name_of(room.state, asker)} asks for a takeback{answer}.", "bold magenta"))
    return lines
