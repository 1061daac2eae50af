"""Getting into rooms and back into them, and what every page must hold to."""

import re
import sys

import pytest
from playwright.sync_api import expect

from astragal.api.tokens import issue
from tests.support.backend import SECRET
from tests.support.http import fetch
from tests.support.processes import Process, free_port
from tests.support.waiting import wait_until
from tests.web.screens import LONG, MARKUP
from tests.web.tools import ROOT
from tests.web.visitor import LAN_HOST, PHONE, next_to_move, play_moves, seat_two


@pytest.mark.parametrize(("scheme", "device"), [("dark", PHONE), ("light", {})], ids=["phone", "desktop"])
def test_pages_fit_and_have_no_serious_accessibility_fault(visit, server, scheme, device):
    ada = visit(server.http, LONG, color_scheme=scheme, **device)
    requests = []
    ada.page.on("request", lambda request: requests.append(request.url))

    def check():
        ada.assert_usable()
        ada.assert_accessible()

    ada.choose(Match="First to 3", Clock="10 min + 5 s")
    check()
    ada.press("Hard")
    next_to_move(ada)
    check()
    for part in (".board", ".status"):
        expect(ada.page.locator(part)).to_be_in_viewport(ratio=0.99)
    ada.press("How to play")
    check()
    ada.page.goto(server.http)
    ada.press(re.compile("Invite a friend"))
    ada.sees("Free seat")
    check()
    assert requests
    assert [url for url in requests if not url.startswith(server.http)] == []


@pytest.mark.both_browsers
def test_a_reload_and_a_second_tab_have_the_same_seat(visit, server):
    ada, bo = seat_two(visit, server)
    play_moves(2, ada, bo)
    mover = next_to_move(ada, bo)
    pieces, log = mover.pieces, mover.log
    mover.page.reload()
    mover.sees("Your move")
    assert (mover.pieces, mover.log) == (pieces, log)

    first_tab = mover.page
    mover.open_tab(server.http)
    mover.page.get_by_role("link", name="Resume").click()
    play_moves(1, mover)
    wait_until(lambda: first_tab.locator(".log li").count() > len(log))


def test_a_phone_that_wakes_gives_up_its_dead_socket(visit, server):
    ada = visit(server.http)
    # Timers stand still in a sleeping phone, so it is not the regular ping that finds the socket dead.
    ada.page.clock.install()
    ada.page.add_init_script(
        """window.sockets = [];
        window.WebSocket = class extends WebSocket {
            constructor(url) { super(url); sockets.push(this); }
        };"""
    )
    bo = visit(ada.create("ur", {}, name="Ada"), "Bo")
    ada.sees("Free seat")
    now = ada.page.evaluate("Math.ceil(Date.now() / 1000)")
    ada.page.clock.set_fixed_time(now)  # Or `now` may have passed, and a clock cannot pause in the past.
    ada.page.clock.pause_at(now)
    ada.page.evaluate("sockets.forEach(socket => socket.onmessage = null)")
    bo.press("Take a seat")
    bo.sees("Resign")
    ada.sees("Free seat")
    ada.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    ada.page.clock.run_for(2500)
    ada.sees("Resign")


def test_links_that_are_dead_or_full_say_so(visit, server):
    for room in ("00nosuchroom", "%3Cb%3E"):
        visit(f"{server.http}/r/{room}").sees("This link leads nowhere")
    ada, bo = seat_two(visit, server)
    late = visit(ada.link)
    late.sees("Both seats are taken")
    expect(late.button("Resign")).to_have_count(0)
    bo.page.close()
    expect(late.page.get_by_role("img", name="offline")).to_have_count(1)


def test_names_and_chat_are_only_text(visit, start_node):
    node = start_node()
    ada = visit(node.http, MARKUP)
    ada.press(re.compile("Quickplay"))
    ada.sees("Looking for a player")
    watcher = visit(node.http)
    expect(watcher.page.get_by_role("link", name="Join")).to_contain_text(MARKUP)
    bo = visit(node.http, "Bo")
    bo.press(re.compile("Quickplay"))
    assert bo.link == ada.link
    watcher.page.get_by_role("link", name="Watch").click()
    watcher.sees("you are watching")

    ada.page.get_by_label("Chat message").fill(f"<script>alert(1)</script> {MARKUP}")
    ada.page.keyboard.press("Enter")
    bo.page.reload()
    for visitor in (ada, bo, watcher):
        visitor.sees(MARKUP, ".stage")
        visitor.sees(f"{MARKUP} <script>alert(1)</script> {MARKUP}", ".chat")
        assert visitor.page.locator("main img, main script").count() == 0
    assert "default-src 'none'" in fetch(ada.link).headers["Content-Security-Policy"]


def test_a_token_that_no_longer_works_gives_way_to_a_new_guest(visit, server):
    ada = visit(server.http)
    ada.sees("Online", "header")
    ada.page.evaluate("""localStorage["astragal.token"] = '"old"'; localStorage["astragal.rooms"] = "{" """)
    ada.page.reload()
    ada.press("Easy")
    ada.sees("Resign")


def test_an_application_hands_its_player_over_in_the_link(visit, start_node):
    node = start_node("--no-guests", env={"ASTRAGAL_SECRET": SECRET})
    visit(node.http).sees("Sign in to play here")
    ada = visit(f"{node.http}/#token={issue(SECRET, 'user-1', 'Ada Lovelace')}")
    ada.press("Easy")
    ada.sees("Ada Lovelace", ".player.near")
    assert "token" not in ada.link

    link = ada.link
    ada.open_tab(link)
    ada.sees("Resign")
    ada.page.goto(f"{link}#token={issue(SECRET, 'user-2')}")
    ada.sees("you are watching")
    ada.open_tab(link)
    ada.sees("you are watching")


@pytest.mark.parametrize("player", ["user-1", "guest:other"])
def test_a_link_with_a_token_leaves_a_guest_their_seats(visit, start_node, player):
    node = start_node(env={"ASTRAGAL_SECRET": SECRET})
    ada = visit(node.http, "Ada")
    ada.press("Easy")
    ada.sees("Resign")
    own_game = ada.link

    ada.open_tab(f"{own_game}#token={issue(SECRET, player, 'Countess')}")
    ada.sees("You are Countess in this tab only", "#toasts")
    ada.sees("you are watching")
    ada.page.goto(node.http)
    ada.press("Easy")
    ada.sees("Countess", ".player.near")
    handed_tab = ada.page

    ada.open_tab(node.http)
    ada.page.get_by_role("link", name="Resume").click()
    ada.sees("Resign")
    assert ada.link == own_game

    ada.page = handed_tab
    ada.page.reload()
    ada.sees("Resign")
    expired = issue(SECRET, player, expires_in=-60)
    ada.page.evaluate("token => sessionStorage['astragal.token'] = JSON.stringify(token)", expired)
    ada.page.goto(own_game)
    ada.sees("Resign")


def test_the_tictactoe_page_plays_from_an_allowed_site_only(visit, start_node, run, tmp_path):
    port = free_port()
    site = f"http://127.0.0.1:{port}"
    files = run(Process([sys.executable, "-um", "http.server", port, "-b", "127.0.0.1"], cwd=tmp_path))
    wait_until(lambda: "Serving" in files.log())
    node = start_node("--game", f"{ROOT}/examples/tictactoe.py:TicTacToe", "--allow-origin", site)
    page = (ROOT / "examples/tictactoe.html").read_text()
    (tmp_path / "tictactoe.html").write_text(page.replace("http://127.0.0.1:8000", node.http))
    crosses = visit(f"{site}/tictactoe.html")
    crosses.sees("Send this page's address")
    crosses.page.wait_for_url(re.compile("#."))
    noughts = visit(crosses.page.url)
    for turn, cell in enumerate((1, 4, 2, 5, 3)):
        mover = (crosses, noughts)[turn % 2]
        mover.press(f"Cell {cell}: empty")
        expect(mover.button(f"Cell {cell}: {'XO'[turn % 2]}")).to_be_visible()
    noughts.sees("X wins")
    noughts.assert_accessible()
    visit(f"{node.http}/r/{crosses.page.url.partition('#')[2]}").sees("00011", ".grid")

    stranger = visit(f"http://{LAN_HOST}:{port}/tictactoe.html")
    stranger.sees("dynamically imported module")
    opens = """url => new Promise(resolve => Object.assign(new WebSocket(url),
        { onopen: () => resolve(true), onerror: () => resolve(false) }))"""
    assert (crosses.page.evaluate(opens, node.url), stranger.page.evaluate(opens, node.url)) == (True, False)
    stranger.page.context.close()
    stranger.errors.clear()
