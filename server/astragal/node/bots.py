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
from functools import partial

import msgspec

from astragal.game import Game
from astragal.node import thinker
from astragal.node.fair_queue import FairQueue
from astragal.node.thinker import Thought
from astragal.room.thinking import Calculation, Question
from astragal.signals import signals_held

LoadGame = Callable[[], type[Game]]

_LONGEST_ANSWER = 1 << 24
# For a thought that its process cannot interrupt, or that is in a thread.
_LONGEST_WAIT = thinker.LONGEST_THOUGHT + 10
# NumPy's linear algebra would otherwise take every core, the node's too.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}


class BotPool:
    def __init__(
        self, games: Mapping[str, type[Game]], loaders: Mapping[str, LoadGame], processes: int
    ) -> None:
        """`loaders` are pickled for the processes. A game that has none thinks in a thread."""
        self._games = games
        self._loaders = loaders
        self.queue = FairQueue(processes)
        self._idle: list[_Process] = []
        self._started: set[_Process] = set()

    async def think(self, game: str, question: Question | Calculation) -> Thought:
        """For a task that has a place in `queue`."""
        try:
            async with asyncio.timeout(_LONGEST_WAIT):
                if game in self._loaders:
                    answer = await self._ask_a_process(self._loaders[game], question)
                else:
                    load = partial(self._games.__getitem__, game)
                    answer = await asyncio.to_thread(thinker.think, load, question)
        except TimeoutError:
            return Thought(error=f"bot() gave no answer in {_LONGEST_WAIT} s", seconds=_LONGEST_WAIT)
        except (OSError, EOFError, asyncio.LimitOverrunError) as error:
            return Thought(error="the process that thinks for its bots died", traceback=repr(error))
        return msgspec.json.decode(answer, type=Thought)

    def close(self) -> None:
        # A bot's turn is a stored timer, so a thought that is cut short is had again elsewhere.
        for process in list(self._started):
            self._end(process)

    async def _ask_a_process(self, load: LoadGame, question: Question | Calculation) -> bytes:
        process = self._idle.pop() if self._idle else _Process()
        self._started.add(process)
        try:
            answer = await process.ask(load, question)
        except BaseException:
            self._end(process)
            raise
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
        env = {**_ONE_THREAD, **os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with theirs, signals_held():  # For good, in the child: it is the node that stops its bots.
            self._child = subprocess.Popen(command, stdin=theirs.fileno(), env=env)

    async def ask(self, load: LoadGame, question: Question | Calculation) -> bytes:
        if self._streams is None:
            self._streams = await asyncio.open_connection(sock=self._socket, limit=_LONGEST_ANSWER)
        reader, writer = self._streams
        if reader.at_eof():
            raise EOFError
        writer.write(pickle.dumps((load, question)))
        return await reader.readuntil()

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
        (self._socket if self._streams is None else self._streams[1]).close()
