"""A page written for release 0.1.0 works with today's server and SDK. The page must never change."""

import re
import sys
from pathlib import Path

from tests.support.processes import Process, free_port
from tests.support.waiting import wait_until
from tests.web.conftest import browser, visit  # noqa: F401

RELEASED = Path(__file__).with_name("0.1.0")


def test_the_tictactoe_page(visit, start_node, run, tmp_path):  # noqa: F811
    node, port = start_node("--game", RELEASED / "tictactoe.py:TicTacToe"), free_port()
    page = (RELEASED / "tictactoe.html").read_text("utf-8")
    (tmp_path / "index.html").write_text(page.replace("http://127.0.0.1:8000", node.http), "utf-8")
    site = run(Process([sys.executable, "-um", "http.server", port, "-b", "127.0.0.1"], cwd=tmp_path))
    wait_until(lambda: "Serving" in site.log())
    crosses = visit(f"http://127.0.0.1:{port}/")
    crosses.page.wait_for_url(re.compile("#."))
    noughts = visit(crosses.page.url)
    noughts.sees("X to move")
    noughts.page.reload()
    for ply, cell in enumerate((1, 4, 2, 5, 3)):
        (crosses, noughts)[ply % 2].press(f"Cell {cell}: empty")
    noughts.sees("X wins")
