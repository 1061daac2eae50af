"""One entry of a room's history, and who may see which of its events."""

import msgspec

from astragal.room.state import encode

Hidden = tuple[int, tuple[int, ...], msgspec.Raw]
"""An event for some seats only: how many public events came before it, those seats, and its JSON."""

_decode_hidden = msgspec.json.Decoder(list[Hidden]).decode
_decode_public = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Update(msgspec.Struct, frozen=True, gc=False):
    seq: int
    at: float
    public: bytes
    """The JSON list of the events that everyone sees."""
    hidden: bytes = b""
    """The other events, if any, as a JSON list of `Hidden`."""

    @classmethod
    def decode(cls, seq: int, entry: bytes) -> "Update":
        at, public, hidden, *_later_additions = entry.split(b"\n")
        return cls(seq, float(at), public, hidden)

    def encode(self) -> bytes:
        return b"\n".join((encode(self.at), self.public, self.hidden))

    def events_for(self, seat: int | None) -> bytes:
        if not self.hidden or seat is None:
            return self.public
        events = _decode_public(self.public)
        for place, seats, event in reversed(_decode_hidden(self.hidden)):
            if seat in seats:
                events.insert(place, event)
        return encode(events)
