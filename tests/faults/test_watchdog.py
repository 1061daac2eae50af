"""The watchdog reads the frames of a thread that is running, which can corrupt an interpreter's memory."""

import subprocess
import sys

from tests.support.waiting import DEADLINE

# Whenever the watchdog's thread starts a collection, the watched one moves on to other frames.
BUSY_AND_WATCHED = """
import gc, sys, threading, time
from astragal.node import watchdog

def let_the_other_run(phase, _):
    if threading.current_thread() is not threading.main_thread():
        collections.append(phase)
        time.sleep(0.0001)

def call_deeply(depth, *padding):
    return call_deeply(depth - 1, [], []) if depth else [len(collections)]

def call_otherwise(depth, a=[], b=[], c=[], d=[], e=[]):
    return call_otherwise(depth - 1) if depth else None

collections, watchdog._PAUSE = [], 0
threading.excepthook = lambda failure: (print(failure.exc_value), collections.extend([None] * 9999))
sys.setswitchinterval(0.0001)
gc.set_threshold(5)
gc.callbacks.append(let_the_other_run)
with watchdog.Watchdog(5).watching():
    for _ in range(100_000):
        call_deeply(20), call_otherwise(20)
gc.callbacks.clear()
print("enabled:", gc.isenabled())
"""


def test_a_collection_while_it_looks_does_no_harm():
    done = subprocess.run([sys.executable, "-c", BUSY_AND_WATCHED], capture_output=True, timeout=2 * DEADLINE)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"enabled: True\n", b"")
