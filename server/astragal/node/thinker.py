"""The process in which bots think. Its standard input is a socket to the node, and it ends with that."""

import contextlib
import math
import os
import pickle
import signal
import socket
import time
import traceback
from collections.abc import Callable
from random import Random
from typing import Any

import msgspec

from astragal.game import Game
from astragal.room.thinking import Calculation, Question

LONGEST_THOUGHT = 20
_LONGEST_SEARCH = 10
_CLOCK_SHARE_TO_SEARCH = 0.05
_NICENESS = 5


class Thought(msgspec.Struct):
    action: dict[str, Any] | None = None
    seconds: float = 0.0
    error: str = ""
    traceback: str = ""


def think(load_game: Callable[[], type[Game]], question: Question | Calculation) -> bytes:
    """A `Thought`, as one line of JSON."""
    began = time.monotonic()
    try:
        game = load_game()
        began = time.monotonic()  # Loading is not thinking.
        hurry_at = began + min(_LONGEST_SEARCH, question.left * _CLOCK_SHARE_TO_SEARCH)
        action = question.answer(game, Random(), lambda: time.monotonic() < hurry_at)
        thought = Thought(msgspec.json.decode(msgspec.json.encode(action), type=dict[str, Any]))
    except (Exception, SystemExit) as error:
        trace = traceback.format_exc().encode(errors="replace").decode()
        thought = Thought(error=f"bot() raised {type(error).__name__}", traceback=trace)
    thought.seconds = time.monotonic() - began
    return msgspec.json.encode(thought) + b"\n"


def _interrupt(*_: object) -> None:
    raise TimeoutError(f"a bot thought for over {LONGEST_THOUGHT} s, or for longer than its clock had")


def _main() -> None:
    os.nice(_NICENESS)
    signal.signal(signal.SIGALRM, _interrupt)
    node = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Or a bot that reads its input would take our questions.
    with node, node.makefile("rb") as questions, contextlib.suppress(EOFError, ConnectionError):
        while True:
            load_game, question = pickle.load(questions)
            signal.alarm(math.ceil(min(question.left + 1, LONGEST_THOUGHT)))
            answer = think(load_game, question)
            signal.alarm(0)
            node.sendall(answer)


if __name__ == "__main__":
    _main()
