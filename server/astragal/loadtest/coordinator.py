"""Checks a plan against the server, runs its processes in step, and gathers what they measure."""

import asyncio
import contextlib
import math
import multiprocessing
import resource
import signal
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from astragal.loadtest.plan import LoadTestError, Plan, load_picker
from astragal.loadtest.results import Moment, Results
from astragal.loadtest.stats import Sample
from astragal.loadtest.worker import work
from astragal_client.addresses import socket_url
from astragal_client.client import Client
from astragal_client.errors import AstragalError, Unauthorized

SPARE_FILES = 100
PROBE_TIMEOUT = 30
LONG_MATCH = {"first_to": 99}

OptionsReader = Callable[[Mapping[str, Any]], dict[str, Any]]
"""Gives the rooms' options, from their JSON Schema."""


def prepare(plan: Plan, read_options: OptionsReader) -> Plan:
    """The plan with its options and its number of players, which one trial room shows."""
    try:
        plan = replace(plan, urls=[socket_url(url) for url in plan.urls])
        plan = asyncio.run(_try_a_room(plan, read_options))
    except Unauthorized as error:
        raise LoadTestError(f"{error}. Where guests are not taken, give the server's --secret.") from None
    except TimeoutError:
        raise LoadTestError(f"the server did not open a room in {PROBE_TIMEOUT} s") from None
    except (AstragalError, ValueError) as error:
        raise LoadTestError(str(error)) from None
    plan = replace(plan, processes=min(plan.processes, plan.rooms))
    _allow_open_files(math.ceil(plan.rooms / plan.processes) * plan.members + SPARE_FILES)
    return plan


async def _try_a_room(plan: Plan, read_options: OptionsReader) -> Plan:
    async with Client(plan.urls, token=plan.new_token()) as client, asyncio.timeout(PROBE_TIMEOUT):
        games = await client.games()
        if plan.game not in games:
            raise LoadTestError(f"the server has no game {plan.game!r}, only {', '.join(games)}")
        load_picker(plan)
        options = read_options(games[plan.game]["options"])
        options = LONG_MATCH | options if plan.game == "ur" else options
        room = await client.create(plan.game, options)
        free_seats = room.state["room"]["seats"].count(None)
        is_playable = not plan.asks or await room.legal() is not None
        await room.leave()
        if not is_playable:
            raise LoadTestError(
                f"{plan.game} has no legal_actions(): define it, or give --pick FILE.py:FUNCTION"
            )
        return replace(plan, options=options, players=1 + free_seats)


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    except (ValueError, OSError, OverflowError):
        raise LoadTestError(
            f"each process needs {wanted:,} open files, and this system allows {hard:,}: "
            "use more --processes, or raise `ulimit -Hn`"
        ) from None


def run(plan: Plan, on_progress: Callable[[Moment], None]) -> Results:
    """Run a prepared plan. Ctrl-C or SIGTERM ends it early, with what was measured so far."""
    results = Results(plan)
    with _processes(plan) as pipes:

        def tell_all(order: str) -> None:
            for pipe in pipes:
                with contextlib.suppress(OSError):
                    pipe.send(order)

        def interrupt(*_: object) -> None:
            results.interrupted = True
            tell_all("stop")

        running = list(pipes)
        with _on_stop_signal(interrupt):
            while running:
                for pipe in cast(list[Connection], wait(running)):
                    message = _hear(pipe)
                    if isinstance(message, Sample):
                        if moment := results.take_sample(pipes.index(pipe), message):
                            on_progress(moment)
                    elif isinstance(message, tuple):
                        if results.take_join(*message[1:]):
                            tell_all("go")
                    else:
                        results.outages += message
                        running.remove(pipe)
    return results


def _hear(pipe: Connection) -> Any:
    try:
        message = pipe.recv()
    except (EOFError, OSError):
        raise LoadTestError("a process of the generator has died") from None
    if isinstance(message, Exception):
        raise message
    return message


@contextlib.contextmanager
def _processes(plan: Plan) -> Iterator[list[Connection]]:
    context = multiprocessing.get_context("spawn")
    with contextlib.ExitStack() as stack:
        pipes = []
        for share in range(plan.processes):
            ours, theirs = context.Pipe()
            process = context.Process(target=work, args=(plan, share, theirs), daemon=True)
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            theirs.close()
            pipes.append(stack.enter_context(ours))
        yield pipes


@contextlib.contextmanager
def _on_stop_signal(handler: Callable[..., None]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
