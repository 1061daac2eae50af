"""Honest players on short clocks, first by themselves and then beside a hostile one."""

import asyncio
import collections
import itertools
import random
import time

from websockets.exceptions import ConnectionClosed

from tests.chaos.hostile import attack
from tests.chaos.ledger import Broken
from tests.chaos.rig import LIMITED, check_logs
from tests.support.client import Client, start_ur
from tests.support.nodes import Node
from tests.support.redis_servers import RedisServer

_NODES = 2
_RIVALS = 2
"""Honest players who are paired with the hostile one."""
_THINKING = (0.1, 0.3)


class Siege:
    def __init__(self, stack, settings):
        redis = stack.enter_context(RedisServer(durable=True))
        env = LIMITED | {"ASTRAGAL_BOT_DELAY": ""}
        self._nodes = [stack.enter_context(Node(redis_url=redis.url, env=env)) for _ in range(_NODES)]
        self._settings = settings
        self._options = {"clock": {"per_move": settings.clock}, "listed": True}
        self._rng = random.Random(settings.seed)
        self._addresses = (f"198.51.100.{number}" for number in itertools.cycle(range(256)))
        self._phase = "without the hostile player"
        self._delays = collections.defaultdict(list)
        """The seconds from each honest move to its reply."""
        self._hostile = collections.Counter()

    async def run(self):
        """Raises Broken, in an exception group, as soon as an honest player is harmed."""
        seconds, ports = self._settings.hostile, [node.port for node in self._nodes]
        # Each has its own options, so that honest players are never paired with each other.
        matches = [self._options | {"first_to": number + 1} for number in range(_RIVALS)]
        async with asyncio.TaskGroup() as group:
            players = [group.create_task(self._keep_table()) for _ in range(self._settings.honest_rooms)]
            await asyncio.sleep(seconds)
            self._phase = "with it"
            players += [group.create_task(self._meet_the_hostile(each)) for each in matches]
            self._hostile = await attack(ports, matches, seconds)
            for player in players:
                player.cancel()
        check_logs(self._nodes)

    def report(self):
        print()
        for phase, delays in self._delays.items():
            median, p99, worst = (1000 * sorted(delays)[int(q * (len(delays) - 1))] for q in (0.5, 0.99, 1))
            figures = f"median {median:.1f} ms, p99 {p99:.1f} ms, worst {worst:.1f} ms"
            print(f"{len(delays):,} honest moves {phase}: {figures}")
        counts = self._hostile
        print(
            f"the hostile player made {counts['requests']:,} requests, "
            f"was sent {counts['bytes'] / 1e6:,.0f} MB, "
            f"was rate-limited {counts['refusals']:,} times and cut off {counts['cuts']:,} times"
        )

    async def _keep_table(self):
        players = [await self._connect(), await self._connect()]
        while True:
            room = await start_ur(*players, **self._options)
            await asyncio.gather(*(self._play(player, room, lambda: self._phase) for player in players))

    async def _meet_the_hostile(self, options):
        player = await self._connect()
        while True:
            room = (await player.ask("quickplay", game="ur", options=options))["room"]
            await self._play(player, room, lambda: "as its opponent")

    async def _play(self, player, room, phase):
        def finished():
            return player.state[room]["room"]["status"] == "finished"

        def is_to_move():
            game = player.state[room]["game"]
            return game is not None and game["turn"] == player.seat(room)

        try:
            while True:
                await player.until(lambda: finished() or is_to_move(), timeout=None)
                await asyncio.sleep(self._rng.uniform(*_THINKING))
                if finished():
                    break
                move = {"type": "move", "from": self._rng.choice(player.state[room]["game"]["moves"])["from"]}
                began = time.monotonic()
                reply = await player.act(room, move)
                self._delays[phase()].append(time.monotonic() - began)
                if reply["type"] == "error":
                    raise Broken(f"room {room}: an honest move was refused: {reply}")
                player.frames.clear()
        except ConnectionClosed as closed:
            raise Broken(f"room {room}: an honest player was cut off: {closed}") from None
        result = player.state[room]["room"]["result"]
        if not result["winners"] or (
            result["how"] == "timeout" and player.seat(room) not in result["winners"]
        ):
            raise Broken(f"room {room}: an honest player was robbed of the game: {result}")

    async def _connect(self):
        forwarded = {"X-Forwarded-For": next(self._addresses)}
        client = await Client.open(self._rng.choice(self._nodes).url, additional_headers=forwarded)
        await client.hello()
        return client
