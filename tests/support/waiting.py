"""Waiting for a condition, with a deadline that a busy machine can meet."""

import asyncio
import inspect
import time

DEADLINE = 30.0
CLOCK_DEADLINE = 3 * DEADLINE
"""For a room's time to run out: a node that stalls takes that for an outage, and adds 30 s."""
POLL = 0.02


async def eventually(check, timeout=DEADLINE, what=None):
    """Call `check`, plain or async, until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while True:
        value = check()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > deadline:
            raise _gave_up(check, timeout, what)
        await asyncio.sleep(POLL)


def wait_until(check, timeout=DEADLINE, what=None):
    """`eventually` for code that is not async."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        if time.monotonic() > deadline:
            raise _gave_up(check, timeout, what)
        time.sleep(POLL)
    return value


def _gave_up(check, timeout, what):
    return AssertionError(f"waited {timeout:g} s for {what or check}")
