"""The npm package as its user gets it: packed, installed, compiled against, and played in React."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.support.examples import EXAMPLES
from tests.support.nodes import run_astragal
from tests.support.processes import Process, free_port
from tests.support.tools import need
from tests.support.waiting import DEADLINE
from tests.web.conftest import browser, visit  # noqa: F401
from tests.web.tools import ROOT

HERE = Path(__file__).parent
TICTACTOE = f"--game={EXAMPLES}/tictactoe.py:TicTacToe"
IN_NODE = """
import { connect } from "astragal";
import { WebSocket } from "ws";
const client = await connect({ url: process.argv[1], WebSocket });
const { id } = await client.create("ur", { bot: "easy" });
const cleanedUp = client.join(id).then((room) => room.leave());
const room = await client.join(id);
await cleanedUp;
await room.act({ type: "resign" });
console.log(room.state.room.result.how, (await room.checkDice()).draws > 0);
client.close();
"""


def call(program, *arguments, cwd, **env):
    command = [need(program), *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The example, with the tarball installed. It finds the repository's packages in the folder above."""
    above = tmp_path_factory.mktemp("npm")
    (above / "node_modules").symlink_to(ROOT / "node_modules")
    skipped = shutil.ignore_patterns("dist", "node_modules")
    source = shutil.copytree(ROOT / "client/js", above / "source", ignore=skipped)
    call("npm", "pack", cwd=source)
    project = above / "project"
    project.mkdir()
    (project / "package.json").write_text("{}")
    call("npm", "install", "--offline", *source.glob("*.tgz"), cwd=project)
    shutil.copytree(EXAMPLES / "react", project, ignore=skipped, dirs_exist_ok=True)
    assert run_astragal("types", TICTACTOE, "--output", project / "src/tictactoe.ts").returncode == 0
    return project


class Vite(Process):
    def __init__(self, project, *arguments, **env):
        self.port = free_port()
        command = [need("node"), ROOT / "node_modules/.bin/vite", *arguments]
        super().__init__([*command, "--host", "127.0.0.1", "--port", self.port], env=env, cwd=project)

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def test_it_plays_in_node(project, server):
    played = call("node", "--input-type=module", "--eval", IN_NODE, server.http, cwd=project)
    assert played == "resigned true\n"


def test_what_is_misspelt_does_not_compile(project):
    folder = project / "typed"
    folder.mkdir()
    shutil.copy(HERE / "misspelt.ts", folder)
    (folder / "tsconfig.json").write_text('{"extends": "../tsconfig.json", "include": ["."]}')
    games = [
        HERE / "shapes.py:Shapes",
        EXAMPLES / "liars_dice.py:LiarsDice",
        EXAMPLES / "hearts.py:Hearts",
        "ur",
    ]
    written = run_astragal("types", *(f"--game={game}" for game in [*games, "scoreboard"]))
    (folder / "games.ts").write_text(written.stdout)
    assert written.stderr.startswith("The fields of ur's view are not checked")
    call("node", ROOT / "node_modules/.bin/tsc", cwd=folder)


def test_the_react_example_is_played_under_strict_mode(project, start_node, run, visit):  # noqa: F811
    node = start_node(TICTACTOE)
    # Only React's development build runs each effect twice.
    call("npm", "run", "build", cwd=project, VITE_ASTRAGAL_URL=node.http, NODE_ENV="development")
    site = f"http://127.0.0.1:{run(Vite(project, 'preview')).port}"
    ada = visit(site)
    ada.press("New game")
    expect(ada.page.get_by_role("status")).to_contain_text("to a friend")
    bo = visit(ada.page.url)
    for player, cell in zip([ada, bo, ada, bo, ada], [0, 3, 1, 4, 2], strict=True):
        expect(player.page.get_by_role("status")).to_have_text("Your turn")
        player.press(f"Cell {cell}")
    for player in ada, bo:
        expect(player.page.get_by_role("status")).to_have_text("X won")

    with connect(node.url, proxy=None) as watcher:
        watcher.send(json.dumps({"type": "hello", "id": 1}))
        watcher.recv(DEADLINE)
        watcher.send(json.dumps({"type": "join", "id": 2, "room": ada.page.url.partition("#")[2]}))
        bo.press("Back")
        while json.loads(watcher.recv(DEADLINE)).get("online") != [True, False]:
            pass  # Until the component that was unmounted has left the room.

    lost = visit(f"{site}/#{'0' * 20}")
    expect(lost.page.get_by_role("alert")).to_contain_text("room")
