"""Events in words."""

import json
import re
from collections.abc import Mapping
from typing import Any

from rich.text import Text

from astragal_client import Event, State
from astragal_terminal import ur

# Each sentence is formatted with the event's fields and `who`, the name of its seat.
_ROOM = {
    "seated": "{name} sits down.",
    "unseated": "Seat {seat} is free again.",
    "clock_extended": "{who} gets more time, after an outage.",
    "rematch_asked": "{who} asks for a rematch.",
    "rematch": "The rematch is on.",
    "victory": "Victory for {name}.",
    "defeat": "Defeat for {name}.",
    "gear_bought": "{who} buys {kind} level {level} for {cost}.",
    "gear_ran_out": "{who}'s {charge} has run out.",
    "room:reset": "The server has lost its latest updates. This is the game as it stands now.",
    "room:moved": "You are moved to another who was waiting.",
    "room:truncated": "Some events were missed. This is the game as it stands now.",
}
# A game may have events of these names. Unless they have just these fields, they are the game's.
_UNRESERVED = {
    "kicked": "The player in seat {seat} is kicked.",
    "announced": "Announcement: {text}",
    "start_extended": "There is more time to start, after an outage.",
    "time_given": "{by} gives {who} {seconds} s.",
    "pause_asked": "{who} asks for a pause.",
    "paused": "The game is paused.",
    "resume_asked": "{who} asks to play on.",
    "resumed": "The game goes on.",
    "handed_to_bot": "A bot ({level}) plays for {who}.",
    "reclaimed": "{who} takes the seat back from the bot.",
    "rematch_withdrawn": "{who} no longer offers a rematch.",
    "away": "{who} has been away for a while.",
    "moving": "Somebody waits at another table.",
    "reopened": "That table has changed, so the wait goes on here.",
    "merged": "The players now sit in room {room}.",
    "back": "{who} is back.",
}
_OWN = {
    "ur": {
        "passed": "{who} cannot move, and passes.",
        "takeback_asked": "{who} asks to take a move back.",
        "takeback_declined": "{who} declines the takeback.",
        "took_back": "{who} takes a move back.",
        "earned": "{who} earns {money} money and {rep} reputation.",
        "gear_refilled": "{who} refills the {charge} for {cost}.",
    },
    "tournament": {"round_started": "Round {round} begins.", "withdrawn": "{who} withdraws."},
    "scoreboard": {
        "scored": "{who} now has {score}.",
        "score_refused": "That is refused: {who} stays at {score}.",
        "decided": "The game is decided.",
        "resigned": "{who} resigns.",
        "renamed": "Seat {seat} is now {name}.",
        "undone": "Undone: {who} is back at {score}.",
    },
}
_SILENT = ("entropy", "started", "room:presence", "room:gone")
_ENDINGS = {
    "resigned": " by resignation",
    "timeout": " on time",
    "home": "",
    "victory": "",
    "limit": " by forfeit: a player has used up their share of the room",
    "no_show": " by a no-show",
    "adjudicated": " by adjudication",
    "withdrawn": " by withdrawal",
    "standings": "",
}
_WITHOUT_WINNERS = {
    "limit": "Nobody wins: the room has reached its limit of updates.",
    "closed": "Nobody wins: the operator has closed the room.",
    "no_show": "Nobody wins: the game did not start in time.",
    "overtime": "Nobody wins: the round's time is up.",
    "void": "Nobody wins: the match was never finished.",
    "adjudicated": "Nobody wins, by adjudication.",
    "aborted": "Nobody wins: the game was aborted.",
    "merged": "The players have moved to another table.",
}


def name_of(state: State, seat: Any) -> str:
    seats, scores = state["room"]["seats"], state.get("scores") or ()
    if type(seat) is not int or not 0 <= seat < len(seats):
        return f"seat {seat}"
    if seat < len(scores) and scores[seat]["name"]:
        return scores[seat]["name"]
    sitter = seats[seat]
    if sitter and state["room"]["game"] == "tournament" and sitter["player"].startswith("bot:"):
        return f"{sitter['name']} #{seat}"  # There may be dozens of that name.
    return sitter["name"] if sitter else f"seat {seat}"


def outcome(state: State, result: Mapping[str, Any]) -> str:
    names = [name_of(state, seat) for seat in result["winners"]]
    if not names and result["how"] in _WITHOUT_WINNERS:
        return _WITHOUT_WINNERS[result["how"]]
    winners = f"{' and '.join(names)} win{'s' if len(names) == 1 else ''}" if names else "Nobody wins"
    return winners + _ENDINGS.get(result["how"], f" ({result['how']})") + "."


def in_words(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def describe(event: Event, state: State) -> Text | None:
    kind, game = event.type, state["room"]["game"]
    who = name_of(state, event.get("seat"))
    if kind in _SILENT:
        return None
    if kind == "gear_brought" and state["room"]["options"].get("kept_gear") is True and "kit" in event:
        return Text(f"{who} brings their own gear.")
    if kind == "chat":
        return Text.assemble((f"<{who}> ", "bold blue"), (event["text"], "blue"))
    if kind == "finished":
        return Text(f"Finished: {outcome(state, event)}", "bold")
    if (game, kind) == ("tournament", "match_finished") and {"seats", "winners", "how"} <= event.keys():
        return Text(f"{' - '.join(name_of(state, seat) for seat in event['seats'])}: {outcome(state, event)}")
    if game == "ur" and (line := _describe_ur(event, state, who)):
        return line
    fields = {field: in_words(value) for field, value in event.items() if field != "type"}
    if sentence := _OWN.get(game, {}).get(kind) or _ROOM.get(kind) or _UNRESERVED.get(kind):
        needed = set(re.findall(r"{(\w+)}", sentence.replace("{who}", "{seat}")))
        if needed == fields.keys() or (needed < fields.keys() and kind not in _UNRESERVED):
            return Text(sentence.format_map({**fields, "who": who, "by": name_of(state, event.get("by"))}))
    details = ", ".join(f"{field} {value}" for field, value in fields.items() if field != "seat")
    return Text(" ".join(filter(None, (who if "seat" in event else "", kind.replace("_", " "), details))))


def _describe_ur(event: Event, state: State, who: str) -> Text | None:
    match event.type:
        case "game_started":
            return Text(f"Game {event['number']}: {name_of(state, event['first'])} begins.", "bold")
        case "game_over" if event["winner"] is None:
            return Text(f"Game {event['number']} is drawn.", "bold")
        case "game_over":
            return Text(f"{name_of(state, event['winner'])} wins game {event['number']}.", "bold")
        case "rolled":
            return Text(f"{who} throws {event['roll']}  {ur.dice(event['dice'])}", "dim")
        case "moved":
            notes = ", captures" * event["captures"] + ", and throws again" * event["rosette"]
            return Text(f"{who} moves {event['from']}-{event['to']}{notes}.")
        case "gear_held":
            return Text(f"{who} holds {'the ' + event['item'] if event['item'] else 'nothing'}.")
        case "gear_ran":
            return Text(f"{who} turns the {event['charge']} {'on' if event['on'] else 'off'}.")
    return None
