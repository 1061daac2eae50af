"""The short script that moves go to, and the rounds in which polls travel together."""

import re
from types import SimpleNamespace

import pytest

from astragal import tasks
from astragal.store import store


def sha_for(*names):
    operations = [SimpleNamespace(name=name, keys=(), arguments=(), kind="write") for name in names]
    return store._SCRIPT.call(operations, "node", 0, 0)[1]


def test_only_a_call_that_needs_no_other_operation_goes_to_the_short_script():
    assert sha_for("commit", "commit") != sha_for("commit", "commit_with_effects") == sha_for("settle")


def test_the_short_script_has_every_operation_that_it_calls():
    common, _ = store._LUA
    assert set(re.findall(r"\bops\.(\w+)", common)) == set(re.findall(r"function ops\.(\w+)", common))


@pytest.mark.parametrize(
    ("now", "period", "pause"), [(0.25, 0.2, 0.15), (0.25, 0.4, 0.15), (0.399, 0.2, 0.201)]
)
def test_duties_wake_in_the_same_round_and_never_twice(monkeypatch, now, period, pause):
    monkeypatch.setattr(tasks, "time", SimpleNamespace(monotonic=lambda: tasks._BEGAN + now))
    assert tasks.until_round(period) == pytest.approx(pause)
