"""Requests on several nodes, stopped and resumed between any two calls, held to docs/durability.md."""

import copy
import json
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import msgspec
from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from astragal.config import Settings
from astragal.game import Seat
from astragal.node import reading
from astragal.node.decoding import read_state
from astragal.node.relay import Consumer
from astragal.refusal import Refused
from astragal.room.acting import Act
from astragal.room.creating import RoomSpec
from astragal.room.errors import Duplicate
from astragal.room.events import PUBLIC, Event
from astragal.room.ids import derived_id
from astragal.room.update import Update
from astragal.services.archive.tables import metadata
from astragal.shards import SHARDS
from tests.e2e.games.shop import Shop
from tests.model.world import World

PLAYERS = ("ann", "bob", "cat")
ROOMS = {derived_id(b"shared", b'["create","backend","%b"]' % key.encode()): key for key in "abc"}
OPTIONS = {"rated": True, "kept_gear": True, "clock": {"per_move": 86_400}}
GRANT = 1000
BEYOND_A_LEASE = 2.5

LIKELY = {
    None: ["create"],
    "waiting": ["join"] * 6 + ["leave", "create"],
    "playing": ["dig", "dig", "resign", "resign", "chat"],
    "finished": ["archive", "archive", "archive", "chat", "chat", "chat", "create", "delete"],
}
"""By a room's status, what may be asked of it. Requests that are merely refused show little."""
ANY_TIME = ["relay", "grant", "again"]

# Hypothesis's own choices favour the simple, and these bugs need several unlikely ones in a row.
chances = st.randoms(use_true_random=True)


class RatedShop(Shop):
    @classmethod
    def ladder(cls, options):
        return "shop"


class Member:
    def __init__(self, player):
        self.player = self.name = player
        self.closed, self.rooms = False, {}

    def send(self, message):
        pass

    send_later = send


@dataclass
class Known:
    """What must be true of the stores. It goes back with Redis."""

    histories: dict = field(default_factory=dict)
    """By room, the last that was seen."""
    gone: set = field(default_factory=set)
    deleted: set = field(default_factory=set)
    confirmed: dict = field(default_factory=dict)
    """By key, a move's room and `seq`."""


class Promises(RuleBasedStateMachine):
    redis = database = None

    def __init__(self):
        super().__init__()
        self.redis.flushall()
        self.database._transact(lambda db: [db.execute(table.delete()) for table in metadata.sorted_tables])
        self.world = World(self.redis, self.database, Settings(redis_url=""), {"shop": RatedShop})
        self.known, self.copy, self.rewound = Known(), None, False
        self.requests, self.grants, self.deleting, self.heard = [], [], set(), set()
        self.stored, self.failure = {}, None
        self.nodes = [self.new_node(), self.new_node()]

    def new_node(self):
        async def hear(event):
            self.heard.add(event.id)

        node = self.world.new_node()
        node.relay.add(Consumer("listener", PUBLIC, hear))
        return node

    def start(self, number, request):
        node = self.nodes[number]

        async def work():
            try:
                await request(node)
            except Refused as refusal:
                if refusal.code == "internal":
                    self.failure = refusal
            except Exception as error:
                self.failure = error

        self.requests.append(request)
        return self.world.start(node, work)

    def do(self, number, what, room, player):
        self.world.let_through(self.start(number, self.request(what, room, player)))
        self.no_move_is_lost_or_played_twice()

    def request(self, what, room, player):
        """A function of the node that it is sent to."""
        note(f"{what} in {ROOMS.get(room)} for {player}")
        key, seen = f"request {len(self.requests)}", len(self.known.histories.get(room, ()))
        match what:
            case "create":
                return partial(_create, room)
            case "join":
                return lambda node: node.rooms.join(room, Member(player))
            case "leave":
                return lambda node: node.rooms.leave(room, Member(player))
            case "dig" | "resign" | "chat":
                action = {"type": what, "text": "hello"} if what == "chat" else {"type": what}
                # The history keeps the entropy, and not the key.
                return partial(self.act, room, Act(player, action, key, seen, entropy=key))
            case "grant":
                self.grants.append((player, partial(_grant, player, key)))
                return self.grants[-1][1]
            case "close":
                return lambda node: node.rooms.close(room)
            case "delete":
                self.deleting.add(room)
                return partial(self.delete, room)
            case "archive":
                return lambda node: node.context.archive.take(node.context.store.keys.of_room(room))
            case "relay":
                return lambda node: node.relay._poll(sorted({room[:2] for room in ROOMS}))
            case "again":
                return self.requests[-1]

    async def act(self, room, act, node):
        try:
            seq = (await node.rooms.act(room, act)).update.seq
        except Duplicate as duplicate:
            seq = duplicate.seq
        assert self.known.confirmed.setdefault(act.key, (room, seq)) == (room, seq), "a move has two updates"

    async def delete(self, room, node):
        await node.rooms.delete(room)
        self.known.deleted.add(room)

    def choose(self, chance, room, player=None):
        _, state = self.stored.get(room, (None, None))
        status = state and state.seating.status
        if status in ("playing", "finished"):
            player = chance.choice(state.seating.seats).player
        return chance.choice(LIKELY[status] + ANY_TIME), room, player or chance.choice(PLAYERS)

    @initialize(played=st.sampled_from([["dig"], ["dig", "resign"], ["resign", "archive"]]))
    def one_match_and_two_waiting_rooms(self, played):
        for room in ROOMS:
            self.do(0, "create", room, None)
        self.redis.delete(
            *self.redis.keys("*:receipt:*")
        )  # As a day later, when only a tombstone guards an id.
        first = next(iter(ROOMS))
        self.do(1, "join", first, "bob")
        for what in ("join", *played):
            self.do(0, what, first, "ann")
        assert self.known.confirmed, "the match was not played"

    @rule(chance=chances)
    def send(self, chance):
        self.do(chance.randrange(2), *self.choose(chance, chance.choice(list(ROOMS))))

    @rule(chance=chances)
    def overtake(self, chance):
        """Before each of a request's writes, the other node may serve the same room or the same player."""
        node, (what, room, player) = chance.randrange(2), self.choose(chance, chance.choice(list(ROOMS)))
        request = self.start(node, self.request(what, room, player))
        self.world.let_through(request, writes=0)
        while call := self.world.next_call(request):
            self.no_move_is_lost_or_played_twice()
            self.world.pass_time(chance.choice([0, BEYOND_A_LEASE]))
            self.do(1 - node, *self.choose(chance, chance.choice([room, room, *ROOMS]), player))
            fate = chance.choice(["goes on"] * 12 + ["waits", "is killed", "gives up", "never hears"])
            note(f"node {node}'s {what} {fate}")
            if fate == "is killed":
                self.world.kill(self.nodes[node])
                self.nodes[node] = self.new_node()
            if fate in ("waits", "is killed"):
                return
            self.world.end(call, arrives=fate != "gives up", answered=fate == "goes on")
            self.world.let_through(request, writes=0)

    @rule(chance=chances)
    def send_again_much_later(self, chance):
        self.world.let_through(self.start(chance.randrange(2), chance.choice(self.requests)))

    @rule(which=st.integers(0, 7), calls=st.integers(1, 6))
    def go_on(self, which, calls):
        """One call at a time, be it a read or a write."""
        for _ in range(calls):
            if waiting := self.world.calls:
                self.world.end(waiting[which % len(waiting)], arrives=True, answered=True)
                self.no_move_is_lost_or_played_twice()

    @rule(really=st.integers(0, 7))
    def copy_or_rewind_redis(self, really):
        if self.copy is None:
            self.copy = {key: self.redis.dump(key) for key in self.redis.keys("*")}, copy.deepcopy(self.known)
        elif really == 7:  # Seldom, as less is promised from then on.
            (dumps, self.known), self.copy, self.rewound = self.copy, None, True
            self.redis.flushall()
            for key, dump in dumps.items():
                self.redis.restore(key, 0, dump)
            self.world.touched.update(SHARDS)

    @invariant()
    def no_move_is_lost_or_played_twice(self):
        if self.failure:
            raise self.failure
        known, holders = self.known, Counter()
        for room in ROOMS:
            if room[:2] in self.world.touched:
                self.stored[room] = self.world.wait_for(self.read(room))
            history, state = self.stored.get(room, (None, None))
            if history is None:
                assert room not in known.histories or room in self.deleting, f"{room} is in neither store"
                known.gone |= {room} & known.histories.keys()
                continue
            assert self.rewound or room not in known.gone | known.deleted, f"{room} has a second life"
            before = known.histories.get(room, [])
            assert history[: len(before)] == before, f"{room} has lost an update"
            known.histories[room] = history
            played = [key for command in history if (key := command.get("entropy"))]
            assert len(played) == len(set(played)), f"{room} has played a move twice"
            if state.seating.status != "finished":
                holders.update(state.seating.loans.keys())
        self.world.touched.clear()
        for key, (room, seq) in known.confirmed.items():
            assert known.histories[room][seq - 1].get("entropy") == key, f"{key} was confirmed and is lost"
        assert self.rewound or max(holders.values(), default=0) <= 1, "two rooms have one kit"

    async def read(self, room):
        context = self.world.observer.context
        keys = context.store.keys.of_room(room)
        if (stored := await reading.peek(context, keys)) is None:
            return None, None
        state = read_state(stored.state, stored.cold)
        entries = await reading.history(context, keys, 1, state.seq + 1)
        assert (len(entries), entries[-1].version) == (state.seq, stored.version), f"{room} is half changed"
        commands = (json.loads(Update.decode(entry.seq, entry.update).command) for entry in entries)
        return [
            {**command, "version": each.version} for command, each in zip(commands, entries, strict=True)
        ], state

    def teardown(self):
        with self.world:
            if sys.exception() is None:
                self.come_to_rest()
                self.audit()

    def come_to_rest(self):
        for _, grant in self.grants:
            self.start(0, grant)
        self.drain()
        for room in ROOMS:  # Which brings every kit home.
            self.do(0, "close", room, None)
        for _ in range(2):
            self.drain()
            self.world.pass_time(60)
            self.do(0, "relay", None, None)
        self.drain()

    def drain(self):
        while self.world.busy():
            self.go_on(0, 1)
            self.world.pass_time(0 if self.world.calls else 0.1)

    def audit(self):
        outboxes = [entry for key in self.redis.keys("*:outbox") for _, entry in self.redis.xrange(key)]
        stored = [msgspec.json.decode(entry[b"e"], type=Event) for entry in outboxes]
        events = [event for event in stored if event.type in PUBLIC]
        once = Counter((event.room, event.type, event.seq, event.seat) for event in events)
        assert max(once.values(), default=0) <= 1, "an event was stored twice"
        if self.rewound:
            return
        assert len(self.heard) == len(events), "an event did not reach its consumer"
        services = self.world.observer.services
        commands = [command for history in self.known.histories.values() for command in history]
        for player in PLAYERS:
            matches = sum(event.ladder is not None and player in event.concerns() for event in events)
            rating = self.world.wait_for(services.ratings.of_player(player)).get("shop", {"games": 0})
            assert rating["games"] == matches, f"{player} has {rating['games']} ratings for {matches} matches"
            dug = sum(
                each.get("player") == player and each.get("action") == {"type": "dig"} for each in commands
            )
            earned = dug + GRANT * sum(who == player for who, _ in self.grants)
            money = self.world.wait_for(services.gear.show(player, "shop"))["kit"]["money"]
            assert money == earned, f"{player} has {money} coins of {earned}"


async def _create(room, node):
    definition, host = node.context.definition("shop"), Seat("backend", "")
    spec = RoomSpec(definition=definition, options=OPTIONS, host=host, arranged=True, by_backend=True)
    assert (await node.rooms.create(spec, ROOMS[room])).room.config.id == room


async def _grant(player, key, node):
    await node.services.gear.grant(player, "shop", {"money": GRANT}, key)
