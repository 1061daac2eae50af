"""What the tables and the side stories share: a backend, players, and the list of every room."""

import asyncio
import collections
import contextlib
import math
import random

from astragal.api.tokens import issue
from astragal_client import AsyncBackend
from astragal_client.errors import AstragalError, NoRoom
from tests.chaos.ledger import Broken, Ledger, require
from tests.chaos.member import Member
from tests.support.backend import BACKEND, SECRET

PATIENCE = 120
"""The seconds for which anything may stand still."""
RATED = {"rated": True, "clock": {"per_move": 3600}}


@contextlib.contextmanager
def as_findings(where):
    """A refusal that nobody expected is a finding too."""
    try:
        yield
    except (Broken, AstragalError, ExceptionGroup) as error:
        cause = first_of(error)
        if not isinstance(cause, Broken | AstragalError):
            raise
        raise Broken(f"{where}: {cause if isinstance(cause, Broken) else repr(cause)}") from cause


def first_of(error):
    return first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def name_of(player):
    return f"Name of {player}."


def players_in(room):
    return [seat and seat["player"] for seat in room["seats"]]


def _backends(urls, timeout):
    """One that begins with each node."""
    options = {
        "token": BACKEND,
        "timeout": timeout,
        "patience": PATIENCE,
        "http_options": {"trust_env": False},
    }
    return [AsyncBackend(urls[first:] + urls[:first], **options) for first in range(len(urls))]


class Stage:
    def __init__(self, rig, settings):
        self.rig = rig
        self.settings = settings
        self.rng = random.Random(settings.seed)
        self.counts = collections.Counter()
        self.winding_down = False
        self.opened, self.in_play, self.deleted, self.erased = set(), set(), set(), set()
        self.finished = collections.deque()
        """Ledgers to check, each with the number of times that Redis had been killed when its room ended."""
        self._backends, self._hasty_backends = _backends(rig.urls, timeout=30), _backends(rig.urls, timeout=2)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for backend in self._backends + self._hasty_backends:
            await backend.close()

    @property
    def backend(self):
        return self.rng.choice(self._backends)

    @property
    def hasty_backend(self):
        """For a POST, whose repeat may then overtake an attempt that is still to run."""
        return self.rng.choice(self._hasty_backends)

    def player(self, player):
        token = issue(SECRET, player, name_of(player))
        return Member(self.rig.urls, random.Random(self.rng.random()), self.counts, token)

    async def repeat(self, scene, at_once=1, pause=0.5):
        """Play a scene again and again, with pauses of up to so many seconds, until the run winds down."""

        async def keep_on():
            while not self.winding_down:
                await scene()
                await asyncio.sleep(self.rng.uniform(0, pause))

        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(keep_on())

    async def start(self, game, options, players):
        """As the backend, open a room and begin its play."""
        seats = [{"player": player, "name": name_of(player)} for player in players]
        room = (await self.hasty_backend.create(game, options, seats=seats, start=True))["id"]
        self.opened.add(room)
        return room

    async def play(self, room, players, moves):
        """The players take turns in a room of Ur, until one has made so many moves and resigns."""
        with self.player(players[0]) as one, self.player(players[1]) as other:
            ledger = Ledger(room, may_rewind=self.rig.redis.replicated)
            await self.attend(ledger, [(one, "player"), (other, "player")], moves)

    async def attend(self, ledger, cast, moves=math.inf):
        self.opened.add(ledger.room)
        self.in_play.add(ledger.room)
        async with asyncio.TaskGroup() as group:
            for member, role in cast:
                group.create_task(member.attend(ledger, role, moves))
        self.in_play.remove(ledger.room)
        self.finished.append((ledger, self.rig.redis.kills))

    async def delete(self, room):
        await self.backend.delete(room)
        self.deleted.add(room)

    async def record(self, room):
        try:
            record = page = await self.backend.record(room)
            while page["next"] is not None:
                page = await self.backend.record(room, since=page["next"])
                record["updates"] += page["updates"]
        except NoRoom:
            raise Broken(f"room {room}: it is in neither Redis nor the archive") from None
        return record

    async def settled_rooms(self):
        """Every room's `room` section by its id, provided that no consumer is behind."""
        for consumer in (await self.backend.status())["consumers"]:
            require(not (consumer["lag"] or consumer["set_aside"]), f"a consumer is behind: {consumer}")
        return {room["id"]: room for room in await self.every(self.backend.list, "rooms")}

    async def every(self, route, field, *arguments, **query):
        """All that a route's pages hold, up to the one without a cursor."""
        found, cursor, restarts = [], None, 0
        while True:
            try:
                page = await route(*arguments, cursor=cursor, **query)
            except AstragalError as error:
                if error.code != "gone" or restarts == 3:
                    raise
                found, cursor, restarts = [], None, restarts + 1  # Redis was killed meanwhile.
                continue
            found += page[field]
            if (cursor := page["cursor"]) is None:
                return found


class Feed:
    """All that /api/events or /api/results has given so far, from the start."""

    def __init__(self, stage, route):
        self.items = []
        self._stage, self._route, self._cursor = stage, route, None

    async def catch_up(self):
        while True:
            page = await getattr(self._stage.backend, self._route)(self._cursor)
            self.items += page[self._route]
            self._cursor = page["cursor"]
            if not page[self._route]:
                return self.items
