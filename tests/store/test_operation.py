import gc
import weakref

import pytest

from astragal.store.errors import Unavailable
from astragal.store.link import Words
from astragal.store.operation import Operation


class Belongings:
    pass


def test_a_failed_operation_lets_go_of_the_job_that_awaited_it():
    async def job(belongings):
        await Operation("aa", Words.of(()), Words.of(()), 0, grows=True, confirm=True)

    def fail(belongings):
        running = job(belongings)
        operation = running.send(None)
        operation.add_done_callback(lambda: running.send(None))
        with pytest.raises(Unavailable):
            operation.finish(Unavailable("Redis is not answering"))
        return weakref.ref(belongings)

    left = fail(Belongings())
    gc.collect()
    assert left() is None
