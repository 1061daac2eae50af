import re
import sys
from pathlib import Path

from tests.support.processes import Process

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_two_random_bots_find_each_other_and_finish(start_node, run):
    node = start_node()
    bots = [run(Process([sys.executable, EXAMPLES / "random_bot.py", node.url])) for _ in range(2)]
    assert [bot.wait() for bot in bots] == [0, 0]
    assert len({bot.log() for bot in bots}) == 1
    assert re.search(r"'how': 'home'.* DiceCheck\(revealed=True, throws=[1-9]", bots[0].log())


def test_the_random_bot_is_under_twenty_lines():
    assert len((EXAMPLES / "random_bot.py").read_text().splitlines()) < 20


def test_the_tournament_accounts_for_every_game(server, run):
    tournament = run(Process([sys.executable, EXAMPLES / "tournament.py", "--url", server.url, "--games", 6]))
    assert tournament.wait() == 0
    assert sum(map(int, re.findall(r"(?:greedy|aimless) won (\d) of 6", tournament.log()))) == 6
