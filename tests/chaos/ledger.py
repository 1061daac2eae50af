"""What the members of one room were told, and the checker that holds it against the stored history."""

import orjson

from astragal.verify import verify
from astragal_client.errors import BadRecord
from astragal_client.records import Witness, check_dice


class Broken(Exception):
    """The promise does not hold."""


_OUTCOMES = {"move": "moved", "chat": "chat", "buy": "gear_bought", "resign": "finished"}


def require(holds, why):
    if not holds:
        raise Broken(why)


def events_of(record, *types):
    return [event for update in record["updates"] for event in update["events"] if event["type"] in types]


def digest(events):
    return hash(orjson.dumps(events))


class Ledger:
    def __init__(self, room, commitment=None, may_rewind=False):
        self.room = room
        self.commitment = commitment
        self.may_rewind = may_rewind
        """A failover may lose updates that members have got, though none that was confirmed."""
        self.rewound = False
        self.unanswered = 0
        """Actions that members have sent, and will send again if need be."""
        self._disputed = None
        self.told = {}
        """By seq, the digest of the events that members got."""
        self.confirmed = {}
        """The seq and action of each confirmed request, by its entropy, which the history keeps too."""
        self.endings = []
        """The `room` and `game` sections with which each member was left."""

    def broken(self, why):
        return Broken(f"room {self.room}: {why}")

    def tell(self, last_seq, seq, events):
        """A member whose latest update was `last_seq` has got another."""
        if seq != last_seq + 1:
            raise self.broken(f"a member got update {seq} after update {last_seq}")
        heard = digest(events)
        if self.told.setdefault(seq, heard) != heard:
            self._disputed = self.broken(f"two members were told different things of update {seq}: {events}")
            if not self.may_rewind:
                raise self._disputed

    def rewind(self, seq):
        """A member who had this update has been reset."""
        if not self.may_rewind:
            raise self.broken(f"update {seq}, which a member had, is no longer in its history")
        self.rewound = True

    def check(self, record, replay=True):
        """Raises Broken unless the finished room's record bears out all of this, and its dice are true."""
        stored = {update["seq"]: update["events"] for update in record["updates"]}
        if not self.rewound:
            self._check_told(stored)
        self._check_actions(stored)
        if any(ending != (record["room"], self.endings[0][1]) for ending in self.endings):
            raise self.broken("its members were left with different states")
        try:
            revealed = check_dice(record, Witness(self.commitment)).revealed
            if replay:
                verify(record)
        except BadRecord as fault:
            raise self.broken(f"its record does not verify: {fault}") from None
        if not revealed:
            raise self.broken("its dice could not be verified")

    def _check_told(self, stored):
        if self._disputed:
            raise self._disputed
        for seq, heard in self.told.items():
            if seq not in stored or digest(stored[seq]) != heard:
                raise self.broken(f"update {seq}, as members got it, is not in the stored history")

    def _check_actions(self, stored):
        places = {}
        for seq, events in stored.items():
            if events and events[0]["type"] == "entropy":
                places.setdefault(events[0]["value"], []).append(seq)
        for entropy, (seq, action) in self.confirmed.items():
            found = places.pop(entropy, [])
            if found != [seq]:
                raise self.broken(f"{action} was confirmed as update {seq}, and is stored at {found}")
            outcome = action | {"type": _OUTCOMES[action["type"]]}
            if not any(outcome.items() <= event.items() for event in stored[seq]):
                raise self.broken(f"update {seq} does not hold the confirmed {action}")
        if places:
            raise self.broken(f"it holds actions that nobody had confirmed: {places}")
