"""Replaying any game's record through its code: the record's commands, with dice from its seed."""

from functools import partial
from typing import Any, NamedTuple

import msgspec
import orjson

from astragal.game import Game, Seat
from astragal.refusal import Refused
from astragal.room.commands import decode_command
from astragal.room.config import Config
from astragal.room.definition import GameDefinition
from astragal.room.draft import Draft
from astragal.room.room import Room
from astragal.room.state import FORMAT, StoredConfig
from astragal.verify.reading import Unreadable, events_of
from astragal.verify.replay import NO_LIMITS, as_a_fault, compare, differs, how_it_ends, reach_the_limit
from astragal_client.errors import BadRecord
from astragal_client.records import Record


class Replayed(NamedTuple):
    updates: int
    draws: int
    stopped: str | None
    """Why the record does not let the rest be replayed."""


def replay_commands(record: Record, game: type[Game]) -> Replayed:
    """For a record whose seed is revealed, and matches its commitment. Raises `BadRecord`."""
    withheld: list[str] = []
    with as_a_fault():
        room = _noting(withheld).empty(_config(record, game, withheld))
    for update in record["updates"]:
        seq = update["seq"]
        if "command" not in update:
            return Replayed(seq - 1, room.state.draws, f"the record has no command for update {seq}")
        try:
            with as_a_fault():
                room = _follow(room, update)
        except BadRecord as fault:
            if withheld:
                return Replayed(seq - 1, room.state.draws, f"the game has asked for {withheld[0]}")
            raise BadRecord(f"update {seq}: {fault}") from None
    replayed = orjson.loads(room.views.whole(None))["room"]
    claimed = record["room"] | {"seats": [seat and _known(seat) for seat in record["room"]["seats"]]}
    for name in ("status", "seats", "result"):
        if claimed[name] != replayed[name]:
            raise BadRecord(differs(f"the room's `{name}`", claimed[name], replayed[name]))
    return Replayed(room.state.seq, room.state.draws, None)


def _known(seat: dict[str, Any]) -> dict[str, Any]:
    """A later server may add fields."""
    return {name: value for name, value in seat.items() if name in Seat.__struct_fields__}


def _follow(room: Room, update: dict[str, Any]) -> Room:
    command = decode_command(orjson.dumps(update["command"]))
    if command.public() is None:
        raise BadRecord("no record shows such a command")
    after, played = room.apply(command, update["at"])
    if how_it_ends(update["events"]) == "limit" and after.status != "finished":
        after, played = room.apply(partial(reach_the_limit, command), update["at"])
    compare(update["events"], orjson.loads(played.public))
    return after


def _config(record: Record, game: type[Game], withheld: list[str]) -> Config:
    def other_game(name: str) -> GameDefinition:
        withheld.append("a room of its own, whose end is in no record")
        raise Refused("unknown_game", name)

    room = record["room"]
    try:
        definition = GameDefinition(game, NO_LIMITS, other_game)
    except TypeError as error:
        raise Unreadable(f"--game: {error}") from None
    shown = {name: room[name] for name in ("id", "game", "options", "host", "fewest", "reserve")}
    derived = {
        "format": FORMAT,
        "seed": bytes.fromhex(events_of(record, "finished")[0]["seed"]),
        "catalogue": record.get("catalogue"),
        "quickplay": room.get("quickplay", False),
        "arranged": room.get("arranged", False),
        "opened_at": record["updates"][0].get("at", 0),
        "shared_options": [name for name in definition.room_options if name in room["options"]],
        "game_format": game.format,
    }
    return Config.load(msgspec.convert(shown | derived, StoredConfig), definition)


def _noting(withheld: list[str]) -> type[Room]:
    """A room that notes when its game reads what a backend may have given it."""

    class NotingDraft(Draft):
        @property
        def meta(self) -> None:
            self._note("`meta`")

        def seat_data(self, seat: int) -> None:
            self._note("a seat's `data`")

        def _note(self, what: str) -> None:
            if self.config.arranged:
                withheld.append(f"{what}, which is in no record")

    class NotingRoom(Room):
        draft_type = NotingDraft

    return NotingRoom
