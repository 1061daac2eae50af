"""A terminal at a table: the commands that every room has, codes, and a game's legal actions."""

import pytest

from astragal_client import Client
from astragal_terminal import offers
from astragal_terminal.events import outcome
from astragal_terminal.parsing import Actions
from tests.e2e.games import serving
from tests.e2e.games.namesakes import Drums
from tests.e2e.games.tables import Relay
from tests.support.http import fetch
from tests.support.nodes import Node, fresh_prefix
from tests.support.terminals import Terminal
from tests.support.waiting import CLOCK_DEADLINE, wait_until

EXAMPLES = ("--game=examples/tictactoe.py:TicTacToe", "--game=examples/hearts.py:Hearts")


@pytest.fixture(scope="module")
def server(redis_url):
    with Node(*serving(Relay, Drums), *EXAMPLES, redis_url=redis_url, prefix=fresh_prefix()) as node:
        yield node


@pytest.fixture
def play(server, run, tmp_path):
    return lambda *arguments: run(Terminal("play", "--url", server.url, *arguments, home=tmp_path))


def test_a_code_is_read_out_and_a_private_room_puts_out_one_who_is_kicked(play):
    ada = play("--name", "Ada", "--game", "hearts", "-o", "private=on")
    bob = play(ada.expect(r"its code: (\w{6})\n")[1], "--name", "Bob")
    ada.expect(r"You may type: start \S*random\S* \(with bots\), kick 1 \(Bob\)")
    bob.expect("its code")
    ada.type("kick 1")
    assert bob.wait() == 1
    assert "You were kicked" in bob.output and "private" in bob.output and "You may type" not in bob.output
    ada.type("start random")
    ada.expect("There are 286 moves")
    cards = ada.expect(r'hand: \["(\w+)", "(\w+)", "(\w+)"').groups()
    ada.type(f"legal {cards[2]} {cards[0]} {cards[1]}")
    ada.expect(f"\n1\\) pass {' '.join(cards)}\n")
    assert "Ada (you)" in ada.output.rpartition("sits down")[2]


def test_a_waiter_who_comes_back_is_moved_to_another(server, play):
    wish = ("--quickplay", "--game", "tictactoe")
    ada = play(*wish, "--name", "Ada")
    first = ada.link
    ada.kill()
    wait_until(lambda: first.rpartition("/")[2] not in fetch(f"{server.http}/api/rooms").text)
    bob = play(*wish, "--name", "Bob")
    bob.expect("its code")
    ada = play(first, "--name", "Ada")
    for player in (ada, bob):
        player.type(*["1"] * 6)
    assert [ada.wait(), bob.wait()] == [0, 0]
    moved_while_joining = ada.link != first
    assert (ada.output + bob.output).count("You are moved") == (0 if moved_while_joining else 1)
    assert ada.expect("Finished: .* wins.*")[0] == bob.expect("Finished: .* wins.*")[0]


def test_a_pause_more_time_and_a_stand_in(play):
    ada = play("--name", "Ada", "--game", "relay", "-o", "clock.initial=600")
    bob = play(ada.link, "--name", "Bob")
    ada.expect("You may type: pause, give_time 1 SECONDS")
    ada.type("give_time 1 30", "pause")
    bob.expect(r"(?s)Ada gives Bob 30 s.*Asking for a pause: Ada")
    bob.type("pause")
    ada.expect(r"Paused\.\nYou may type: resume")
    ada.type("resume", "go")  # A script's move waits for the pause to end.
    bob.type("resume")
    bob.expect("Ada went")
    bob.type("resign")
    bob.expect(r"(?s)a bot stands in.*You may type: reclaim")
    bob.type("reclaim")
    ada.expect("Bob takes the seat back")


def test_any_game_is_played_by_the_numbers_of_its_legal_actions(play):
    ada = play("--game", "tictactoe", "--bot", "random")
    ada.type("10", *["1"] * 6)
    assert ada.wait() == 0
    for expected in ("Your move\n1) place 0  2) place 1", "There is no move 10", "Finished: "):
        assert expected in ada.output


def test_a_game_keeps_its_own_pause_and_events(play):
    ada = play("--game", "drums", "-o", "clock.initial=600")
    ada.type("help", "pause 3")
    ada.end_input()
    assert ada.wait() == 0
    for expected in (
        "Type: pause BEATS",
        "paused beats 3",
        "time given by the drummer",
        "rank 1",
        '"beats": 3',
    ):
        assert expected in ada.output
    assert "You may type" not in ada.output and "pause, resume" not in ada.output


def test_a_room_that_nobody_comes_to(play):
    ada = play("-o", "start_within=0.1")
    ada.expect(r"the game did not start in time\. Type quit", CLOCK_DEADLINE)
    ada.type("rematch", "quit")
    assert ada.wait() == 0


@pytest.mark.parametrize(
    ("how", "winners", "words"),
    [
        ("no_show", [0], "Ada wins by a no-show."),
        ("limit", [0], "Ada wins by forfeit: a player has used up their share of the room."),
        ("limit", [], "Nobody wins: the room has reached its limit of updates."),
        ("aborted", [], "Nobody wins: the game was aborted."),
        ("merged", [], "The players have moved to another table."),
    ],
)
def test_endings_in_words(how, winners, words):
    state = {"room": {"game": "ur", "seats": [{"name": "Ada"}]}}
    assert outcome(state, {"how": how, "winners": winners}) == words


async def test_abort_is_offered_only_while_a_first_move_is_overdue(server, monkeypatch):
    monkeypatch.setattr(offers, "ABORT_AFTER", -1)
    async with Client(server.url) as ada, Client(server.url) as bob:
        hers = await ada.create("relay")
        his = await bob.join(hers.id)
        offered = offers.Offers(his, Actions((await bob.games())["relay"]["actions"]), bob.player, (), False)
        seen = []
        for mover in (hers, his, hers):
            offered.note_turn()
            seen.append([command.split()[0] for command in offered.commands()])
            update = await mover.act({"type": "go"})
            await his.until(lambda: his.seq >= update.seq)  # noqa: B023
        assert seen == [["abort"], [], []]
