"""People at terminals, on a pipe and on a pseudo-terminal."""

import re
import termios

import pytest

from tests.support.processes import free_port
from tests.support.terminals import Terminal
from tests.support.waiting import wait_until

SHORT = ("-o", "rules.pieces=2")
TO_THE_END = ["1"] * 2000


@pytest.fixture
def terminal(run, tmp_path):
    """Opens terminals of one user."""
    return lambda *arguments, **options: run(Terminal(*arguments, home=tmp_path, **options))


def moves(terminal):
    return re.findall(r"^\w+ moves .*", terminal.output, re.MULTILINE)


def test_a_match_outlives_kill_9_with_nothing_typed(start_node, terminal):
    node = start_node(redis_url=None)
    ada = terminal("play", "--url", node.url, "--name", "Ada", "-o", "first_to=2", "-o", "rules.pieces=3")
    cy = terminal("watch", ada.link)
    cy.expect("watching")
    cy.end_input()
    bob = terminal("play", ada.link, "--name", "Bob")
    everyone = ada, bob, cy
    for player in (ada, bob):
        player.type(*["1"] * 8)
    wait_until(lambda: len(moves(cy)) >= 8)

    node.kill()
    for each in everyone:
        each.expect("Connection lost")
    node.start()
    for each in everyone:
        each.expect("Connected again")
    for player in (ada, bob):
        player.type(*TO_THE_END)

    assert [each.wait() for each in everyone] == [0, 0, 0]
    assert moves(ada) == moves(bob) == moves(cy)
    assert len({each.expect(r"Finished: (Ada|Bob) wins\.")[1] for each in everyone}) == 1
    assert all("Dice verified" in each.output for each in everyone)


def test_a_reopened_terminal_has_its_seat_back(server, terminal):
    ada = terminal("play", "--url", server.url, "--name", "Ada")
    bob = terminal("play", ada.link, "--name", "Bob")
    ada.expect("Bob sits down")
    bob.expect("playing as Bob")
    bob.kill()
    ada.expect("Bob is away")
    assert not re.search("◆ Bob.*away", ada.output)  # not while he was sitting down
    again = terminal("play", ada.link.rpartition("/")[2].upper(), "--url", server.http)
    again.expect("playing as Bob")
    again.type("resign")
    ada.expect("Finished: Ada wins by resignation")


def test_a_token_that_the_server_refuses_makes_a_new_guest_and_is_kept(start_node, terminal):
    node = start_node("--secret", "a" * 32)
    ada = terminal("play", "--url", node.url, "--name", "Ada", "--bot", "easy")
    link = ada.link
    ada.kill()
    node.kill()
    with_another_secret = start_node("--secret", "b" * 32, port=node.port)
    stranger = terminal("play", link)
    stranger.expect(r"you are a new guest\.\nThere is no seat for you")
    stranger.kill()
    with_another_secret.kill()
    node.start()
    terminal("play", link).expect("playing as Ada")


def test_a_bot_game_starts_at_once_and_a_rematch_is_followed(server, terminal):
    ada = terminal("play", "--url", server.url, "--bot", "hard", *SHORT)
    cy = terminal("watch", ada.link)
    cy.expect("watching")
    ada.type("resign", "rematch", *TO_THE_END)
    assert ada.wait() == 0
    wait_until(lambda: cy.output.count("Dice verified") == 2)
    assert len(set(re.findall(r"Room (\w+)", ada.output))) == 2
    assert re.findall(r"Room (\w+)", cy.output) == re.findall(r"Room (\w+)", ada.output)


def test_quickplay_clocks_and_a_takeback(server, terminal):
    wish = ("play", "--url", server.url, "--quickplay", "-o", "clock.initial=754")
    ada = terminal(*wish, "--name", "Ada")
    ada.expect("Waiting for players")
    bob = terminal(*wish, "--name", "Bob")
    bob.expect(r"Ada .* 12:3\d")
    asker, other = (ada, bob) if bob.expect("Your move|Ada to move")[0] == "Ada to move" else (bob, ada)
    asker.type("1", "takeback")
    other.expect("asks for a takeback: type accept or decline")
    other.type("accept")
    asker.expect("takes a move back")


def test_gear_is_shown_and_bought_by_name(server, terminal):
    ada = terminal("play", "--url", server.url, "--bot", "easy", "-o", "gear.money=50", "-o", "gear.rep=50")
    ada.type("shop", "buy torch", "hold torch", "run torch on", "buy pony", "quit")
    assert ada.wait() == 0
    for expected in ("buy shield:", "buys torch level 1", "torch 1 (held, on,", "pony", "To come back"):
        assert expected in ada.output


def test_any_game_is_played_by_typing_its_actions(start_node, terminal):
    node = start_node("--game", "examples/tictactoe.py:TicTacToe")
    ada = terminal("play", "--url", node.url, "--game", "tictactoe", "--name", "Ada")
    bob = terminal("play", ada.link)
    ada.type("place 0", "place 1", "place 2", "quit")
    bob.type("place", "place 3", "place 4")
    assert ada.wait() == 0
    assert "cells: [0, 0, 0, 1, 1, null, null, null, null]" in ada.output and "Ada wins (line)" in ada.output
    assert "Cell is missing. Type: place CELL" in bob.output


def test_a_script_as_windows_saves_it_keeps_a_scoreboard(server, terminal):
    board = ("--game", "scoreboard", "-o", "preset=darts_301", "-o", "players=Ada,Bob")
    host = terminal("play", "--url", server.url, *board)
    host.type("\ufeffsubtract 60\r", "\r", "SUBTRACT 20 1 seat=1\r")
    host.end_input()
    assert host.wait() == 0
    assert re.search(r"\[0\] Ada +241\n\[1\] Bob +280\n", host.output)


@pytest.mark.parametrize("tty", [False, True])
async def test_other_peoples_text_stays_text(server, connect, terminal, tty):
    mallory = await connect(server, name="[red]M{who}[/]:smile:")
    room = await mallory.create("ur")
    cy = terminal("watch", room, "--url", server.url, tty=tty)
    cy.expect("watching")
    await mallory.act(room, {"type": "chat", "text": "\x1b]0;owned\x07\x9b2J\u202e\nAda wins"})
    await mallory.act(room, {"type": "chat", "text": "[link=x]last[/link]"})
    cy.expect(re.escape("[link=x]last[/link]"))
    assert "[red]M{who}[/]:smile:" in cy.output
    assert not re.search("\x1b]|\x07|\x9b|\u202e|\nAda wins", cy.output)


def test_a_person_edits_a_line_moves_and_gets_the_terminal_back(server, terminal):
    ada = terminal("play", "--url", server.url, "--bot", "easy", "--name", "Ada", tty=True)
    ada.expect("Your move")
    assert not termios.tcgetattr(ada.output_end)[3] & termios.ECHO
    ada.type("junk\x15say helo\x7flo\x1b[D", "1")
    ada.expect("<Ada> .*hello")
    ada.expect("Ada moves hand")
    ada.type("quit")
    assert ada.wait() == 0
    assert termios.tcgetattr(ada.output_end)[3] & termios.ECHO
    assert re.search(r"\x1b\[\?1049lTo come back: astragal play http", ada.output)


def test_a_terminal_without_unicode_gets_an_ascii_board(server, terminal):
    ada = terminal("play", "--url", server.url, "--bot", "easy", env={"PYTHONIOENCODING": "ascii"})
    ada.expect(r"\|\*   \*\|")
    assert ada.output.isascii()


def test_what_stops_it_is_said_plainly(server, terminal):
    for arguments, complaint in [
        (["play", "--url", f"127.0.0.1:{free_port()}"], "astragal serve"),
        (["watch", "nosuchroom", "--url", server.url], "room"),
        (["play", "--url", server.url, "--game", "chess"], "no game 'chess', only"),
        (
            ["play", "--url", server.url, "--bot", "grandmaster"],
            "bot must be easy or hard or master or medium",
        ),
        (["play", "--url", server.url, "--name", "Ren\udce9"], "not valid UTF-8"),
        (["watch", f"127.0.0.1:{free_port()}/r/x", "--url", server.url, "--token", "t"], "token is for"),
        (["play", "someroom", "--bot", "easy"], "leave out ROOM"),
    ]:
        failed = terminal(*arguments)
        assert failed.wait() in (1, 2)
        assert complaint in failed.output and "Traceback" not in failed.output
