"""The JavaScript SDK in Node, against real nodes. The tests themselves are in the *_scenarios.js files."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.backend import BACKEND, managed_node
from tests.support.nodes import fresh_prefix
from tests.support.redis_servers import RedisServer
from tests.web.proxies import Caddy
from tests.web.tools import ROOT, program


def run_scenario(name, *nodes, file="sdk_scenarios.js", env=None, **faults):
    """The script asks for a fault with a line that names it, and gets a line back once it is done."""
    command = [program("node"), "--experimental-websocket", "--no-warnings", Path(__file__).with_name(file)]
    command += [name, *(node.url for node in nodes)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env
    ) as script:
        try:
            for line in script.stdout:
                faults.pop(line.strip())()
                print(file=script.stdin, flush=True)
            assert script.wait() == 0
        finally:
            script.kill()
    assert not faults


@pytest.mark.parametrize(
    "name",
    [
        "playsAMatch",
        "findsTheWebsocketUnderAnyPrefix",
        "ignoresAPathThatIsNoPrefix",
        "raisesTypedErrors",
        "playsAnActionOnceWhenItsReplyIsLost",
        "createsOneRoomWhenTheReplyIsLost",
        "fillsAGapInItsUpdates",
        "keepsItsIdentity",
        "hashesEntropyOfEveryLength",
        "catchesTampering",
        "catchesSwappedSeatingEntropy",
        "iteratesOverEventsAndStates",
        "staysOutOfARoomThatItLeft",
        "survivesStrictMode",
        "leavesOnceHoweverOftenItJoined",
        "countsJoinsThatHaveASignal",
        "createsOneRoomForAKey",
        "freesItsSeatAfterAReconnection",
        "playsALegalActionAgainstAFillingBot",
        "entersAPrivateRoomByItsCode",
        "isPutOutOfAPrivateRoom",
        "followsAMove",
        "followsAMoveThatComesWithTheJoin",
        "followsAMoveAcrossAReconnection",
    ],
)
def test_on_one_node(server, name):
    run_scenario(name, server)


@pytest.fixture(scope="module")
def managed(redis_url):
    with managed_node(redis_url, fresh_prefix()) as node:
        yield node


@pytest.mark.parametrize(
    "name",
    [
        "listsItsRoomsAndHearsOfThem",
        "stopsForGoodWhenBanned",
        "hearsThatItsRoomWasDeleted",
        "followsATournament",
        "reviewsAGame",
        "readsRatings",
        "keepsItsGear",
    ],
)
def test_as_a_player(managed, name):
    run_scenario(name, managed, file="player_scenarios.js", env={"BACKEND_TOKEN": BACKEND})


def test_the_example_in_the_docs_plays_a_game(server):
    code = re.search(r"```js\n(.*?)```", (ROOT / "docs/javascript-sdk.md").read_text(), re.DOTALL)[1]
    sdk = ROOT / "client/js/astragal.js"
    code = code.replace("http://127.0.0.1:8000/astragal.js", sdk.as_uri()).replace(
        "http://127.0.0.1:8000", server.http
    )
    command = [program("node"), "--experimental-websocket", "--input-type=module", "--eval", code]
    assert re.fullmatch(r"(Won|Lost) \{ draws: \d+ \}\n", subprocess.check_output(command, text=True))


@pytest.mark.parametrize("how", ["kill", "freeze"])
def test_moves_on_from_a_dead_node(start_node, how):
    first, second = start_node(), start_node()
    second.freeze()  # Or a stall might send the clients there before the fault.

    def fault():
        getattr(first, how)()
        second.thaw()

    run_scenario("survivesAFault", first, second, fault=fault, thaw=first.thaw)


def test_waits_for_its_only_node_to_restart(start_node):
    node = start_node()
    run_scenario("survivesAFault", node, fault=node.restart, thaw=node.thaw)


def test_polls_each_node_and_dials_the_one_that_answers(start_node):
    nodes = start_node(), start_node()

    def kill():
        for node in nodes:
            node.kill()

    run_scenario("pollsEachNodeAndDialsTheOneThatAnswers", *nodes, kill=kill, restart=nodes[1].restart)


def test_keeps_dialling_where_fetch_is_blocked(start_node):
    node = start_node()
    run_scenario("keepsDiallingWhereFetchIsBlocked", node, kill=node.kill, restart=node.restart)


def test_does_not_stray_to_the_installation_at_the_root(server, start_node, run):
    node = start_node()
    proxy = run(Caddy(node, other=server))
    run_scenario("keepsToItsPrefixThroughAnOutage", proxy, kill=node.kill, restart=node.restart)


def test_resumes_more_rooms_than_may_be_entered_at_once(start_node):
    node = start_node("--max-rooms", "3")
    run_scenario("resumesMoreRoomsThanMayBeEnteredAtOnce", node, restart=node.restart)


def test_waits_out_a_rate_limit(start_node):
    run_scenario("waitsOutARateLimit", start_node("--rate-limit", "5"))


def test_follows_a_redis_that_lost_its_last_writes(start_node, run):
    redis = run(RedisServer())
    node = start_node(redis_url=redis.url)
    run_scenario("takesAReset", node, save=lambda: redis.call("SAVE"), crash=redis.restart)
