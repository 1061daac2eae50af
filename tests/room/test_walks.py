"""Seeded walks over all that can happen to a room: nothing may crash, stick, or spoil an honest record."""

import json
from random import Random

import msgspec
import pytest

from astragal.config import DAY
from astragal.game import Seat
from astragal.games.scoreboard import Scoreboard
from astragal.games.ur import Ur
from astragal.refusal import Fault, Refused
from astragal.room.absence import Attend, watched
from astragal.room.acting import Act, choices
from astragal.room.bots import BotMove
from astragal.room.creating import RoomSpec, rematch_spec
from astragal.room.replay import Replay
from astragal.room.seats import Sit, Stand
from astragal.room.thinking import question
from astragal.verify import verify
from astragal_client.records import FORMAT
from tests.support.examples import example
from tests.support.rooms import START, definition_of, reopened, shown

Hearts, LiarsDice = example("hearts.py", "Hearts"), example("liars_dice.py", "LiarsDice")

WALKS = 20
PEOPLE = ["p0", "p1", "p2", "p3"]
OPTIONS = {
    Ur: [{"rules": {"pieces": 1}}, {"rules": {"pieces": 2}, "gear": {"money": 200}}, {"bot": "easy"}],
    Hearts: [{"target": 1}],
    LiarsDice: [{"lives": 2}],
    Scoreboard: [{"players": 3, "preset": "first_to_20"}, {"players": ["Ann", "Bob"]}],
}
CLOCKS = [None, {"per_move": 20}, {"initial": 60, "increment": 2}]
PLAIN = ["pause", "pause", "resume", "resume", "abort", "reclaim", "rematch", "withdraw_rematch", "start"]


def any_walk(game, dice):
    options = {**dice.choice(OPTIONS[game]), "clock": dice.choice(CLOCKS)}
    options["start_within"] = dice.choice([None, None, 60])
    if game is not Scoreboard:
        options["fill"] = dice.choice([None, {"level": "random", "after": 10}])
    role = dice.choice([None, None, "spectator"])
    return Walk(game, options, dice, role, max_updates=dice.choice([30, 100, 10_000]))


class Walk:
    def __init__(self, game, options, dice=None, role=None, **settings):
        self.dice, self.now, self.updates, self.history = dice or Random(0), START, [], []
        definition = definition_of(game, **settings)
        spec = RoomSpec(definition=definition, options=options, host=Seat("p0", "p0"), role=role)
        self.keep(*spec.create("room", self.dice.randbytes(32), START))

    def keep(self, room, update):
        self.room = room
        self.history.append(update)
        self.updates.append({"seq": update.seq, "events": json.loads(update.public)})

    def send(self, command):
        try:
            self.keep(*self.room.apply(command, self.now))
        except Refused as refusal:
            if isinstance(refusal, Fault):
                raise

    def act(self, player, action):
        self.send(Act(player, msgspec.to_builtins(action), entropy=self.dice.choice([None, "salt"])))

    def step(self):
        dice, room = self.dice, self.room
        player, luck = dice.choice(PEOPLE), dice.random()
        seat = room.seat_of(player)
        if room.status == "waiting" and luck < 0.5:
            self.send(Sit(player, player) if seat is None else Stand(seat))
        elif room.state.bot_due is not None and luck < 0.4:
            asked = question(room)
            action = asked.answer(room.config.definition.game, dice, lambda: True)
            self.keep(*room.apply(BotMove(asked.seat, msgspec.to_builtins(action), 0.01), self.now))
        elif luck < 0.65:
            listed = choices(room.read(), player)
            if listed is None:
                listed = [{"type": "add", "values": [dice.randrange(9)]}, {"type": "undo"}]
            if listed:
                self.act(player, dice.choice(listed))
        elif luck < 0.9:
            self.act(player, self.room_action())
        elif luck < 0.93 and player in (there := watched(room.config, room.state)):
            self.send(Attend(player, not there[player]))
        else:
            self.now += dice.choices([1, 15, 40, DAY], [20, 6, 3, 1])[0]
        self.settle()

    def room_action(self):
        seat = self.dice.randrange(4)
        others = [
            {"type": "start", "fill": "random"},
            {"type": "kick", "seat": seat},
            {"type": "give_time", "seat": seat, "seconds": 5},
            {"type": "chat", "text": "hello"},
            {"type": self.dice.choice(["resign", "reclaim"])},
        ]
        return self.dice.choice([*others, *({"type": name} for name in PLAIN)])

    def settle(self):
        for _ in range(20):
            if not self.room.needs_tick(self.now, 0):
                return
            self.keep(*self.room.tick(self.now, 0))
        pytest.fail("the room ticks without end")

    def record(self):
        room, catalogue = shown(self.room)["room"], self.room.config.catalogue
        return {"format": FORMAT, "room": room, "catalogue": catalogue, "updates": self.updates}

    def check(self):
        state = self.room.state
        seating, due = state.seating, state.seats_to_act()
        assert state.clock is None or set(state.clock.running) <= set(due)
        if seating.status == "playing":
            assert due or seating.paused
            assert not (seating.paused and not seating.people()), "nobody is left to resume"
            assert not any(seating.seats[seat].bot for seat in due) or state.bot_due is not None
        if seating.result is not None:
            assert self.room.wakes_at is None
            assert not set(seating.result.winners) & set(seating.quit)


@pytest.mark.parametrize("game", OPTIONS)
def test_a_room_copes_with_whatever_its_people_do(game):
    for seed in range(WALKS):
        walk = any_walk(game, Random(seed))
        for _ in range(200):
            walk.step()
            walk.check()
        room = walk.room
        assert shown(reopened(room, game)) == shown(room)
        if room.state.seating.next is not None:
            assert rematch_spec(room).create("next", bytes(32), walk.now)[0].status == "playing"
        replay = Replay(room.config)
        assert all(map(replay.follow, walk.history))
        assert (replay.differs, shown(replay.room)) == (None, shown(room))
        if game is Ur:
            verify(walk.record())


def test_a_gift_of_time_and_an_abort_may_bring_entropy():
    walk = Walk(Ur, {"clock": {"initial": 60}, "first": "light"})
    walk.send(Sit("p1", "p1"))
    walk.now += 30
    walk.send(Act("p1", {"type": "give_time", "seat": 0, "seconds": 5}, entropy="salt"))
    walk.send(Act("p1", {"type": "abort"}, entropy="pepper"))
    assert (len(walk.updates), walk.room.status) == (4, "finished")
    assert verify(walk.record()).complete
