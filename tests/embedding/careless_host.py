"""A program with no `if __name__` guard, a child and a game of its own: careless_host.py REDIS_URL PREFIX"""

import asyncio
import gc
import logging
import multiprocessing
import signal
import socket
import sys
import time
import warnings

import uvicorn
from fastapi import FastAPI

from astragal.game import Action, Game, Seats
from astragal_client import Client

print("started", flush=True)


class Win(Action):
    pass


class Walkover(Game):
    name = "walkover"
    actions = (Win,)

    @classmethod
    def seats(cls, options):
        return Seats(2, bots={1: "keen"})

    @classmethod
    def setup(cls, table):
        table.turn = [1]
        return cls()

    @classmethod
    def bot(cls, state, seat, level):
        return Win()

    def act(self, table, seat, action):
        table.finish([seat], "walkover")

    def view(self, table):
        return {}


def process_state():
    root = logging.getLogger()
    loggers = [each for each in root.manager.loggerDict.values() if isinstance(each, logging.Logger)]
    return {
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "held signals": signal.pthread_sigmask(signal.SIG_BLOCK, []),
        "logging": {
            each.name: (each.level, each.propagate, len(each.handlers))
            for each in [root, *loggers]
            if each.level or not each.propagate or {*map(type, each.handlers)} - {logging.NullHandler}
        },
        "warnings": (list(warnings.filters), warnings.showwarning),
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "children": multiprocessing.active_children(),
    }


async def play(url):
    async with Client(url) as client:
        room = await client.create("walkover")
        async for _ in room.states():
            pass
        print(room.result["how"])
        room = await client.create("ur", {"bot": "easy", "first": "dark"})
        async for state in room.states():
            if state["game"]["turn"] == room.seat and state["game"]["ply"] > 2:
                break
            if state["game"]["turn"] == room.seat:
                await room.act({"type": "move", "from": state["game"]["moves"][0]["from"]})


async def main(redis_url, prefix):
    app, listener = FastAPI(), socket.create_server(("127.0.0.1", 0))
    host = uvicorn.Server(uvicorn.Config(app, log_config=None))
    hosting = asyncio.create_task(host.serve([listener]))
    while not host.started:
        await asyncio.sleep(0.01)
    before, tasks = process_state(), asyncio.all_tasks()

    from astragal import Server

    server = Server(games=[Walkover], redis_url=redis_url, prefix=prefix, bot_delay=0, secrets=["short"])
    app.mount("/games", server.asgi)
    async with server:
        await play(f"http://127.0.0.1:{listener.getsockname()[1]}/games")
        assert process_state() == before
    assert process_state() == before
    while asyncio.all_tasks() - tasks:
        await asyncio.sleep(0.01)
    host.should_exit = True
    await hosting
    print("untouched")


multiprocessing.get_context("fork").Process(target=time.sleep, args=(60,), daemon=True).start()
asyncio.run(main(*sys.argv[1:]))
