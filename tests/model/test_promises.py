"""`MODEL_RUNS=1500 make test ARGS=tests/model` searches for longer."""

import contextlib
import os

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from astragal.redis import script
from astragal.services.archive.database import Database
from astragal.store import store
from tests.model.machine import Promises
from tests.support.redis_servers import RedisServer

RUNS = int(os.environ.get("MODEL_RUNS", 40))


@pytest.fixture
def search(run, tmp_path):
    redis = run(run(RedisServer()).client(decode_responses=False, protocol=2))
    database = run(contextlib.closing(Database(f"sqlite:///{tmp_path}/archive.db")))
    machine = type("Promises", (Promises,), {"redis": redis, "database": database})

    def search(runs):
        seeded = settings(
            max_examples=runs,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            report_multiple_bugs=False,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        run_state_machine_as_test(machine, settings=seeded)

    return search


@pytest.mark.timeout(240 + RUNS)
def test_the_promises_hold_whatever_the_order(search):
    search(RUNS)


BUGS = {
    "a lost race taken for a repeat": (
        "if version_at(log, seq) == version then",
        "if version_at(log, seq) then",
    ),
    "no look at the tombstone": (" or tomb and not latest then", " then"),
    "effects for a repeated commit": ("if not stored_now then", "if reply ~= 1 then"),
    "archiving whatever the version": ("version ~= '*' and latest ~= version or last", "last"),
    "a match rated again": ("if not settled then", "if true then"),
    "a grant without its receipt": ("not call('GET', receipt) and ", ""),
    "a voided loan taken": ("if call('ZSCORE', voided, loan) then", "if false then"),
}


@pytest.mark.skipif("MODEL_RUNS" not in os.environ, reason="some take a long search: set MODEL_RUNS")
@pytest.mark.timeout(240 + RUNS)
@pytest.mark.parametrize("bug", BUGS)
def test_it_finds_a_bug_that_is_put_in(search, monkeypatch, bug):
    right, wrong = BUGS[bug]
    assert "".join(store._LUA).count(right) == 1
    monkeypatch.setattr(store, "_SCRIPT", script.Script(*(lua.replace(right, wrong) for lua in store._LUA)))
    with pytest.raises(AssertionError) as found:
        search(RUNS)
    print(bug, str(found.value)[:150])
