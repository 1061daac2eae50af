"""`astragal dev`, as an author meets it: a real process, its files, and a browser."""

import json
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from astragal.tools.new import write_project
from tests.support.processes import Process, free_port, living_processes
from tests.support.waiting import DEADLINE, wait_until

HEARTS = Path(__file__).parents[2] / "examples/hearts.py"


class Dev(Process):
    def __init__(self, folder, *flags, env=None):
        self.url = f"http://127.0.0.1:{free_port()}"
        command = [sys.executable, "-m", "astragal", "dev", "--port", self.url.rpartition(":")[2], *flags]
        super().__init__(command, env, folder)
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=DEADLINE)

    def close(self):
        self.http.close()
        super().close()

    def is_ready(self):
        return re.search("Loaded|did not load", self.log(latest=True))

    def ask(self, question, **body):
        return self.http.post(f"/dev/{question}", json=body).json()


@pytest.fixture
def project(tmp_path):
    write_project(tmp_path / "dice")
    return tmp_path / "dice"


def edit(file, *changes):
    """One save. The changes are an old text, its new one, and so on."""
    text = file.read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def run_test(folder, name):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", name]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def press(where, name):
    """By keyboard, since a second tap on one spot is held back for a moment."""
    button = where.get_by_role("button", name=name)
    expect(button).to_be_enabled()
    button.page.bring_to_front()  # In a window without the focus, Firefox lets no key press a button.
    button.press("Enter")


def test_an_authors_afternoon(run, visit, project):
    game, dev = project / "dice.py", run(Dev(project))
    player = visit(dev.url).page
    press(player, "Dice")
    press(player, "Play the computer")
    expect(player.get_by_role("button", name="Roll")).to_be_visible()
    room = player.url

    page = visit(f"{dev.url}/playground").page
    first, second, spectator = (
        page.get_by_role("region", name=name, exact=True) for name in ("Seat 0", "Seat 1", "Spectator")
    )
    draws, steps = page.get_by_label("Next draws"), page.locator(".steps li")

    # Scripted dice. One that cannot be is refused, and the others wait their turn.
    draws.fill("6")
    press(first, "Roll")
    expect(page.locator("#toasts")).to_contain_text("the scripted draw 6 is not one below 6")
    draws.fill("5, 3 0")
    press(first, "Roll")
    expect(draws).to_have_value("3 0")
    press(first, "Roll")
    expect(spectator.locator(".state")).to_have_text("ViewPot10Die4")
    press(first, "Roll")
    expect(second).to_contain_text("To move")

    # Back a step, and another way.
    press(page, "Step back")
    press(first, "Bank")
    expect(steps.last).to_contain_text("3. Seat 0: bank")
    expect(first).to_contain_text("score 10")

    # A syntax error shows in every page. The next save brings new rules to the same steps and the same room.
    edit(game, "def view(self, table) -> View:", "def view(self, table) -> View")
    for each in (page, player):
        expect(each.locator("aside")).to_contain_text(re.compile(r'dice.py", line \d+.*SyntaxError', re.S))
    edit(game, "-> View\n", "-> View:\n", '"die": self.die}\n', '"die": self.die, "twice": 2 * self.pot}\n')
    for each in (spectator, player):
        expect(each.locator(".state")).to_contain_text("Twice")
    expect(page.locator("aside")).to_have_count(0)
    assert player.url == room

    # An exception shows where it happened, and its move is played once it is mended.
    edit(game, "table.draw(6) + 1", "table.draw(6) + one", '"twice"', '"double"')
    expect(page.locator(".trouble")).to_contain_text(re.compile("Step 1 fails.*in act.*NameError", re.S))
    expect(player.locator(".state")).to_contain_text("Double")
    press(player, "Roll")
    expect(player.locator("aside")).to_contain_text(re.compile("in act.*NameError", re.S))
    edit(game, "+ one", "+ 1")
    expect(first).to_contain_text("score 10")
    expect(page.locator(".trouble")).to_have_count(0)

    # A bot takes a seat, and what was played becomes a test.
    draws.fill("0")
    second.get_by_label("Who plays seat 1").select_option("random")
    expect(steps.last).to_contain_text("4. Seat 1: roll drew 0")
    press(page, "Save as a test")
    page.get_by_label("What it shows").fill("../A one loses!")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("game.script(3)")
    assert "1 passed" in run_test(project, "test_a_one_loses.py")

    page.reload()
    expect(steps).to_have_count(5)
    for each in (page, player):
        each.goto("about:blank")  # Or it would complain that the server has gone.
    children = {pid for pid, (parent, _, _) in living_processes().items() if parent == dev.pid}
    assert dev.terminate() == 0
    wait_until(lambda: not dev.group() and not children & set(living_processes()))


def test_draws_typed_while_the_server_is_answering_are_kept(run, visit, project):
    dev, author = run(Dev(project)), visit("about:blank")
    page, held_question = author.page, author.hold("**/dev/show")
    page.goto(f"{dev.url}/playground")
    draws, steps = page.get_by_label("Next draws"), page.locator(".steps li")

    def type_before_the_answer(text):
        question = held_question()
        draws.fill(text)
        question.continue_()

    type_before_the_answer("5")
    expect(steps).to_have_count(1)
    expect(draws).to_have_value("5")
    for added_or_replaced, drawn, left in (("5 4", 5, "4"), ("3 2", 4, "3 2")):
        press(page.get_by_role("region", name="Seat 0"), "Roll")
        type_before_the_answer(added_or_replaced)
        expect(steps.last).to_contain_text(f"drew {drawn}")
        expect(draws).to_have_value(left)
    page.goto("about:blank")


def test_secrets_bots_and_a_saved_game_of_hearts(run, tmp_path):
    (tmp_path / "hearts.py").write_text(HEARTS.read_text())
    dev = run(Dev(tmp_path, "--game", "hearts.py:Hearts"))
    game = {"game": "hearts", "seed": "s", "steps": []}
    moment = dev.ask("show", **game)["moment"]
    hands = [seat["state"]["game"]["hand"] for seat in moment["seats"]]
    assert len({card for hand in hands for card in hand}) == 52
    assert "hand" not in moment["spectator"]["state"]["game"]

    game["steps"].append({"method": "act", "arguments": [1, {"type": "resign"}]})  # So a bot stands in.
    for _ in range(8):
        seat = dev.ask("show", **game, at=len(game["steps"]))["moment"]["spectator"]["state"]["turn"][0]
        action = dev.ask("choose", **game, seat=seat, name="easy" if seat % 2 else "random")["action"]
        game["steps"].append({"method": "bot_act" if seat == 1 else "act", "arguments": [seat, action]})
    assert "['hand']" in dev.ask("save", **game, name="a trick")["text"]
    assert "File exists" in dev.ask("save", **game, name="test_a_trick.py")["trouble"]["text"]
    assert "1 passed" in run_test(tmp_path, "test_a_trick.py")


def test_it_keeps_to_itself_and_outlasts_its_game(run, project, server):
    elsewhere = f"127.0.0.1:{free_port()}"
    settings = {"REDIS_URL": f"redis://{elsewhere}", "ASTRAGAL_HOST": "0.0.0.0", "ASTRAGAL_DATA_DIR": "other"}
    game = project / "dice.py"
    edit(game, "import Meta\n", "import Meta\nimport os; os._exit(3)\n")
    dev = run(Dev(project, env=settings))
    assert "ended with status 3" in dev.log() and f"is at {dev.url}/playground" in dev.log()
    assert (project / ".astragal-dev").is_dir() and not (project / "other").exists()

    edit(game, "import os; os._exit(3)", "import random", "table.draw(6) + 1", "random.randrange(2, 10**9)")
    roll = {"game": "dice", "steps": [{"method": "act", "arguments": [0, {"type": "roll"}]}], "name": "x"}
    wait_until(lambda: "Loaded" in dev.log())
    assert "two different games" in wait_until(lambda: dev.ask("save", **roll).get("trouble"))["text"]
    assert not (project / "test_x.py").exists()

    # The class gets another name, and a hook the wrong parameters. Another raises, but the position is shown.
    misspelt = "def on_presence(self, table, player, online): ...\n\n    def act("
    edit(project / "pyproject.toml", ":Dice", ":Cubes")
    wait_until(lambda: "has no class 'Cubes'" in dev.log())
    edit(game, "class Dice", "class Cubes", "def act(", misspelt, "if self.pot else", "if 1 / self.pot else")
    wait_until(lambda: "it must be `def on_presence(self, table, seat, online)`" in dev.log())
    shown = dev.ask("show", game="dice")
    assert "in legal_actions" in shown["trouble"]["text"] and shown["moment"]["stored"]["pot"] == 0

    http = dev.http
    assert http.get(
        "/healthz", headers={"Host": "localhost:5173", "Origin": "http://localhost:5173"}
    ).is_success
    strangers = [
        {"Origin": "http://example.test"},
        {"Origin": f"http://{elsewhere}"},
        {"Origin": "null"},
        {"Host": "localhost.example.test", "Origin": "http://localhost.example.test"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ]
    for headers in strangers:
        for method, path in (("GET", "/"), ("GET", "/api/games"), ("POST", "/dev/save")):
            assert http.request(method, path, headers=headers).status_code == 403
    assert http.post("/dev/show", json={"steps": [{"method": "_run", "arguments": []}]}).status_code == 400
    for path in ("/playground", "/dev/playground/main.js", "/web/playground/main.js", "/dev/show"):
        assert http.get(server.http + path).status_code == 404

    address = dev.url.replace("http", "ws")
    for path in ("/ws", "/dev/news"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(address + path, origin="http://example.test", proxy=None)
    with connect(f"{address}/dev/news", origin=dev.url, proxy=None) as news:
        assert json.loads(news.recv(DEADLINE))["broken"] is False
