"""The code of the pages on games, scores and gear, run as a reader would."""

import doctest
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from astragal.registry import load_games
from astragal.testing import Playtest
from tests.support.legal import play_checking_legal_actions
from tests.support.waiting import DEADLINE

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = "your-own-game.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (DOCS / page).read_text("utf-8"), re.M | re.S)


@pytest.fixture
def folder(tmp_path):
    """Every Python block of the pages, saved under the name in its first line."""
    for page in (TUTORIAL, "calls-and-rooms.md", "scores.md", "gear.md"):
        for code in blocks(page, "python"):
            (tmp_path / re.match(r"# (\w+\.py)\n", code)[1]).write_text(code, "utf-8")
    return tmp_path


def python(folder, *arguments):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=4 * DEADLINE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorials_tests_pass(folder):
    assert "8 passed" in python(folder, "-m", "pytest", "-q")


@pytest.mark.parametrize("page", ["scores.md", "gear.md"])
def test_the_sessions_at_the_prompt(page, folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    failed, attempted = doctest.testfile(str(DOCS / page), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


@pytest.mark.parametrize("name", ["pig", "duel", "mine"])
def test_the_games_accept_what_they_list(name, folder):
    game = load_games([f"{folder / name}.py:{name.title()}"])[name]
    play = Playtest(game)
    assert play_checking_legal_actions(play) == set(game.actions)
    assert play.result


def test_the_darts_script(folder, server):
    assert python(folder, "darts.py", server.url) == "{'winners': [0], 'how': 'victory'}\n"


async def test_pig_is_served_played_and_upgraded(folder, start_node, connect):
    (command,) = [block for block in blocks(TUTORIAL, "sh") if block.startswith("astragal serve")]
    old = start_node(*shlex.split(command.removeprefix("astragal serve")), cwd=folder)
    assert re.fullmatch(r"{'winners': \[[01]\], 'how': 'target'}\n", python(folder, "play_pig.py", old.url))

    ada, bo = await connect(old), await connect(old)
    room = await ada.create("pig", reserve=[None, None])
    await ada.wait_seq(room, (await bo.join(room))["seq"])
    while not (view := ada.state[room]["game"])["pot"]:
        await ada.wait_seq(room, (await (ada, bo)[view["turn"]].act(room, "roll"))["seq"])
    old.kill()

    new = start_node("--game", "pig2:Pig", cwd=folder)
    joined = await (await connect(new, token=ada.token)).join(room)
    assert joined["state"]["game"] == {**view, "biggest_pot": view["pot"]}


async def test_an_installed_package_needs_no_flag(folder, start_node, connect):
    (declaration,) = blocks(TUTORIAL, "toml")
    ((group, points),) = tomllib.loads(declaration)["project"]["entry-points"].items()
    installed = folder / "pig-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: pig\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\npig = {points['pig']}\n")
    client = await connect(start_node(env={"PYTHONPATH": str(folder)}))
    assert {game["name"] for game in (await client.ask("games"))["games"]} == {
        "ur",
        "scoreboard",
        "tournament",
        "pig",
    }
