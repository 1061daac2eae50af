"""What a backend gives a game, and what it does in a room."""

import pytest

from astragal.game import Seat
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.room.managing import Expel
from astragal.room.seats import Sit
from astragal.testing import Playtest, Refused
from tests.e2e.games.managed import Gift, Quest


def test_a_playtest_takes_data_and_server_actions():
    play = Playtest(Quest, seat_data=[{"level": 3}], meta="order")
    play.server_act(Gift(1, 5))
    assert play.state(0)["game"] == {"coins": [0, 5], "ordered": True, "mine": {"level": 3}}
    assert play.state(1)["game"]["mine"] is None
    with pytest.raises(Refused, match="must be one of"):
        play.act(0, Gift(0, 5))


def test_a_game_cannot_change_what_it_was_given():
    class Greedy(Quest):
        def on_server(self, table, action):
            table.seat_data(0).append("axe")

    play = Playtest(Greedy, seat_data=[["sword"]])
    play.server_act(Gift(0, 0))
    assert play.state(0)["game"]["mine"] == ["sword"]


def test_an_older_game_keeps_its_own_meaning_of_these_names():
    class Older(Quest):
        server_actions = ["serve", "lob"]  # noqa: RUF012

        def on_server(self, side): ...

    with pytest.raises(Refused, match="takes no `action` from a backend"):
        Playtest(Older).server_act({"type": "serve"})


def arranged(game, **fields):
    definition = Playtest(game)._room.config.definition
    spec = RoomSpec(definition=definition, options={}, host=Seat("backend", ""), arranged=True, **fields)
    return spec.create("room", bytes(32), 0)[0]


def test_data_follows_its_player_when_play_starts_with_an_empty_seat():
    room = arranged(Quest, reserve=["ann", "bob", "eve"], seat_data=["a", "b", "e"])
    for command in (Sit("bob", "Bob"), Sit("eve", "Eve"), Act("backend", {"type": "start"})):
        room, _ = room.apply(command, 0)
    assert [room.read().seat_data(seat) for seat in (0, 1)] == ["b", "e"]


def test_one_who_was_kicked_cannot_take_the_seat_back_from_a_bot():
    class GoesOn(Quest):
        def legal_actions(self, table, seat):
            return []

        def on_quit(self, table, seat, how):
            table.hand_to_bot(seat, "random")

    room = arranged(GoesOn, reserve=["ann", "bob"], seated=[Seat("ann", "Ann"), Seat("bob", "Bob")])
    room, _ = room.apply(Expel(0), 0)
    with pytest.raises(Refused, match="kicked"):
        room.apply(Act("ann", {"type": "reclaim"}), 0)
