"""Each event is stored once, and reaches both /api/events and a webhook whose receiver often fails."""

import collections

from tests.chaos.ledger import require
from tests.chaos.stage import Feed


class Events:
    name = "events"

    def __init__(self, stage):
        self._stage = stage
        self._events, self._results = Feed(stage, "events"), Feed(stage, "results")
        self._webhook = stage.rig.webhook

    def summary(self):
        posts, taken = len(self._webhook.tries), len(self._webhook.events)
        return f"{len(self._events.items):,} read; {posts:,} posts, of which {posts - taken:,} were refused"

    async def play(self):
        await self._stage.repeat(self._catch_up, pause=2)

    async def audit(self, rooms):
        await self._catch_up()
        check(rooms, self._stage.deleted, self._events.items, list(self._webhook.events), self._results.items)

    async def _catch_up(self):
        await self._events.catch_up()
        await self._results.catch_up()


def check(rooms, deleted, read, posted, results):
    """Every room has finished, or is `deleted`."""
    require(not (twice := _repeated(event["id"] for event in read)), f"events were stored twice: {twice}")
    require(not (twice := _repeated(each["room"] for each in results)), f"results were stored twice: {twice}")
    read, posted, results = _by_room(read), _by_room(posted), {each["room"]: each for each in results}
    for room in {*rooms, *deleted, *read, *posted}:
        types = [event["type"] for event in read[room].values() if event["type"] != "turn"]
        ending = ["deleted"] if room in deleted else ["finished"]
        whole = types[:1] == ["created"] and types[-1:] == ending and not _repeated(types)
        require(whole, f"room {room}: /api/events gave {types}")
        got, due = list(posted[room]), list(read[room])
        require(got == due, f"room {room}: the webhook got {got}, and /api/events gave {due}")
    for room, stored in rooms.items():
        endings = [*read[room].values()][-1], [*posted[room].values()][-1], results.get(room, {})
        told = [ending.get("result") for ending in endings]
        require(told == [stored["result"]] * 3, f"room {room}: its result was told as {told}")
        started = any(event["type"] == "started" for event in read[room].values())
        require(started == all(stored["seats"]), f"room {room}: `started` does not agree with its seats")


def _by_room(events):
    """Each by its id, in the order in which they first came."""
    rooms = collections.defaultdict(dict)
    for event in events:
        rooms[event["room"]].setdefault(event["id"], event)
    return rooms


def _repeated(items):
    return [item for item, count in collections.Counter(items).items() if count > 1]
