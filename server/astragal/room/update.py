"""One entry of a room's history, and who may see which of its events."""

from typing import NamedTuple

import msgspec

Event = tuple[bytes, tuple[int, ...] | None]
"""An event as JSON, and the seats that see it (None for everyone)."""

_decode_hidden = msgspec.json.Decoder(list[tuple[int, tuple[int, ...], msgspec.Raw]]).decode
_decode_public = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Update(NamedTuple):
    seq: int
    at: float
    public: bytes
    """The JSON list of the events that everyone sees."""
    hidden: bytes = b""
    """The other events, if any, as a JSON list of [public events before it, seats, event]."""

    @classmethod
    def of(cls, seq: int, at: float, events: list[Event]) -> "Update":
        public: list[bytes] = []
        hidden = []
        for event, seats in events:
            if seats is None:
                public.append(event)
            else:
                hidden.append((len(public), seats, msgspec.Raw(event)))
        return cls(seq, at, b"[%b]" % b",".join(public), msgspec.json.encode(hidden) if hidden else b"")

    @classmethod
    def decode(cls, seq: int, entry: bytes) -> "Update":
        at, public, hidden = entry.split(b"\n")
        return cls(seq, float(at), public, hidden)

    def encode(self) -> bytes:
        return b"%.3f\n%b\n%b" % (self.at, self.public, self.hidden)

    def events_for(self, seat: int | None) -> bytes:
        if not self.hidden or seat is None:
            return self.public
        events = _decode_public(self.public)
        for place, seats, event in reversed(_decode_hidden(self.hidden)):
            if seat in seats:
                events.insert(place, event)
        return msgspec.json.encode(events)
