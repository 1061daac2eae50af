"""`astragal loadtest`: that it counts and judges truly. How fast anything is, is not tested here."""

import asyncio
import json
import re
import signal
import time

import pytest

from astragal.loadtest import summary
from astragal.loadtest.plan import Plan
from astragal.loadtest.results import Limits, Results
from astragal.loadtest.stats import Histogram, Sample, Stats
from tests.support.nodes import ASTRAGAL, run_astragal
from tests.support.processes import Process, free_port
from tests.support.relay import Relay
from tests.support.waiting import wait_until

FIRST_FREE_CELL = """
def pick(state, seat):
    game = state["game"]
    return {"type": "place", "cell": game["cells"].index(None)} if game["turn"] == seat else None

def broken(state, seat):
    return state["no such section"]
"""
LAST_STEP = "4xxd1/8/4xxl1 l 0 6 0 6"
SMALL = ("--rooms", 3, "--duration", 2, "--think", 0.05)


def loadtest(*arguments):
    done = run_astragal("loadtest", *SMALL, *arguments, "--json")
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def failed_checks(report):
    return [check["name"] for check in report["checks"] if not check["passed"]]


@pytest.fixture
def running(run):
    """Starts a load test that goes on until `finish`, and returns once it is measuring."""

    def start(*arguments):
        process = run(Process([*ASTRAGAL, "loadtest", *SMALL, "--duration", 200, "--json", *arguments]))
        wait_for_moves(process)
        return process

    return start


def wait_for_moves(process, connected=r"\d+"):
    start = len(process.log())
    wait_until(lambda: re.search(rf" [1-9][\d.,]* moves/s.* {connected} connected", process.log()[start:]))


def finish(process, how=signal.SIGINT):
    process.signal_group(how)
    status, log = process.wait(), process.log()
    return status, json.loads(log[log.index("{") :])


def test_it_starts_a_server_plays_a_users_game_and_writes_a_page(tmp_path):
    (tmp_path / "bot.py").write_text(FIRST_FREE_CELL, encoding="utf-8-sig", newline="\r\n")
    game = ("--game", "examples/tictactoe.py:TicTacToe", "--pick", f"{tmp_path}/bot.py:pick")
    status, report = loadtest(*game, "--spectators", 2, "--ramp", 0.5, "--html", tmp_path / "report.html")
    assert (status, report["errors"], report["join"]["joined"]) == (0, {}, 12)
    assert report["join"]["seconds"] >= 0.4
    page = (tmp_path / "report.html").read_text()
    assert page.count("<svg") == 6 and "3 rooms of tictactoe" in page
    assert not re.search(r"<script|src=|href=", page)


def test_it_plays_any_game_that_lists_its_legal_actions(start_node):
    node = start_node("--game=examples/liars_dice.py:LiarsDice", "--game=examples/hearts.py:Hearts")
    for game, players in [("liars_dice", 6), ("hearts", 4)]:
        status, report = loadtest(node.url, "--game", game, "--duration", 1, "--think", 0)
        assert (status, report["errors"], report["join"]["joined"]) == (0, {}, 3 * players)


def test_its_counts_add_up_over_nodes_and_processes(start_node):
    nodes = start_node(), start_node()
    status, report = loadtest(nodes[0].url, nodes[1].http, "--spectators", 2, "--processes", 2)
    latency = report["latency_ms"]
    assert (status, report["errors"]) == (0, {})
    confirmed = latency["mover"]["count"] - report["unanswered"]
    assert latency["spectators"]["count"] == 2 * confirmed
    assert report["updates"]["received"] >= 4 * confirmed
    assert 0 < report["moves"] <= confirmed <= 3 * 41


def test_finished_rooms_are_replaced(server):
    status, report = loadtest(server.url, "--think", 0, "-o", "first_to=1", "-o", f"position={LAST_STEP}")
    assert (status, report["errors"]) == (0, {})
    assert report["moves"] > 3  # each room is over after one


def test_thresholds_set_the_exit_code(server):
    status, report = loadtest(server.url, "--max-p99", 0, "--min-rate", 1e6, "--max-errors", 0)
    assert (status, failed_checks(report)) == (1, ["p99 to the mover, ms", "moves a second"])


@pytest.fixture
async def relay(server):
    async with Relay(server) as relay:
        yield relay


async def test_a_lost_and_a_repeated_update_fail_the_test(relay, tmp_path):
    def on_frame(frame):
        is_for_the_spectator = frame["type"] == "update" and "id" not in frame
        return [frame] * ({3: 0, 5: 2}.get(frame["seq"], 1) if is_for_the_spectator else 1)

    relay.on_frame = on_frame
    (tmp_path / "bot.py").write_text("def pick(state, seat): return {'type': 'step'}")
    game = ("--game", "scoreboard", "-o", "players=1", "-o", "ends=no", "--pick", f"{tmp_path}/bot.py:pick")
    status, report = await asyncio.to_thread(loadtest, relay.url, "--rooms", 1, "--spectators", 1, *game)
    assert (status, failed_checks(report)) == (1, ["updates missing or out of order"])
    assert (report["updates"]["missing"], report["updates"]["out_of_order"]) == (1, 1)


def test_a_stall_counts_against_every_move_that_it_held_up(start_node, running):
    node = start_node()
    process = running(node.url)
    node.freeze()
    time.sleep(2)  # the stall itself
    node.thaw()
    wait_for_moves(process)
    _, report = finish(process)
    # Only three moves were in flight, but some forty a room were due.
    mover = report["latency_ms"]["mover"]
    assert mover["max"] > 1900 and mover["p95"] > 500
    assert report["interrupted"]


def test_a_beat_that_no_server_could_keep_still_ends_in_a_report(server):
    _, report = loadtest(server.url, "--think", 1e-9)
    mover = report["latency_ms"]["mover"]
    assert report["unanswered"] == pytest.approx(3 * 2e9, rel=0.01)
    assert mover["p50"] == pytest.approx(1000, rel=0.02)


def test_it_comes_back_after_a_restart_and_says_how_long_that_took(start_node, running):
    node = start_node()
    process = running(node.url, "--spectators", 1)
    node.restart()
    wait_for_moves(process, connected=9)
    status, report = finish(process, signal.SIGTERM)
    [outage] = report["reconnections"]
    assert (status, outage["connections"], report["errors"]["connection_lost"]) == (0, 9, 9)
    assert 0 < outage["first_back_seconds"] <= outage["settled_seconds"]


def test_it_signs_tokens_for_a_server_without_guests(start_node):
    secret = "a secret that is long enough to be safe"
    node = start_node("--no-guests", "--secret", secret)
    assert "--secret" in run_astragal("loadtest", node.url).stderr
    status, report = loadtest(node.url, "--secret", secret)
    assert status == 0 and secret not in json.dumps(report)


def test_what_stops_it_is_said_plainly(server, tmp_path):
    (tmp_path / "bot.py").write_text(FIRST_FREE_CELL)
    for arguments, complaint in [
        ([f"127.0.0.1:{free_port()}"], "cannot connect"),
        ([server.url, "--game", "scoreboard"], "give --pick"),
        (["--game", "absent.py:Game"], "there is no file"),
        ([server.url, "--secret", ""], "must not be empty"),
        ([server.url, "--html", f"{tmp_path}/bot.py/report.html"], "bot.py is not a folder"),
        ([server.url, "--html", tmp_path / ("long" * 99)], "--html: cannot write"),
        ([server.url, "-o", "colour=red"], "colour"),
        ([server.url, "--pick", f"{tmp_path}/bot.py:absent"], "has no function absent"),
        ([server.url, "--pick", f"{tmp_path}/bot.py:broken"], "KeyError: 'no such section'"),
    ]:
        done = run_astragal("loadtest", *SMALL, *arguments)
        assert done.returncode == 2 and complaint in done.stderr, done.stderr


def test_percentiles_are_within_a_percent_and_never_low():
    odd, even = Histogram(), Histogram()
    for millisecond in range(1, 1001):
        (odd if millisecond % 2 else even).record(millisecond / 1000)
    odd.add(even)
    assert 500 <= odd.milliseconds(50) <= 505.1
    assert 990 <= odd.milliseconds(99) <= 1000 == odd.milliseconds(100)
    assert Histogram().milliseconds(50) is None


@pytest.mark.parametrize(
    ("cpu", "lag", "warned"), [(0.3, 0.001, False), (0.95, 0.001, True), (0.3, 0.2, True)]
)
def test_a_busy_or_starved_generator_is_warned_of(cpu, lag, warned):
    results, stats = Results(Plan(urls=["ws://example.com/ws"])), Stats(moves=1)
    stats.lag.record(lag)
    results.take_join(100, 0, 1)
    results.take_sample(0, Sample("play", 0, 1, cpu, 100, stats))
    assert ("bottleneck" in "\n".join(summary.text(results.report(Limits())))) == warned
