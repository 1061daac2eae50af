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


def test_the_manuals_example_plays_a_game(server, run):
    manual = (EXAMPLES.parent / "docs" / "python-sdk.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1].replace("127.0.0.1:8000", server.url)
    example = run(Process([sys.executable, "-c", code]))
    assert example.wait() == 0
    assert re.search(r" wins\nDiceCheck\(revealed=True", example.log())


def test_the_random_bot_is_under_twenty_lines():
    assert len((EXAMPLES / "random_bot.py").read_text().splitlines()) < 20


def test_the_comparison_accounts_for_every_game(server, run):
    comparison = run(
        Process([sys.executable, EXAMPLES / "compare_bots.py", "--url", server.url, "--games", 6])
    )
    assert comparison.wait() == 0
    assert sum(map(int, re.findall(r"(?:greedy|aimless) won (\d) of 6", comparison.log()))) == 6
