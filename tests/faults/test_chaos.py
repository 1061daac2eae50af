"""A short chaos run, and proof that its checker can fail."""

import copy
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.chaos.ledger import Broken, Ledger
from tests.chaos.rig import REPLICATED_FAULTS, SINGLE_FAULTS, schedule
from tests.chaos.sabotage import EDITS, flawed_source
from tests.support.client import start_ur
from tests.support.http import get
from tests.support.play import act_once, catch_up, legal_move


def chaos(arguments):
    command = [sys.executable, "-m", "tests.chaos", *arguments.split()]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=230)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kinds", "size"),
    [(SINGLE_FAULTS, "--rooms 4 --moves 2000"), (REPLICATED_FAULTS, "--redis cluster --rooms 1 --moves 600")],
    ids=["single", "cluster"],
)
def test_a_short_run_with_every_kind_of_fault_passes(kinds, size):
    result = chaos(f"--seed 3 {size} --faults {len(kinds)} --entrants 5 --hostile 0")
    assert result.returncode == 0, result.stdout + result.stderr
    assert all(f"1 {kind}" in result.stdout for kind in kinds)
    assert result.stdout.splitlines()[-1].startswith("PASSED")


@pytest.mark.slow
def test_a_run_fails_when_the_commit_is_broken():
    result = chaos("--flaw commit --rooms 10 --moves 3000 --faults 0 --entrants 2 --hostile 0")
    assert result.returncode == 1, result.stdout + result.stderr
    assert re.match(r"FAILED: .*room", result.stdout.splitlines()[-1])


def test_every_flaw_still_fits_the_code():
    for flaw in EDITS:
        assert flawed_source(flaw)


@pytest.mark.slow
def test_a_hostile_player_harms_no_honest_one():
    result = chaos("--moves 0 --hostile 8 --honest-rooms 5 --clock 10")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "honest moves with it" in result.stdout
    assert result.stdout.splitlines()[-1] == "PASSED: no honest player harmed"


@pytest.mark.slow
def test_a_run_fails_when_an_honest_player_loses_on_time():
    result = chaos("--moves 0 --hostile 20 --honest-rooms 5 --clock 0.1")
    assert result.returncode == 1, result.stdout + result.stderr
    assert result.stdout.splitlines()[-1].startswith("FAILED: room ")


def test_the_seed_decides_the_schedule():
    one, same, other = (schedule(random.Random(seed), SINGLE_FAULTS, 200) for seed in (1, 1, 2))
    assert one == same != other


@pytest.fixture
async def game(server, connect):
    """The ledger and the record of a few moves and a resignation."""
    players = [await connect(server), await connect(server)]
    room = await start_ur(*players)
    ledger = Ledger(room, players[0].state[room]["room"]["commitment"])
    for _ in range(4):
        mover = players[players[0].state[room]["game"]["turn"]]
        action = legal_move(mover, room)
        update = await act_once(mover, room, action)
        ledger.confirmed[update["events"][0]["value"]] = (update["seq"], action)
        ledger.tell(update["seq"] - 1, update["seq"], update["events"])
        await catch_up(room, *players)
    await players[0].act(room, "resign")
    record = (await get(f"{server.http}/api/rooms/{room}/record")).json()
    ledger.check(record)
    return ledger, record


async def test_the_checker_finds_a_gap_a_repeat_and_two_histories(game):
    ledger, _ = game
    for last, seq, finding in [(2, 4, "after update"), (4, 4, "after update"), (3, 4, "different things")]:
        with pytest.raises(Broken, match=finding):
            ledger.tell(last, seq, [])


async def test_the_checker_finds_a_lost_move(game):
    ledger, record = game
    del record["updates"][3]
    with pytest.raises(Broken, match="not in the stored history"):
        ledger.check(record)


async def test_the_checker_finds_a_move_played_twice(game):
    ledger, record = game
    record["updates"].append(copy.deepcopy(record["updates"][3]) | {"seq": 8})
    with pytest.raises(Broken, match=r"stored at \[4, 8\]"):
        ledger.check(record)


async def test_the_checker_finds_a_move_that_nobody_made(game):
    ledger, record = game
    ledger.confirmed.popitem()
    with pytest.raises(Broken, match="nobody had confirmed"):
        ledger.check(record)


async def test_the_checker_finds_a_false_throw(game):
    ledger, record = game
    throw = next(event for event in record["updates"][1]["events"] if event["type"] == "rolled")
    throw["dice"] = [1 - die for die in throw["dice"]]
    with pytest.raises(Broken, match="does not verify"):
        ledger.check(record, replay=False)


async def test_a_failover_excuses_a_lost_update_but_no_lost_confirmation(game):
    ledger, record = game
    with pytest.raises(Broken, match="no longer in its history"):
        ledger.rewind(4)
    ledger.may_rewind = True
    ledger.tell(3, 4, [])
    with pytest.raises(Broken, match="different things"):
        ledger.check(record)
    ledger.rewind(4)
    ledger.check(record)
    del record["updates"][3]
    with pytest.raises(Broken, match=r"stored at \[\]"):
        ledger.check(record)
