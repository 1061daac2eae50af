"""Games for which no page was written, and one that brings its own."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.http import fetch
from tests.support.nodes import Node, fresh_prefix
from tests.support.waiting import wait_until
from tests.web.proxies import Caddy
from tests.web.screens import assert_in_sight
from tests.web.tools import ROOT
from tests.web.visitor import PHONE, set_number

MARKUP = "<img src=x onerror=alert(1)>"
SIDE_BY_SIDE = """async () => {
    const { connect } = await import("/astragal.js");
    const { mountRoom } = await import("/web/room/mount.js");
    document.querySelector("main").replaceChildren();
    let id;
    for (const name of ["Ada", "Bo", "Cy"]) {
        const client = await connect({ name });
        id ??= (await client.create("garden")).id;
        const pane = document.querySelector("main").appendChild(document.createElement("div"));
        pane.id = name;
        await mountRoom(pane, client, await client.join(id, { history: true }));
    }
}"""


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    folder = shutil.copytree(ROOT / "tests/web/games", tmp_path_factory.mktemp("web") / "games")
    (folder / "lamp_page/.env").write_text("secret")
    (folder / "lamp_page/out.txt").symlink_to(folder / "plain.py")
    return folder


@pytest.fixture(scope="module")
def node(redis_url, games):
    specs = [f"{games}/plain.py:{name}" for name in ("Garden", "Lamp", "Book")]
    specs += [f"{ROOT}/examples/hearts.py:Hearts", f"{ROOT}/examples/liars_dice.py:LiarsDice"]
    flags = [f"--game={spec}" for spec in specs]
    with Node(*flags, "--bot-delay=0", redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


def test_liars_dice_is_played_to_the_end(visit, node):
    ada = visit(node.http, "Ada", **PHONE)
    ada.press(re.compile("Liars dice"))
    set_number(ada.page.get_by_label("Lives"), 2)
    ada.assert_usable()
    ada.press("Create room")
    bo = visit(node.http, MARKUP)
    bo.page.get_by_label("Room code").fill(ada.page.locator(".code b").inner_text().lower())
    bo.press("Join")
    bo.press("Take a seat")
    assert bo.link == ada.link
    expect(bo.button(re.compile("Kick|Fill with bots"))).to_have_count(0)
    ada.sees(MARKUP)
    ada.assert_usable()
    ada.press("Start now")

    ada.press("Count 4")
    ada.press("Face 5")
    ada.assert_usable()
    ada.assert_accessible()
    expect(ada.page.locator(".state .tokens").last.locator("li")).to_have_count(2)
    ada.press("Bid")
    bo.sees(re.compile("Ada. · bid: count 4, face 5"), ".events")
    expect(bo.page.locator(".moves button")).to_have_text(["Call", "Bid count 4, face 6"])
    bo.assert_usable()
    ada.sees("Nothing for you to do")

    def step():
        for player in (ada, bo):
            offered = player.page.get_by_role("button").all_text_contents()  # One look, as they may change.
            for presses in (["Call"], ["Count 1", "Face 1", "Bid"], ["Bid count 1, face 1"]):
                if presses[0] in offered:
                    for name in presses:
                        player.press(name)
                    expect(player.button(presses[0])).to_have_count(0)
                    break
        return all(player.button("Rematch").count() for player in (ada, bo))

    wait_until(step, 60, "the game to end")
    record = fetch(f"{node.http}/api/rooms/{ada.room}/record").json()
    (winner,) = record["room"]["result"]["winners"]
    bo.sees(["Ada", MARKUP][winner], ".status")
    expect(ada.page.locator(".players .wins").nth(1 - winner)).to_have_text("score 0")
    assert bo.page.locator("main img").count() == 0

    bo.press("Rematch")
    bo.sees("waiting for Ada")
    ada.sees("Accept rematch")
    bo.press("Withdraw rematch")
    expect(ada.button("Rematch")).to_be_visible()


def test_hearts_is_played_to_the_end_with_bots_one_of_which_stands_in(visit, node):
    ada = visit(node.http, "Ada", **PHONE)
    ada.press(re.compile("Hearts"))
    set_number(ada.page.get_by_label("Target"), 1)
    ada.page.get_by_role("dialog").get_by_label("Clock").select_option("3 days a move")
    ada.press("Create room")
    ada.sees("must fill within 3 days")
    bo = visit(ada.link, "Bo")
    bo.press("Take a seat")
    ada.sees("Bo")
    ada.press("Fill with bots")
    expect(ada.page.get_by_role("timer").first).to_have_text(re.compile("3 d 0 h|2 d 23 h"))

    cards = ada.button(re.compile("^Cards "))
    expect(cards).to_have_count(13)
    for index in (12, 0, 5):
        expect(ada.button("Pass")).to_be_disabled()
        cards.nth(index).click()
    expect(cards.nth(1)).to_be_disabled()
    given = {text.split()[-1] for text in ada.page.locator(".picker [aria-pressed=true]").all_text_contents()}
    ada.assert_usable()
    bo.page.get_by_label("Chat message").fill("hello")
    bo.page.keyboard.press("Enter")
    assert_in_sight(ada.button("Resign"), ada.button("Chat: 1 unread"))

    bo.press("Resign")
    bo.confirm("Resign")
    bo.press("Reclaim my seat")
    ada.sees("took the seat back", ".events")
    bo.press("Resign")
    bo.confirm("Resign")
    bo.sees("A bot is playing for you")
    ada.press("Pass")
    ada.sees("Received", ".events")
    hand = ada.page.locator(".state dl > div", has_text=re.compile("^Hand")).locator("li")
    assert len(given) == 3 and not given & set(hand.all_inner_texts())
    for left in range(12, -1, -1):
        ada.button(re.compile("^Play ")).first.click()
        expect(hand).to_have_count(left)
    ada.sees("won", ".status")
    points = [int(text.split()[-1]) for text in ada.page.locator(".players .wins").all_text_contents()]
    assert sum(points) in (26, 78)


def test_a_game_that_lists_no_actions_has_forms_and_mounts_once_for_each_client(visit, node):
    page = (visitor := visit(node.http)).page
    visitor.press(re.compile("Garden"))
    page.get_by_label("Motto").fill(MARKUP)
    page.get_by_label("Private").select_option("fence")
    visitor.press("Create room")
    visitor.sees("private fence")

    page.goto(node.http)
    visitor.sees("Garden")
    page.evaluate(SIDE_BY_SIDE)
    ada, bo, cy = (page.locator(f"#{name}") for name in ("Ada", "Bo", "Cy"))
    expect(ada.locator(".state")).to_contain_text("secret of 0")
    expect(bo.locator(".state")).to_contain_text("secret of 1")
    expect(cy.locator(".players")).to_contain_text("spade 1")
    expect(cy.locator(".state")).not_to_contain_text("secret")
    expect(cy.locator(".moves")).to_be_hidden()

    ada.get_by_label("Crop").select_option("sweet pea")
    ada.get_by_label("Row").fill("1")
    ada.get_by_label("Column").fill("2")
    ada.get_by_role("button", name="Add to Tags").click()
    ada.get_by_label("Tags 1").fill("no!")
    ada.get_by_role("button", name="Plant").click()
    expect(page.locator("#toasts")).to_have_text("Tags 1 is not in the right form")
    ada.get_by_label("Tags 1").fill(MARKUP)
    ada.get_by_label("Watered").uncheck()
    ada.get_by_label("Depth: kind").select_option("A number")
    ada.get_by_role("spinbutton", name="Depth").fill("0.5")
    ada.get_by_role("button", name="Plant").click()
    expect(cy.locator(".grid td")).to_have_text([""] * 5 + ["sweet_pea"])
    expect(cy.locator(".records td")).to_have_text(["plant", "sweet_pea", "Row1Column2", MARKUP, "no", "0.5"])
    visitor.assert_usable()
    visitor.assert_accessible()
    bo.get_by_role("button", name="Harvest").click()
    expect(cy.locator(".status")).to_contain_text(re.compile("Bo. won"))


def test_a_games_own_page_is_served_for_its_rooms_and_nothing_beside_it(visit, node, run):
    proxy = run(Caddy(node))
    ada = visit(proxy.http, "Ada")
    ada.press(re.compile("Lamp"))
    ada.press("Create room")
    ada.sees("Ada in seat 0: waiting")
    bo = visit(f"{proxy.http}/r/{ada.room.upper()}")
    for player in (ada, bo):
        player.sees("playing")
    bo.press("Light")
    ada.sees("finished")
    assert bo.link == ada.link == f"{proxy.http}/r/{ada.room}/"

    folder = f"{node.http}/r/{ada.room}"
    assert "javascript" in fetch(f"{folder}/parts/lamp.js").headers["Content-Type"]
    outside = [
        "../plain.py",
        "%2e%2e/plain.py",
        "parts/..%2f..%2fplain.py",
        "..%5cplain.py",
        "out.txt",
        ".env",
    ]
    for name in (*outside, f"/{__file__}", "parts", "nope", "%00", "x" * 300):
        assert fetch(f"{folder}/{name}").status == 404, name

    book = visit(node.http)
    book.create("book", {})
    book.sees("Invite a friend")
    assert fetch(f"{book.link}/parts/lamp.js").status == 404
    assert "has no index.html" in node.log()
