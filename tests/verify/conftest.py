"""Records of rooms that were played on a real server."""

import asyncio
import copy
import functools
import json
import random
from collections import namedtuple

import msgspec
import pytest
from click.testing import CliRunner

from astragal.cli import main
from astragal.games.ur import bots
from astragal_client.records import fetch_record
from tests.support.client import Client, start_ur
from tests.support.waiting import CLOCK_DEADLINE

Verdict = namedtuple("Verdict", "status text")


class Table:
    """Ann and Bob, who send entropy with every action, as the SDKs do."""

    def __init__(self, ann, bob):
        self.players = [ann, bob]
        self.rng = random.Random(1)

    async def start(self, **options):
        if "bot" in options:
            del self.players[1]
            self.room = await self.players[0].create("ur", options, entropy="first")
        else:
            self.room = await start_ur(*self.players, **options)

    @property
    def state(self):
        return self.players[0].state[self.room]

    async def act(self, seat, action):
        update = await self.players[seat].act(self.room, action, entropy=self.rng.randbytes(8).hex())
        assert update["type"] == "update", update
        await self.players[0].wait_seq(self.room, update["seq"])

    async def step(self):
        """Have the next person to move act as the easy bot would. Returns that seat, or None at the end."""
        await self.players[0].until(lambda: self.state["game"]["turn"] != len(self.players))
        if (seat := self.state["game"]["turn"]) is not None:
            await self.act(seat, msgspec.to_builtins(bots.choose(self.state, seat, "easy")))
        return seat

    async def play_out(self):
        while await self.step() is not None:
            pass


async def match(table):
    await table.start(rules={"pieces": 3}, first_to=2)
    await table.act(1, {"type": "chat", "text": "good luck \x1b[2J"})
    for accept in (True, False, True):
        await table.step()
        seat = await table.step()
        await table.act(seat, "takeback")
        await table.act(1 - seat, {"type": "answer_takeback", "accept": accept})
    await table.play_out()
    await table.act(0, "rematch")
    await table.act(1, "rematch")


async def gear(table):
    await table.start(rules={"pieces": 3}, gear={"money": 200, "rep": 50}, first="dark")
    seat = table.state["game"]["turn"]
    await table.act(seat, {"type": "buy", "kind": "shield"})
    await table.act(seat, {"type": "hold", "item": "shield"})
    await table.act(seat, {"type": "run", "charge": "shield", "on": True})
    await table.act(seat, {"type": "move", "from": "hand"})
    while table.state["game"]["turn"] != seat:
        await table.step()
    await table.act(seat, {"type": "refill", "charge": "shield"})
    await table.play_out()


async def bot(table):
    await table.start(rules={"route": "long", "dice": 3, "zero_rolls": 4, "pieces": 2}, bot="medium")
    await table.step()
    await table.act(0, "takeback")
    await table.play_out()
    await table.act(0, "rematch")


async def unfinished(table):
    await table.start(position="1d2xx2/3l4/l3xx2 d 5 0 6 0")
    for _ in range(6):
        await table.step()


async def resigned(table):
    await unfinished(table)
    await table.act(1, "resign")


async def timeout(table):
    await table.start(clock={"per_move": 0.1})
    await table.step()
    await table.players[0].wait_event(table.room, "finished", CLOCK_DEADLINE)


async def waiting(table):
    table.room = await table.players[0].create("ur", entropy="first")
    await table.act(0, {"type": "chat", "text": "anyone?"})


async def scoreboard(table):
    table.room = await table.players[0].create(
        "scoreboard", {"players": ["Ann", "Bob"], "preset": "first_to_20"}
    )
    await table.act(0, {"type": "add", "values": [20]})
    await table.act(0, "finish")


STORIES = {s.__name__: s for s in (match, gear, bot, unfinished, resigned, timeout, waiting, scoreboard)}


async def play(node, story):
    ann, bob = await Client.open(node.url), await Client.open(node.url)
    try:
        await ann.hello("Ann")
        await bob.hello("Bob")
        table = Table(ann, bob)
        await STORIES[story](table)
        return table.room
    finally:
        await ann.close()
        await bob.close()


@pytest.fixture(scope="session")
def record_of(server):
    """A fresh copy of a story's record. Each story is played once on a node."""

    @functools.cache
    def fetch(story, node):
        return fetch_record(node.url, asyncio.run(play(node, story)))

    return lambda story, node=server: copy.deepcopy(fetch(story, node))


@pytest.fixture
def verify():
    """Runs `astragal verify`. A record among the arguments goes in through standard input."""

    def run(source, *more, input=None):
        if isinstance(source, dict):
            source, input = "-", json.dumps(source)
        arguments = ["verify", *map(str, (source, *more))]
        result = CliRunner().invoke(main, arguments, input, {"ASTRAGAL_URL": None}, False, color=True)
        return Verdict(result.exit_code, result.output)

    return run
