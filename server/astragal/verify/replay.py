"""Replaying a record of Ur in a real room.

A record holds events, not requests. So each update's request is worked out from its first event and sent
again, and the room must answer with the same events. It is dealt the record's own dice: whether those follow
from the seed is the business of `check_dice`.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import zip_longest
from typing import Any

import orjson

from astragal.config import Settings
from astragal.game import Seat
from astragal.games.ur import Ur
from astragal.refusal import Refused
from astragal.room import no_shows, pausing
from astragal.room.acting import Act
from astragal.room.answering import EndForParent
from astragal.room.closing import Close
from astragal.room.creating import RoomSpec
from astragal.room.definition import GameDefinition, Limits
from astragal.room.draft import Draft
from astragal.room.managing import Adjudicate, Announce, Expel
from astragal.room.options import checked
from astragal.room.room import Room
from astragal.room.seats import stir
from astragal.room.state import BOT_PREFIX, Loan, Result
from astragal.room.update import Update
from astragal.rules.gear import Catalogue
from astragal.verify.reading import Event, events_of
from astragal_client.errors import BadRecord
from astragal_client.records import Record

Command = Callable[[Draft], None]

NO_LIMITS = Limits.of(
    Settings(redis_url="", max_updates=sys.maxsize, max_room_bytes=sys.maxsize, max_chat=sys.maxsize)
)
_BEFORE_PLAY = ("seated", "unseated", "entropy", "chat", "kicked", "announced", "start_extended", "finished")
_OF_A_MERGE = ("moving", "reopened", "merged")

# The event that an action begins with: that action, and the fields that the two share.
_ACTIONS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "moved": ({"type": "move"}, ("from",)),
    "takeback_asked": ({"type": "takeback"}, ()),
    "takeback_declined": ({"type": "answer_takeback", "accept": False}, ()),
    "took_back": ({"type": "answer_takeback", "accept": True}, ()),
    "gear_bought": ({"type": "buy"}, ("kind",)),
    "gear_held": ({"type": "hold"}, ("item",)),
    "gear_ran": ({"type": "run"}, ("charge", "on")),
    "gear_refilled": ({"type": "refill"}, ("charge",)),
    "chat": ({"type": "chat"}, ("text",)),
    "rematch_asked": ({"type": "rematch"}, ()),
    "rematch_withdrawn": ({"type": "withdraw_rematch"}, ()),
    "pause_asked": ({"type": "pause"}, ()),
    "resume_asked": ({"type": "resume"}, ()),
}


class _AnyRelease(Ur):
    """A record does not say which release made it, and the first let a takeback be asked for again."""

    _may_ask_again = True


class Replay:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._options = record["room"]["options"]
        self._seats: dict[int, Seat] = {}
        self._draws: deque[int] = deque()
        self._room: Room | None = None

    def follow(self, events: list[Event]) -> None:
        """Play the next update, or raise `BadRecord`."""
        with as_a_fault():
            self._draws.clear()
            self._draws.extend(_claimed_draws(events))
            if self._room is None:
                self._wait_for_play(events)
                return
            command = self._command(events)
            if how_it_ends(events) == "limit" and not _is_a_forfeit(events):
                command = partial(reach_the_limit, command)
            self._room, update = self._room.apply(command, 0)
            compare(events, _events(update))

    def compare_room(self) -> None:
        """The record's `room` must be the one that its updates lead to."""
        claimed = self._record["room"]
        if self._room is None:
            if claimed["status"] == "playing":
                raise BadRecord("the room is in play, but the record has no `started`")
            return
        real = orjson.loads(self._room.views.whole(None))["room"]
        claimed, real = _told_by_events(claimed), _told_by_events(real)
        for name in real:
            if claimed[name] != real[name]:
                raise BadRecord(differs(f"the room's `{name}`", claimed[name], real[name]))

    def _wait_for_play(self, events: list[Event]) -> None:
        for place, event in enumerate(events):
            if event["type"] == "started":
                self._room, update = self._start(events)
                begun = [each for each in _events(update) if each["type"] != "seated"]
                if how_it_ends(events) == "limit":
                    self._room, update = self._room.apply(lambda draft: draft.finish((), "limit"), 0)
                    begun += _events(update)
                compare(events[place:], begun)
                return
            if event["type"] not in _BEFORE_PLAY + _OF_A_MERGE:
                raise BadRecord(f"`{event['type']:.40}` comes before `started`")
            if event["type"] == "seated":
                # Older records name a bot only in the options.
                bot = event.get("bot") or (self._options.get("bot") if event["seat"] == 1 else None)
                self._seats[event["seat"]] = Seat(
                    BOT_PREFIX + bot if bot else str(event["seat"]), event["name"], bot
                )
            elif event["type"] == "unseated":
                self._seats.pop(event["seat"], None)
            elif event["type"] == "finished" and not self._may_end_unplayed(event):
                raise BadRecord("the room has a result before `started`")

    def _may_end_unplayed(self, finished: Event) -> bool:
        if self._record["room"].get("parent"):  # Which may close it in favour of one who has yet to come.
            return set(finished["winners"]) <= {0, 1}
        if finished["how"] == "no_show":
            return bool(self._options.get("start_within")) and set(finished["winners"]) <= self._seats.keys()
        if finished["how"] == "adjudicated":
            return set(finished["winners"]) <= self._seats.keys()
        if finished["how"] == "merged":
            named = [event["room"] for event in events_of(self._record, "merged")]
            return named == [self._record["room"].get("next")] and not finished["winners"]
        return finished["how"] in ("closed", "limit") and not finished["winners"]

    def _start(self, events: list[Event]) -> tuple[Room, Update]:
        if self._seats.keys() != {0, 1}:
            raise BadRecord("play starts, but `seated` has not filled seats 0 and 1")
        seats = [self._seats[0], self._seats[1]]
        # Times are the server's word alone, so the clock is left out.
        definition = GameDefinition(self._game(), NO_LIMITS)
        options = checked(definition, {**self._options, "clock": None})
        brought = {event["seat"]: event["kit"] for event in events if event["type"] == "gear_brought"}
        people = [
            (number, seat) for number, seat in enumerate(seats) if not seat.bot and "kept_gear" in options
        ]
        loans = {seat.player: Loan(brought.get(number, {})) for number, seat in people}
        spec = RoomSpec(definition=definition, options=options, host=seats[0], players=seats, loans=loans)
        return spec.create(self._record["room"]["id"], self._seed(), 0, _room_dealt(self._draws))

    def _game(self) -> type[Ur]:
        if not self._options.get("gear"):
            return _AnyRelease
        if self._record.get("catalogue") is None:
            raise BadRecord("the room has gear, but the record has no `catalogue`")
        try:
            return _AnyRelease.with_catalogue(Catalogue.from_data(self._record["catalogue"]))
        except ValueError as error:
            raise BadRecord(f"the record's catalogue cannot be played: {error}") from None

    def _seed(self) -> bytes:
        """The room repeats it in `finished`, and derives a rematch's id from it."""
        with suppress(LookupError, TypeError, ValueError):
            return bytes.fromhex(events_of(self._record, "finished")[0]["seed"])
        return bytes(32)

    def _command(self, events: list[Event]) -> Command:
        if not events and any(seat.bot for seat in self._seats.values()) and self._options.get("clock"):
            return lambda draft: None  # The bot failed to move, which started its clock.
        entropy = events[0]["value"] if events and events[0]["type"] == "entropy" else None
        first = next((event for event in events if event["type"] != "entropy"), None)
        if first is None:
            raise BadRecord("an event is missing: nothing happens in this update")
        kind, how = first["type"], how_it_ends(events)
        if kind in _ACTIONS:
            action, shared = _ACTIONS[kind]
            seat = 1 - _seat(first) if kind == "took_back" else _seat(first)
            return self._act(seat, action | {name: first[name] for name in shared}, entropy)
        if kind == "announced":
            return Announce(first["text"])
        if kind == "kicked":
            return Expel(_seat(first))
        if how == "adjudicated":
            return Adjudicate(tuple(events[-1]["winners"]))
        if how in ("resigned", "limit") and kind in ("victory", "defeat"):
            loser = 1 - _seat(first) if kind == "victory" else _seat(first)
            if how == "limit":
                return _forfeit
            return self._act(loser, {"type": "resign"}, entropy)
        if how == "closed":
            return Close()
        if kind == "time_given" and self._options.get("clock"):
            return self._request(1 - _seat(first), partial(_give_time, _seat(first)), entropy)
        if kind == "resumed":
            return _resume_after_a_day
        if how == "aborted":
            return _abort if entropy is None else self._request(_seat(events[0]), _abort, entropy)
        if how == "no_show" or kind == "start_extended":
            return partial(_wait_for_the_first_move, extended=how is None)
        if how == "timeout" or kind == "clock_extended":
            if not self._options.get("clock"):
                raise BadRecord("time runs out or is extended in a room with no clock")
            return _run_out_of_time if how == "timeout" else _extend_the_clock
        if self._record["room"].get("parent") and how not in (None, "home", "ply_cap"):
            return EndForParent(Result(tuple(events[-1]["winners"]), how))
        raise BadRecord(f"an event is missing or false: no request begins with `{kind:.40}`")

    def _act(self, seat: int, action: dict[str, Any], entropy: str | None) -> Command:
        def act(draft: Draft) -> None:
            try:
                Act(self._seats[seat].player, action)(draft)
            except Refused as refusal:
                raise BadRecord(
                    f"the rules refuse seat {seat}'s {_json(action)}: {refusal.message}"
                ) from None

        return self._request(seat, act, entropy)

    def _request(self, seat: int, command: Command, entropy: str | None) -> Command:
        """Any request may bring entropy, which goes in first."""
        if entropy is None:
            return command
        # A server that could add entropy for its own bot could choose the throw that follows.
        if self._seats[seat].bot:
            raise BadRecord("the bot's action has entropy, and bots send none")

        def stirred(draft: Draft) -> None:
            stir(draft, seat, entropy)
            command(draft)

        return stirred


def _told_by_events(room: dict[str, Any]) -> dict[str, Any]:
    seats = [seat and {"name": seat["name"], "bot": seat.get("bot")} for seat in room["seats"]]
    return {"seats": seats} | {name: room.get(name) for name in ("status", "rematch", "next")}


def _run_out_of_time(draft: Draft) -> None:
    if draft.finished or draft.game is None:
        raise BadRecord("time runs out after the room has finished")
    draft.call_game(draft.game.on_quit, draft.turn[0], "timeout")


def _give_time(seat: int, draft: Draft) -> None:
    if draft.finished:
        raise BadRecord("time is given after the room has finished")
    draft.tell({"type": "time_given", "seat": seat, "by": 1 - seat})


def _resume_after_a_day(draft: Draft) -> None:
    if "resume" not in draft.state.due:
        raise BadRecord("play resumes, but nobody has asked for that")
    pausing.resume(draft)


def _abort(draft: Draft) -> None:
    if not set(draft.state.seats_to_act()) & draft.state.unmoved.keys():
        raise BadRecord("the game is aborted, but it waits for nobody's first move")
    draft.finish((), "aborted")


def _wait_for_the_first_move(draft: Draft, extended: bool) -> None:
    if "no_show" not in draft.state.due:
        raise BadRecord("the first move is late in a room that does not wait for one")
    if extended:
        draft.tell({"type": "start_extended"})
    else:
        no_shows.no_show(draft)


def _forfeit(draft: Draft) -> None:
    draft.finish([1 - draft.turn[0]], "limit")


def _is_a_forfeit(events: list[Event]) -> bool:
    return bool(events[0]["type"] in ("victory", "defeat"))


def _extend_the_clock(draft: Draft) -> None:
    for seat in draft.turn:
        draft.tell({"type": "clock_extended", "seat": seat})


def reach_the_limit(command: Command, draft: Draft) -> None:
    command(draft)
    draft.finish((), "limit")


def _room_dealt(draws: deque[int]) -> type[Room]:
    class DealtDraft(Draft):
        def draw(self, below: int) -> int:
            # Where the record has too few, any draw will do to show that an event is missing.
            own = super().draw(below)
            return draws.popleft() % below if draws else own

    class DealtRoom(Room):
        draft_type = DealtDraft

    return DealtRoom


def _claimed_draws(events: list[Event]) -> Iterator[int]:
    for event in events:
        if event["type"] == "rolled":
            yield sum(bool(marked) << die for die, marked in enumerate(event["dice"][:4]))
        elif event["type"] == "game_started" and event.get("draw") is not None:
            yield bool(event["first"])


def how_it_ends(events: list[Event]) -> Any:
    return next((event["how"] for event in events if event["type"] == "finished"), None)


def _seat(event: Event) -> int:
    if type(event["seat"]) is not int or event["seat"] not in (0, 1):
        raise BadRecord(f"`{event['type']}` names seat {_json(event['seat'])}, and Ur has seats 0 and 1")
    return event["seat"]


def _events(update: Update) -> list[Event]:
    events: list[Event] = orjson.loads(update.public)
    return events


def compare(recorded: list[Event], replayed: list[Event]) -> None:
    """A field that only the record has is let pass, as a later server may add some."""
    for claimed, real in zip_longest(recorded, replayed):
        if real is None:
            raise BadRecord(f"the rules give no `{claimed['type']:.40}` at the end of this update")
        if claimed is None or claimed["type"] != real["type"]:
            instead = f"the record has `{claimed['type']:.40}`" if claimed else "it is missing"
            raise BadRecord(f"the rules give `{real['type']}` next, but {instead}")
        for name, value in real.items():
            if name not in claimed:
                raise BadRecord(f"`{real['type']}` lacks `{name}`")
            if claimed[name] != value:
                raise BadRecord(differs(f"`{name}` in `{real['type']}`", claimed[name], value))


def differs(what: str, claimed: Any, real: Any) -> str:
    return f"{what} is {_json(claimed)}, but the replay gives {_json(real)}"


def _json(value: Any) -> str:
    return f"{orjson.dumps(value).decode():.200}"


@contextmanager
def as_a_fault() -> Iterator[None]:
    """An event's fields are used as they come, so one of the wrong type can fail in many ways."""
    try:
        yield
    except Refused as refusal:
        raise BadRecord(f"the rules refuse it: {refusal.message}") from None
    except KeyError as error:
        raise BadRecord(f"an event lacks the field {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise BadRecord(f"an event is malformed: {error}") from None
