"""What the player could type now, beyond the game's board. It is advice: the server has the last word."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from astragal_client import AstragalError, Room
from astragal_terminal.events import name_of
from astragal_terminal.parsing import Actions

ABORT_AFTER = 30.0
MOST_KICKS = 5


class Offers:
    def __init__(self, room: Room, actions: Actions, me: str, levels: Sequence[str], quickplay: bool) -> None:
        self.code: str | None = None
        self._room = room
        self._actions = actions
        self._me = me
        self._levels = levels
        self._quickplay = quickplay
        self._code_of: str | None = None
        self._legal: list[dict[str, Any]] = []
        self._legal_at: tuple[str, int] | None = None
        self._lists_actions = room.state["room"]["game"] != "ur"  # whose board numbers its moves
        self._due_since: dict[int, float] = {}
        self._moved: set[int] = set()

    @property
    def legal(self) -> list[dict[str, Any]]:
        return self._legal if self._legal_at == (self._room.id, self._room.seq) else []

    @property
    def leads(self) -> bool:
        details = self._room.state["room"]
        return details.get("leader", details["host"]) == self._me

    @property
    def is_current(self) -> bool:
        room = self._room
        if room.seat is None or room.result:
            return True
        if room.status == "waiting":
            return self._code_of == room.id
        return not self._lists_actions or self._legal_at == (room.id, room.seq)

    async def refresh(self) -> None:
        """Ask for the room's code, or for the legal actions. One can play without either."""
        room = self._room
        while not self.is_current:
            room_id, seq, is_waiting = room.id, room.seq, room.status == "waiting"
            try:
                if is_waiting:
                    self.code = None
                    self.code = await room.code()
                else:
                    legal = await room.legal()
                    self._legal, self._lists_actions = legal or [], legal is not None
            except AstragalError:
                self._legal = []
            if is_waiting:
                self._code_of = room_id
            else:
                self._legal_at = room_id, seq

    def missed_the_start(self) -> None:
        self._moved = set(range(len(self._room.state["room"]["seats"])))

    def note_turn(self) -> None:
        """A seat whose turn has ended is taken to have moved."""
        state = self._room.state
        due = state.get("turn", ())
        if not state["room"].get("paused"):
            self._moved |= self._due_since.keys() - set(due)
        self._due_since = {seat: self._due_since.get(seat, time.monotonic()) for seat in due}

    def commands(self) -> list[str]:
        """Those of every room that apply now, unless the game has taken the name."""
        wanted = self._while_waiting() if self._room.status == "waiting" else self._in_play()
        return [command for command in wanted if command.split()[0] in self._actions.shared]

    def _while_waiting(self) -> Iterator[str]:
        details = self._room.state["room"]
        if not self.leads or "parent" in details:
            return
        if sum(map(bool, details["seats"])) >= details["fewest"]:
            yield "start (without the free seats)"
        if self._levels:
            yield f"start {'|'.join(self._levels)} (with bots)"
        kicks = [
            f"kick {seat} ({name_of(self._room.state, seat)})"
            for seat, who in enumerate(details["seats"])
            if who and who["player"] != self._me and "bot" not in who and not self._quickplay
        ]
        yield from kicks if len(kicks) <= MOST_KICKS else ["kick SEAT"]

    def _in_play(self) -> Iterator[str]:
        state, mine = self._room.state, self._room.seat
        details = state["room"]
        if mine is None or details["result"]:
            return
        seats = {seat: who for seat, who in enumerate(details["seats"]) if who}
        if "bot" in seats[mine]:
            yield "reclaim (your seat, from the bot)"
            return
        is_for_others = all(who["player"] != details["host"] for who in seats.values())
        if "parent" in details or (details["reserve"] and is_for_others):
            return  # an arranged match
        paused, asking = details.get("paused"), details.get("asking", ())
        if mine not in asking and (paused or asking or "clock" in state):
            yield "resume" if paused else "pause"
        others = [seat for seat, who in seats.items() if who["player"] != seats[mine]["player"]]
        if "clock" in state and others:
            yield f"give_time {others[0] if len(others) == 1 else 'SEAT'} SECONDS"
        unmoved = [since for seat, since in self._due_since.items() if seat not in self._moved]
        if unmoved and mine not in self._due_since and time.monotonic() - min(unmoved) > ABORT_AFTER:
            yield "abort (no first move has come)"
