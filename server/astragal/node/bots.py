"""Bots think in other processes, so that no room waits for them.

These are plain subprocesses: `multiprocessing` would run the main module of an embedding program again.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from astragal.game import Game
from astragal.node import thinker
from astragal.node.live_room import Choose
from astragal.refusal import as_refusal
from astragal.room.acting import Act
from astragal.room.errors import GameFault
from astragal.room.room import Room
from astragal.signals import signals_held

LoadGame = Callable[[], type[Game]]

_LONGEST_ANSWER = 1 << 24


class BotPool:
    def __init__(
        self, games: Mapping[str, type[Game]], loaders: Mapping[str, LoadGame], processes: int
    ) -> None:
        """`loaders` are pickled for the processes. A game that has none thinks in a thread."""
        self._games = games
        self._loaders = loaders
        self._places = asyncio.Semaphore(processes)
        self._idle: list[_Process] = []
        self._started: set[_Process] = set()

    async def think(self, room: Room) -> Choose:
        """The move of the bot whose turn it is, to be played only if the game is then still the same."""
        basis = room.state
        seats = enumerate(basis.seating.seats)
        seat, bot = next((n, s) for n, s in seats if s and s.bot and (basis.turn is None or n in basis.turn))
        try:
            action = await self._choose(room.config.game, room.views.whole(seat), seat, bot.bot or "")
        except GameFault as fault:
            raise as_refusal(fault, f"room {room.config.id}") from None

        def choose(latest: Room) -> Act | None:
            state = latest.state
            unchanged = (state.game, state.gear, state.bot_due) == (basis.game, basis.gear, basis.bot_due)
            return Act(bot.player, action, seat=seat) if unchanged else None

        return choose

    def close(self) -> None:
        # A bot's turn is a stored timer, so a thought that is cut short is had again elsewhere.
        for process in list(self._started):
            self._end(process)

    async def _choose(self, game: str, state: bytes, seat: int, level: str) -> dict[str, Any]:
        async with self._places:
            if game in self._loaders:
                answer = await self._ask_a_process(game, (self._loaders[game], state, seat, level))
            else:
                answer = await asyncio.to_thread(thinker.think, lambda: self._games[game], state, seat, level)
        thought = msgspec.json.decode(answer, type=thinker.Thought)
        if thought.action is None:
            raise GameFault(game, f"bot() raised {thought.error}") from RuntimeError(thought.traceback)
        return thought.action

    async def _ask_a_process(self, game: str, question: thinker.Question) -> bytes:
        try:
            process = self._idle.pop() if self._idle else _Process()
        except OSError as error:
            raise GameFault(game, f"no process could be started for its bots: {error}") from error
        self._started.add(process)
        try:
            answer = await process.ask(question)
        except (OSError, EOFError, asyncio.LimitOverrunError) as error:
            self._end(process)
            raise GameFault(game, "the process that thinks for its bots died") from error
        self._idle.append(process)
        return answer

    def _end(self, process: "_Process") -> None:
        self._started.discard(process)
        process.kill()


class _Process:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        command = [sys.executable, "-P", "-m", thinker.__name__]
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with theirs, signals_held():  # For good, in the child: it is the node that stops its bots.
            self._child = subprocess.Popen(command, stdin=theirs.fileno(), env=env)

    async def ask(self, question: thinker.Question) -> bytes:
        if self._streams is None:
            self._streams = await asyncio.open_connection(sock=self._socket, limit=_LONGEST_ANSWER)
        reader, writer = self._streams
        if reader.at_eof():
            raise EOFError
        writer.write(pickle.dumps(question))
        return await reader.readuntil()

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
        (self._socket if self._streams is None else self._streams[1]).close()
