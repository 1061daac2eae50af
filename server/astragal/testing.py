"""Play a game in a test: the real room, with scripted dice and no Redis."""

import asyncio
import math
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from random import Random
from typing import Any

import msgspec

from astragal.calls import Calls
from astragal.config import Settings
from astragal.game import Action, Game, Seat
from astragal.refusal import Refused
from astragal.room.absence import Attend, watched
from astragal.room.acting import Act, choices
from astragal.room.answering import Answer
from astragal.room.asking import as_json
from astragal.room.bots import BotMove
from astragal.room.creating import RoomSpec
from astragal.room.definition import GameDefinition, Limits
from astragal.room.draft import Draft
from astragal.room.errors import GameFault
from astragal.room.kits import save
from astragal.room.managing import ServerAct
from astragal.room.room import Room
from astragal.room.seats import Sit
from astragal.room.state import BOT_PREFIX, Call, Loan, Reply
from astragal.room.thinking import question
from astragal.room.update import Update

__all__ = ["Playtest", "Refused"]

Event = dict[str, Any]
_ASIDES = 0.1
"""In random play, how often a timer or an action for any time comes before a move."""
_START_OF_TIME = 1_800_000_000.0


class _BadDraw(ValueError):
    """The script's mistake, and not the game's."""


class Playtest:
    """A room of `game` that has just started, with the players "p0" (the host), "p1" and so on.

    `draws` are the first results of `table.draw`; after them the room's own dice, from `seed`, take over.
    `players` is how many sit down: by default, the fewest that the game takes, or one if bots of the level
    `fill` take the other seats. `state` (a game, or some of its fields), `turn` and `scores` replace what
    `setup` made, and `draws` then come after it. `seat_data`, by seat, and `meta` are what a backend gave.
    `kits` are the kept gear that "p0", "p1" and so on bring, as `kit` gives them or any part of that.
    A refusal is raised as `Refused`, and an exception from the game as itself.
    """

    def __init__(
        self,
        game: type[Game],
        options: Mapping[str, Any] | None = None,
        *,
        draws: Iterable[int] = (),
        players: int | None = None,
        seed: bytes | None = None,
        fill: str | None = None,
        state: Game | Mapping[str, Any] | None = None,
        turn: Iterable[int] | None = None,
        scores: Sequence[float] | None = None,
        seat_data: Sequence[Any] = (),
        meta: Any = None,
        kits: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        self.events: list[Event] = []
        """Every event so far that a spectator saw."""
        self._updates: list[Update] = []
        is_midway = any(given is not None for given in (state, turn, scores))
        self._script = deque(() if is_midway else draws)
        self._drawn: list[tuple[int, int]] = []
        """Every draw so far, with what it had to be below."""
        self._now = _START_OF_TIME
        self._bots_dice = Random(seed or 0)
        definition = GameDefinition(
            game, Limits.of(Settings(redis_url="", bot_delay=0, max_update_bytes=sys.maxsize))
        )
        options = {**(options or {}), **({"kept_gear": True} if kits else {})}
        is_kept = "kept_gear" in definition.room_options and options.get("kept_gear")

        def loan_of(number: int) -> dict[str, Loan]:
            return (
                {f"p{number}": Loan(_as_sent(kits[number]) if number < len(kits) else {})} if is_kept else {}
            )

        spec = RoomSpec(
            definition=definition,
            options=options,
            loans=loan_of(0),
            host=Seat("p0", "p0"),
            seat_data=_as_sent(seat_data),
            meta=_as_sent(meta),
            by_backend=True,
        )
        with _own_errors():
            kind = _scripted_room(self._script, self._drawn)
            self._keep(*spec.create("playtest", seed or bytes(32), self._now, kind))
        seats = self._room.state.seating.seats
        wanted = players or (1 if fill else self._room.config.fewest)
        for number in range(1, 1 + wanted - sum(seat is not None for seat in seats)):
            self._run(Sit(f"p{number}", f"p{number}", loans=loan_of(number)))
        if self._room.state.seating.status == "waiting":
            self._run(Act("p0", {"type": "start", "fill": fill}))
        if is_midway:
            self._run(partial(_arrange, state, turn, scores))
            self.script(*draws)

    @property
    def game(self) -> Any:
        """A copy of the game as it is stored."""
        return self._room.config.definition.load(self._room.state.game)

    @property
    def turn(self) -> list[int]:
        """The seats that may act."""
        return list(self._room.state.seats_to_act())

    @property
    def result(self) -> dict[str, Any] | None:
        """`{winners, how, ranks?, data?}` once the room has finished."""
        result: dict[str, Any] | None = self.state()["room"]["result"]
        return result

    @property
    def requests(self) -> dict[str, dict[str, Any]]:
        """By name, the calls `{function, arguments, timeout}` and rooms `{id, game, options, players}` that
        have had no answer. A room that the game has asked to close also has `close: {winners, how}`."""
        shown: dict[str, dict[str, Any]] = {}
        for name, request in self._room.state.requests.items():
            if request.reply is not None:
                continue
            if isinstance(errand := request.errand, Call):
                function = errand.function.partition(":")[2]
                shown[name] = {"function": function, "arguments": errand.arguments, "timeout": errand.timeout}
            else:
                players = [seat.player for seat in errand.seats]
                shown[name] = {"id": request.id, "game": errand.game, "options": errand.options}
                shown[name] |= {"players": players, **({"close": request.ending} if request.ending else {})}
        return msgspec.json.decode(msgspec.json.encode(shown), type=dict[str, dict[str, Any]])

    def state(self, seat: int | None = None) -> dict[str, Any]:
        """The sections that a client in this seat has, or a spectator."""
        return msgspec.json.decode(self._room.views.whole(seat), type=dict[str, Any])

    def kit(self, seat: int) -> dict[str, Any]:
        """What this seat would take away as kept gear: `{money, rep, pack, levels, charges}`."""
        self._player(seat)
        return save(self._room.read().gear[seat])

    def events_for(self, seat: int) -> list[Event]:
        """Every event so far that this seat saw, those for it alone included."""
        return [event for update in self._updates for event in msgspec.json.decode(update.events_for(seat))]

    def script(self, *draws: int) -> None:
        """Add to the scripted draws."""
        self._script.extend(draws)

    def act(self, seat: int, action: Action | Mapping[str, Any], entropy: str | None = None) -> list[Event]:
        """Send an action from a seat, and return the events that this seat sees."""
        player = self._player(seat)
        as_bot = seat if player.startswith(BOT_PREFIX) else None
        return self._run(Act(player, _as_sent(action), entropy=entropy, seat=as_bot), seat)

    def bot_act(self, seat: int, action: Action | Mapping[str, Any]) -> list[Event]:
        """Play this for the bot that has the seat, in place of its choice, and return the public events."""
        if not self._sitter(seat).bot:
            raise ValueError(f"no bot has seat {seat}")
        return self._run(BotMove(seat, _as_sent(action), seconds=0))

    def server_act(self, action: Action | Mapping[str, Any]) -> list[Event]:
        """Send one of the game's `server_actions`, as a backend does, and return the public events."""
        return self._run(ServerAct(_as_sent(action)))

    def legal(self, seat: int) -> list[Action] | None:
        """The actions that this seat may send now, or None if the game does not say."""
        player = self._player(seat)
        with _own_errors():
            return choices(self._room.read(), player, seat if player.startswith(BOT_PREFIX) else None)

    def run_bots(self, most: int = 10_000) -> list[Event]:
        """Let the bots act until none is due, or `most` times, and return the public events."""
        events = []
        for _ in range(most):
            if self._room.state.bot_due is None:
                break
            with _own_errors():
                asked = question(self._room)
                action = asked.answer(self._room.config.definition.game, self._bots_dice, lambda: True)
            events += self.bot_act(asked.seat, action)
        return events

    def answer(self, name: str, value: Any = None, error: str | None = None) -> list[Event]:
        """Answer a call, or give a room's result, and return the public events."""
        if name not in self.requests:
            raise ValueError(f"the game waits for no call or room named {name!r}")
        reply = Reply(as_json(value, "an answer"), error)
        return self._run(Answer(self._room.state.requests[name].id, reply))

    def run_calls(self) -> list[Event]:
        """Run the real function of each call that waits now, and return the public events of the answers."""
        events = []
        for name, request in self._room.state.requests.items():
            is_open = not request.reply and self._room.state.requests.get(name) is request
            if is_open and isinstance(request.errand, Call):
                with ThreadPoolExecutor(1) as thread:  # The test may have an event loop of its own.
                    reply = thread.submit(asyncio.run, Calls().run(request.errand, request.id)).result()
                events += self._run(Answer(request.id, reply))
        return events

    def play_randomly(self, most: int = 10_000) -> list[Event]:
        """Play every seat's `legal_actions`, with bots and timers, to the end or for `most` steps."""
        start = len(self.events)
        for _ in range(most):
            if not (step := self._random_step(self._bots_dice)):
                break
            getattr(self, step[0])(*step[1:])
        return self.events[start:]

    def away(self, seat: int) -> list[Event]:
        """The seat's player has been gone for long enough that the game is told. No time passes."""
        return self._attend(seat, online=False)

    def back(self, seat: int) -> list[Event]:
        """The seat's player has returned."""
        return self._attend(seat, online=True)

    def wait(self, seconds: float) -> list[Event]:
        """Let time pass, and return the events of the timers and clocks that came due."""
        end, events = round(self._now + seconds, 3), []
        while self._room.deadline is not None and self._room.deadline <= end:
            self._now = self._room.deadline
            events += self._step(lambda: self._room.tick(self._now, outage_end=0))
        self._now = end
        return events

    def _choices(self) -> list[tuple[bool, list[tuple[Any, ...]]]]:
        """What can come next, as a method's name and its arguments; by kind, with whether that is a move."""
        state, deadline = self._room.state, self._room.deadline
        if state.seating.status == "finished":
            return []
        kinds: dict[tuple[int, type[Action]], list[tuple[Any, ...]]] = {}
        for seat, sitter in enumerate(state.seating.seats):
            if sitter and not sitter.bot:
                if (actions := self.legal(seat)) is None:
                    raise TypeError("the game must define legal_actions() to be played at random")
                for action in actions:
                    kinds.setdefault((seat, type(action)), []).append(
                        ("act", seat, msgspec.to_builtins(action))
                    )
        found = [(not kind.anytime, steps) for (_, kind), steps in kinds.items()]
        if state.bot_due is not None:
            found.append((True, [("run_bots", 1)]))
        if deadline is not None:
            found.append((False, [("wait", max(0, math.ceil((deadline - self._now) * 1000)) / 1000)]))
        return found

    def _random_step(self, dice: Random) -> tuple[Any, ...] | None:
        """A kind is drawn first, so that one way to call is not lost among a hundred ways to bid."""
        found, wants_move = self._choices(), dice.random() >= _ASIDES
        kinds = [steps for is_move, steps in found if is_move == wants_move] or [steps for _, steps in found]
        return dice.choice(dice.choice(kinds)) if kinds else None

    def _player(self, seat: int) -> str:
        return self._sitter(seat).player

    def _sitter(self, seat: int) -> Seat:
        sitter = dict(enumerate(self._room.state.seating.seats)).get(seat)
        if sitter is None:
            raise ValueError(f"the room has no seat {seat!r}")
        return sitter

    def _attend(self, seat: int, online: bool) -> list[Event]:
        player = self._player(seat)
        is_news = watched(self._room.config, self._room.state).get(player, online) != online
        return self._run(Attend(player, online)) if is_news else []

    def _run(self, command: Callable[[Draft], None], seat: int | None = None) -> list[Event]:
        return self._step(lambda: self._room.apply(command, self._now), seat)

    def _step(self, change: Callable[[], tuple[Room, Update]], seat: int | None = None) -> list[Event]:
        unused = list(self._script)
        with _own_errors():
            try:
                room, update = change()
            except Refused:
                self._script.clear()
                self._script.extend(unused)
                raise
        self._keep(room, update)
        events = msgspec.json.decode(update.events_for(seat), type=list[Event])
        kept = next((each for each in room.state.requests.values() if each.reply), None)
        if kept and kept.reply and not room.state.seating.paused:
            events += self._run(Answer(kept.id, kept.reply), seat)
        return events

    def _keep(self, room: Room, update: Update) -> None:
        self._room = room
        self._updates.append(update)
        self.events += msgspec.json.decode(update.public)


def _arrange(
    state: Game | Mapping[str, Any] | None,
    turn: Iterable[int] | None,
    scores: Sequence[float] | None,
    draft: Draft,
) -> None:
    assert draft.game is not None
    if isinstance(state, Game):
        draft.game = deepcopy(state)
    elif state is not None:
        draft.game = msgspec.structs.replace(draft.game, **deepcopy(dict(state)))
    if turn is not None:
        draft.turn = turn
    if scores is not None:
        for player, score in zip(draft.scores, scores, strict=True):
            player.restore(score)


def _as_sent(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


@contextmanager
def _own_errors() -> Iterator[None]:
    """Raise a game's exception as itself."""
    try:
        yield
    except GameFault as fault:
        error = fault.__cause__ or TypeError(fault.message)
        if fault.__cause__:
            error.add_note(fault.message)
        raise error from None


def _scripted_room(script: deque[int], log: list[tuple[int, int]]) -> type[Room]:
    class ScriptedDraft(Draft):
        def draw(self, below: int) -> int:
            drawn = super().draw(below)
            if script:
                drawn = script.popleft()
                if not 0 <= drawn < below:
                    raise _BadDraw(f"the scripted draw {drawn} is not one below {below}")
            log.append((drawn, below))
            return drawn

    class ScriptedRoom(Room):
        draft_type = ScriptedDraft

    return ScriptedRoom
