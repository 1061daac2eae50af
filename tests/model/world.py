"""Nodes in one process, whose every call to Redis or the database waits until a test lets it through.

The scripts, Redis and SQLite are real. Time is not: it passes only when told to, so a run can be repeated.
"""

import asyncio
import contextlib
import contextvars
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from redis.exceptions import NoScriptError

from astragal.node.context import Context
from astragal.node.node import Node
from astragal.redis.batcher import Batcher
from astragal.redis.errors import Unavailable
from astragal.room.state import FORMAT
from astragal.services.archive.archive import DatabaseArchive
from astragal.services.services import Services
from astragal.shards import SHARDS
from astragal.store import store

_NEVER = 2**53
_MOST_REPEATS = 20
_request = contextvars.ContextVar("request", default=None)


@dataclass(eq=False)
class Call:
    node: Node
    request: object
    run: Callable[[], object]
    reply: asyncio.Future
    answer: Callable[[object], None]
    shard: str | None
    """None for the database."""
    writes: bool


class World(contextlib.ExitStack):
    def __init__(self, redis, database, settings, games):
        super().__init__()
        self.calls = []
        self.touched = set()
        """The shards that may have changed. A test clears it."""
        self._redis, self._database, self._settings, self._games = redis, database, settings, games
        self._time, self._began = 0.0, redis.time()[0]
        self._tasks = {}
        self.enter_context(patch("time.monotonic", self._monotonic))
        self.enter_context(patch("asyncio.to_thread", _in_this_thread))
        self._loop = self.enter_context(contextlib.closing(asyncio.SelectorEventLoop()))
        self.callback(lambda: [self.kill(node) for node in list(self._tasks)])
        self.observer = self.new_node(held=False)

    def new_node(self, held=True):
        """Unless it is `held`, its calls go through at once."""
        return self.wait_for(self._new_node(held))

    def kill(self, node):
        self.calls = [call for call in self.calls if call.node is not node]
        while tasks := [task for task in self._tasks_of(node) if not task.done()]:
            for task in tasks:
                task.cancel()
            self._settle()
        self.calls = [call for call in self.calls if call.node is not node]
        node.context.store.batcher.stopwatch.stop()
        del self._tasks[node]

    def start(self, node, work):
        """The task that runs it, which is also what its calls, and those of its own tasks, are known by."""

        async def request():
            _request.set(asyncio.current_task())
            return await work()

        self._tasks[node].append(task := self._loop.create_task(request()))
        self._settle()
        return task

    def wait_for(self, work):
        return self._loop.run_until_complete(work)

    def next_call(self, request):
        return next((call for call in self.calls if call.request is request), None)

    def let_through(self, request, writes=math.inf):
        """Its calls, until it would write once more than that.

        Redis gets each of its first writes twice, as it does after a lost reply.
        """
        repeats = _MOST_REPEATS
        while (call := self.next_call(request)) and (writes := writes - call.writes) >= 0:
            if call.writes and (repeats := repeats - 1) >= 0:
                call.run()
            self.end(call, arrives=True, answered=True)

    def end(self, call, arrives, answered):
        self.calls.remove(call)
        result = call.run() if arrives else None
        if answered and not call.reply.done():
            call.answer(result)
        elif not call.reply.done():
            call.reply.set_exception(Unavailable("no answer"))
        self.pass_time(0.001)

    def pass_time(self, seconds):
        self._time += seconds
        self._settle()

    def busy(self):
        return self.calls or any(not task.done() for node in self._tasks for task in self._tasks_of(node))

    async def _new_node(self, held):
        with patch.object(store, "Batcher", type("Held", (Batcher,), {})) as batchers:
            context = Context(
                self._settings,
                store.Store(SimpleNamespace(clustered=False), self._settings, FORMAT),
                self._games,
            )
        node = Node(context)
        node.services = Services(node)
        context.store.subscriptions.working = False  # It is only a hint.
        context.heartbeat.secret = "shared"
        context.heartbeat._offset, context.heartbeat._last_served = self._began, _NEVER

        def hold(run, reply, answer, shard=None, writes=False):
            def touch_and_run():
                self.touched.update([shard] if shard else SHARDS)
                return run()

            if held:
                self.calls.append(Call(node, _request.get(), touch_and_run, reply, answer, shard, writes))
            else:
                answer(run())
            return reply

        def enqueue(batcher, operation):
            run = partial(self._run_script, batcher, operation)
            deliver = partial(batcher._deliver, [operation], unconfirmed=None)
            hold(
                run, operation.reply, deliver, operation.shard, operation.confirm or operation.kind == "write"
            )

        async def transact(work):
            reply = self._loop.create_future()
            return await hold(partial(self._database._transact, work), reply, reply.set_result)

        batchers._enqueue = enqueue
        context.archive = DatabaseArchive(context, SimpleNamespace(run=transact))
        node.relay.add(context.archive.consumer)
        self._tasks[node] = []
        return node

    def _run_script(self, batcher, operation):
        call = batcher._script.call([operation], batcher._node_id, _NEVER, round(batcher.now() * 1000))
        try:
            return self._redis.execute_command(*call)[1]
        except NoScriptError:
            for command in batcher._script.load(operation.kind):
                self._redis.execute_command(*command)
            return self._redis.execute_command(*call)[1]

    def _tasks_of(self, node):
        return [*self._tasks[node], *node.context.tasks, *node.relay._tasks]

    def _settle(self):
        """Until every task waits for a call or for time."""
        while True:
            self._loop.call_soon(self._loop.stop)
            self._loop.run_forever()
            if not self._loop._ready:
                break

    def _monotonic(self):
        self._time += 1e-6
        return self._time


async def _in_this_thread(function, *arguments):
    return function(*arguments)
