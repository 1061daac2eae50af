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
    command: bytes = b""
    """What brought it about, as JSON. Formats 1 and 2 kept none."""
    checksum: bytes = b""
    """Of the game's views, by which a replay finds where it differs."""

    @classmethod
    def decode(cls, seq: int, entry: bytes) -> "Update":
        at, *parts = entry.split(b"\n")
        if len(parts) < 2:
            raise ValueError("an update has too few parts")
        return cls(seq, float(at), *parts[:4])

    def encode(self) -> bytes:
        return b"\n".join((encode(self.at), self.public, self.hidden, self.command, self.checksum))

    def events_for(self, seat: int | None) -> bytes:
        if not self.hidden or seat is None:
            return self.public
        events = _decode_public(self.public)
        for place, seats, event in reversed(_decode_hidden(self.hidden)):
            if seat in seats:
                events.insert(place, event)
        return encode(events)
