"""Bots think in other processes, so that no room waits for them."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from types import FrameType
from typing import Any

import msgspec

from astragal.game import Game
from astragal.node.jobs import as_refusal
from astragal.node.live_room import Decide
from astragal.room.acting import Act
from astragal.room.errors import GameFault
from astragal.room.room import Room
from astragal.signals import signals_held

LoadGames = Callable[[], Mapping[str, type[Game]]]

_LONGEST_THOUGHT = 20
_NICENESS = 5
_games: dict[str, type[Game]] = {}


class BotPool:
    def __init__(self, load_games: LoadGames, processes: int) -> None:
        self._load_games = load_games
        self._processes = processes
        self._pool: ProcessPoolExecutor | None = None

    async def think(self, room: Room) -> Decide:
        """The move of the bot whose turn it is, to be played only if the game is then still the same."""
        basis = room.state
        seats = enumerate(basis.lineup.seats)
        seat, bot = next((n, s) for n, s in seats if s and s.bot and (basis.turn is None or n in basis.turn))
        try:
            action = await self._choose(room.terms.book.name, room.views.whole(seat), seat, bot.bot or "")
        except GameFault as fault:
            raise as_refusal(fault, f"room {room.terms.charter.id}") from None

        def decide(latest: Room) -> Act | None:
            state = latest.state
            unchanged = (state.game, state.gear, state.bot_due) == (basis.game, basis.gear, basis.bot_due)
            return Act(bot.player, action, seat=seat) if unchanged else None

        return decide

    async def _choose(self, game: str, state: bytes, seat: int, level: str) -> dict[str, Any]:
        if self._pool is None:
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self._processes, spawn, _prepare, (self._load_games,))
        pool = self._pool
        try:
            with signals_held():  # For good, in a process that this starts: the node stops its bots.
                thought = pool.submit(_think, game, state, seat, level)
            return await asyncio.wrap_future(thought)
        except BrokenProcessPool as error:
            if self._pool is pool:
                self._pool = None
            raise GameFault(game, "the process that thinks for its bots died") from error
        except Exception as error:
            raise GameFault.raised(game, "bot", error) from error

    def close(self) -> None:
        if self._pool is not None:
            # A bot's turn is a stored timer, so a thought that is cut short is had again elsewhere.
            for process in multiprocessing.active_children():
                process.kill()
            self._pool.shutdown(cancel_futures=True)


def _prepare(load_games: LoadGames) -> None:
    signal.signal(signal.SIGALRM, _interrupt)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.nice(_NICENESS)
    _games.update(load_games())


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise TimeoutError(f"a bot thought for over {_LONGEST_THOUGHT} s")


def _think(game: str, state: bytes, seat: int, level: str) -> dict[str, Any]:
    signal.alarm(_LONGEST_THOUGHT)
    try:
        action = _games[game].bot(msgspec.json.decode(state), seat, level)
    except SystemExit as error:
        raise RuntimeError("a bot tried to exit") from error
    finally:
        signal.alarm(0)
    return msgspec.json.decode(msgspec.json.encode(action), type=dict[str, Any])
