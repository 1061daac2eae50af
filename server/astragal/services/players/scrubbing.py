"""Taking a player's name and chat out of a stored room. It is pure, and needs no game."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from astragal.node.decoding import read_state, read_updates
from astragal.room.state import encode
from astragal.room.update import Update
from astragal.store.rooms import Entry
from astragal.store.whole import WholeRoom

NAME, TEXT = "Erased player", "(erased)"
_NAMING_EVENTS = ("seated", "renamed")

Json = dict[str, Any]
_decode = msgspec.json.decode


@dataclass(eq=False)
class _Sitting:
    """One stay in a seat. Events give only the seat's number, which changes when play starts."""

    player: str | None = None
    events: list[Json] = field(default_factory=list)


def scrubbed(room: WholeRoom, player: str) -> WholeRoom | None:
    """None if there is nothing to take out, or the room has not finished."""
    seating = read_state(room.state, room.cold).seating
    if seating.status != "finished":
        return None
    players = [seat.player if seat else None for seat in seating.seats]
    own = [number for number, other in enumerate(players) if other == player]
    updates = [_Decoded(update) for update in read_updates(room.history, 1)]
    events = [event for each in _sittings(updates, players) if each.player == player for event in each.events]
    names = {event.get("name") for event in events if event["type"] in _NAMING_EVENTS and _has_name(event)}
    for event in events:
        if event["type"] == "chat":
            event["text"] = TEXT
        elif _has_name(event) and event["name"] in names:
            event["name"] = NAME
    config = _decode(room.config)
    if len(own) == len(players):
        _scrub_options(config["options"], [seat.name for seat in seating.seats if seat])
    after = WholeRoom(
        room.config if config == _decode(room.config) else encode(config),
        _scrub_state(room.state, own),
        _scrub_state(room.cold, own),
        [
            entry._replace(update=update.without(player) or entry.update)
            for entry, update in zip(room.history, updates, strict=True)
        ],
    )
    return None if after == room else replace(after, history=list(map(_without_checksum, after.history)))


def _without_checksum(entry: Entry) -> Entry:
    """The game's views may have shown the name, and a replay would then blame the game's code."""
    update = Update.decode(entry.seq, entry.update)
    return entry._replace(update=replace(update, checksum=b"").encode()) if update.checksum else entry


def scrub_summary(summary: Json, player: str) -> None:
    """Edit a lobby card, a result or an event: whatever has `seats`, and perhaps `scores` and `options`."""
    seats = summary["seats"]
    own = [number for number, seat in enumerate(seats) if seat and seat["player"] == player]
    if len(own) == len(seats):
        _scrub_options(summary.get("options", {}), [seat["name"] for seat in seats])
    _rename(seats, own)
    _rename(summary.get("scores"), own)


class _Decoded:
    """An update, in values that can be edited."""

    def __init__(self, update: Update) -> None:
        self.stored = update
        self.public, self.hidden, self.command = self._decode()

    def events(self) -> list[Json]:
        return [*self.public, *(event for _, _, event in self.hidden)]

    def without(self, player: str) -> bytes | None:
        """Once its events have been edited: the update with a command to match. None if it is unchanged."""
        public, hidden, command = self._decode()
        for seat in _seats_in(self.command):
            if seat["player"] == player:
                seat["name"] = NAME
        # A command that gave a name or a line says what its event says.
        for old, new in zip(public, self.public, strict=True):
            for fields in (self.command, self.command.get("action", {})):
                for key in ("name", "text"):
                    if old.get(key) != new.get(key) and key in fields and "player" not in fields:
                        fields[key] = new[key]
        if (public, hidden, command) == (self.public, self.hidden, self.command):
            return None
        parts = {"public": self.public, "hidden": self.hidden, "command": self.command}
        return replace(self.stored, **{name: encode(part) for name, part in parts.items() if part}).encode()

    def _decode(self) -> tuple[list[Json], list[Any], Json]:
        stored = self.stored
        return _decode(stored.public), _decode(stored.hidden or b"[]"), _decode(stored.command or b"{}")


def _sittings(updates: list[_Decoded], players: list[str | None]) -> list[_Sitting]:
    found: list[_Sitting] = []
    seated: dict[int, _Sitting] = {}
    for update in updates:
        comers = {seat["name"]: seat["player"] for seat in _seats_in(update.command)}
        for event in update.events():
            seat = event.get("seat")
            if event["type"] == "started":
                seated = dict(enumerate(seated[number] for number in sorted(seated)))
            elif type(seat) is not int:
                continue
            elif event["type"] == "unseated":
                seated.pop(seat, None)
            else:
                if event["type"] == "seated" and seat not in seated:
                    seated[seat] = _Sitting(comers.get(event["name"]))
                    found.append(seated[seat])
                if seat in seated:
                    seated[seat].events.append(event)
    for number, sitting in seated.items():
        sitting.player = players[number]
    return found


def _seats_in(value: Any) -> Iterator[Json]:
    """Each `{player, name}` in a command, whichever command it is. A game's action is the game's own."""
    if type(value) is dict:
        if type(value.get("player")) is str and _has_name(value):
            yield value
        value = [inner for key, inner in value.items() if key != "action"]
    if type(value) is list:
        for inner in value:
            yield from _seats_in(inner)


def _has_name(value: Json) -> bool:
    return type(value.get("name")) is str


def _scrub_state(part: bytes, own: list[int]) -> bytes:
    """Either part of it. The other fields stay as they are, byte for byte."""
    stored = _decode(part or b"{}", type=dict[str, msgspec.Raw])
    named = {name: stored[name] for name in ("lineup", "scores", "new_names") if name in stored}
    before, after = _decode(encode(named)), _decode(encode(named))
    _rename(after.get("lineup", {}).get("seats"), own)
    _rename(after.get("scores"), own)
    for number in {*map(str, own)} & {*after.get("new_names", ())}:
        after["new_names"][number] = NAME
    return part if after == before else encode(stored | after)


def _rename(by_seat: list[Json] | None, own: list[int]) -> None:
    for number, named in enumerate(by_seat or ()):
        if number in own:
            named["name"] = NAME


def _scrub_options(options: Json, names: list[str]) -> None:
    """A host who holds every seat has named them in an option."""
    for option, value in options.items():
        if value == names:
            options[option] = [NAME] * len(names)
