"""examples/embedded.py serves the page, and whole games to both SDKs."""

import re
import subprocess
import sys

import pytest

from tests.support.hosts import EmbeddedExample
from tests.support.redis_servers import RedisServer
from tests.support.tools import need
from tests.web.tools import ROOT
from tests.web.visitor import play_moves


@pytest.fixture(scope="module")
def club():
    with RedisServer() as redis, EmbeddedExample(redis.url) as club:
        yield club
        club.terminate()
        assert "Application shutdown complete" in club.log()
        assert "Traceback" not in club.log()
        assert not club.group()


def example_in(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[1]


def test_the_page_invites_and_plays(visit, club):
    ada = visit(club.http, "Ada")
    ada.press(re.compile("Invite a friend"))
    link = ada.page.get_by_label("Link to this room").input_value()
    assert re.fullmatch(rf"{club.http}/r/\w+", link)
    bo = visit(link, "Bo")
    bo.press("Take a seat")
    play_moves(2, ada, bo)


def test_the_python_sdk_plays_a_whole_game(club):
    code = example_in("python-sdk.md", "python").replace("127.0.0.1:8000", club.http)
    assert b" wins\nDiceCheck(revealed=True" in subprocess.check_output([sys.executable, "-c", code])


def test_the_javascript_sdk_plays_a_whole_game(club):
    sdk = (ROOT / "client/js/astragal.js").as_uri()
    code = example_in("javascript-sdk.md", "js").replace("http://127.0.0.1:8000/astragal.js", sdk)
    command = [need("node"), "--experimental-websocket", "--input-type=module", "--eval"]
    output = subprocess.check_output([*command, code.replace("http://127.0.0.1:8000", club.http)], text=True)
    assert re.fullmatch(r"(Won|Lost) \{ draws: \d+ \}\n", output)
