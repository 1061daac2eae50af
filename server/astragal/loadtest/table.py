"""The bots of one room: when each move is due, who makes it, and how long it took to arrive."""

import asyncio
import math
import random
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from astragal.loadtest.bot import Bot
from astragal.loadtest.shared import Shared
from astragal_client.room import fresh
from astragal_client.shapes import Message

PAUSE_AFTER_REFUSAL = 0.1


@dataclass(slots=True)
class _Move:
    bot: Bot
    request: Message
    due: float


class Table:
    """It has one move in flight at a time. When its room finishes, the same bots open another.

    With think time, moves are due on a fixed beat, whatever became of the earlier ones. So a stall
    counts against every move that it held up, and not only against the one in flight.
    """

    def __init__(self, shared: Shared, number: int) -> None:
        plan = shared.plan
        self._shared = shared
        self.bots = [
            Bot(shared, self, number * plan.members + each, each < plan.players)
            for each in range(plan.members)
        ]
        self.players = self.bots[: plan.players]
        self.room: str | None = None
        self.key = fresh()
        self.seq = 0
        self.move: _Move | None = None
        self._think = plan.think
        self._offset = plan.think * number / plan.rooms  # spreads the rooms over the beat
        self._due = math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._waiting_for = set(self.bots)  # to join the room, or to see its end
        self._finished = False
        self._idle = True  # nobody had a move to make, which is no fault of the server's
        self._current: set[Bot] = set()  # the players whose state is that of `seq`, and who may have a move
        self._passed: set[Bot] = set()
        self._last_mover: Bot | None = None
        self._dues: dict[int, float] = {}
        self._sightings: Counter[int] = Counter()

    def start(self) -> None:
        if self._due == math.inf:
            self._due = time.monotonic() + self._offset
            self._idle = False
            self.advance()

    def opened(self, room: str) -> None:
        self.room = room
        for bot in self.bots[1:]:
            bot.enter()

    def arrived(self, bot: Bot) -> None:
        """A bot has joined or resumed."""
        if not self._finished and bot in self._waiting_for:
            self._waiting_for.remove(bot)
            if not self._waiting_for and self._shared.plan.ramp:
                self.start()
        if self.move and self.move.bot is bot:
            bot.request(self.move.request)
        if bot.plays:
            self.player_saw(bot, current=True)
        else:
            self._note_end(bot)
            self.advance()

    def player_saw(self, bot: Bot, current: bool) -> None:
        if bot.room != self.room:
            return
        if bot.seq > self.seq:
            self.seq = bot.seq
            self._passed.clear()
            self._current.clear()
        if current and bot.seq == self.seq:
            self._current.add(bot)
        if bot.state["room"]["status"] == "finished" and not self._finished:
            self._finished = True
            self._waiting_for = {bot} | {each for each in self.bots if each.seq < self.seq}
        self._note_end(bot)
        self.advance()

    def spectator_saw(self, bot: Bot) -> None:
        self.time_spectator(bot.seq, time.monotonic())
        if self._finished:
            self._note_end(bot)

    def time_spectator(self, seq: int, now: float) -> None:
        if (due := self._dues.get(seq)) is not None:
            self._shared.stats.spectators.record(now - due)
            self._sightings[seq] += 1
            if self._sightings[seq] == self._shared.plan.spectators:
                del self._dues[seq], self._sightings[seq]

    def confirmed(self, seq: int) -> None:
        if move := self.move:
            self.move = None
            self._shared.stats.moves += 1
            self._shared.stats.mover.record(time.monotonic() - move.due)
            if seq != move.request["seen"] + 1 and self._dues.pop(move.request["seen"] + 1, None):
                self._dues[seq] = move.due  # a timer's or a server bot's update came in between
            self._replace_if_seen()

    def refused(self) -> None:
        if move := self.move:
            self.move = None
            self._dues.pop(move.request["seen"] + 1, None)
            if move.bot.seq == self.seq:
                self._current.add(move.bot)
            self._wake_in(PAUSE_AFTER_REFUSAL)
            self._replace_if_seen()

    def lose_room(self, room: str | None = None) -> None:
        """The server has lost the room, or the end of its history."""
        if room in (None, self.room):
            self._shared.stats.resets += 1
            self._replace_room()

    def advance(self) -> None:
        """Send the next move, if it is due and its player knows that it is their turn."""
        if self.move or self._timer or self._waiting_for or self._finished or self._due == math.inf:
            return
        now = time.monotonic()
        if now >= self._shared.ends_at:
            return
        if self._idle or not self._think:
            self._due = max(self._due, now)
        if self._due - now > 0.001:  # timers are no finer
            self._wake_in(self._due - now)
            return
        # Whoever moved last is asked last, so that all play in a game without turns.
        first = self.players.index(self._last_mover) + 1 if self._last_mover else 0
        for bot in self.players[first:] + self.players[:first]:
            if bot in self._current and bot.present and self._try_move(bot, min(self._due, now)):
                return
        self._idle = self._idle or len(self._passed) == len(self.players)

    def count_unanswered(self) -> None:
        """At the very end: a move never confirmed counts as having taken until now, or until the stop."""
        stats, ends_at = self._shared.stats, self._shared.ends_at
        if self.move:
            stats.unanswered += 1
            stats.mover.record(time.monotonic() - self.move.due)
        if self._think and not self._idle and self._due < ends_at:
            wait = ends_at - self._due
            beats = int(wait / self._think)
            stats.unanswered += beats
            while beats:  # a short beat leaves millions, so those within 1% are recorded together
                alike = max(1, beats // 200)
                stats.mover.record(wait, alike)
                beats, wait = beats - alike, wait - alike * self._think
        stats.missing += sum(self.seq - bot.seq for bot in self.laggards())

    def laggards(self) -> list[Bot]:
        return [bot for bot in self.bots if bot.present and bot.room == self.room and bot.seq < self.seq]

    def _try_move(self, bot: Bot, due: float) -> bool:
        """False if the bot has nothing to play."""
        if self._shared.plan.asks and bot.legal is None:
            bot.ask_what_is_legal()
            return True
        self._current.remove(bot)
        action = self._choose(bot)
        if action is None:
            self._passed.add(bot)
            return False
        request = {
            "type": "act",
            "room": self.room,
            "action": action,
            "key": fresh(),
            "seen": bot.seq,
            "entropy": fresh(),
        }
        self.move, self._last_mover, self._idle = _Move(bot, request, due), bot, False
        self._due += self._think
        if self._shared.plan.spectators:
            self._dues[bot.seq + 1] = due
        bot.request(request)
        return True

    def _choose(self, bot: Bot) -> Mapping[str, Any] | None:
        if bot.seat is None or bot.state["room"]["status"] != "playing":
            return None
        if self._shared.plan.asks:
            return random.choice(bot.legal) if bot.legal else None
        return self._shared.pick(bot.state, bot.seat)

    def _wake_in(self, seconds: float) -> None:
        def wake() -> None:
            self._timer = None
            self.advance()

        self._timer = self._timer or asyncio.get_running_loop().call_later(seconds, wake)

    def _note_end(self, bot: Bot) -> None:
        if self._finished and bot.seq >= self.seq:
            self._waiting_for.discard(bot)
            self._replace_if_seen()

    def _replace_if_seen(self) -> None:
        if self._finished and not self._waiting_for and not self.move:
            self._replace_room()

    def _replace_room(self) -> None:
        self.room, self.key, self.seq, self.move = None, fresh(), 0, None
        self._finished, self._idle, self._waiting_for = False, True, set(self.bots)
        for kept in (self._current, self._dues, self._sightings):
            kept.clear()
        for bot in self.bots:
            bot.enter()
