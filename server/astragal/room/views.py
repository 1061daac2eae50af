"""What members see of a room, encoded once for all who see the same."""

from collections.abc import Mapping
from typing import Any

import msgspec

from astragal.room.draft import Draft
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.state import NOTHING, State, encode
from astragal.room.terms import room_section


class Views(msgspec.Struct, frozen=True, gc=False):
    """Each section as the JSON member `,"name":value`, or empty where the room has none."""

    room: bytes
    game: bytes
    scores: bytes
    gear: bytes
    catalogue: bytes
    clock: bytes
    game_by_seat: tuple[bytes, ...] = ()
    """Empty unless the game has secrets."""

    def whole(self, seat: int | None) -> bytes:
        sections = self.room + self._game(seat) + self.scores + self.gear + self.catalogue + self.clock
        return b"{%b}" % sections[1:]

    def changes(self, before: "Views", seat: int | None) -> bytes:
        game = self._game(seat)
        sections = b"" if game == before._game(seat) else game
        if self.room != before.room:
            sections = self.room + sections
        if self.scores != before.scores:
            sections += self.scores
        if self.gear != before.gear:
            sections += self.gear
        if self.clock != before.clock:
            sections += self.clock
        return b"{%b}" % sections[1:]

    def _game(self, seat: int | None) -> bytes:
        return self.game if seat is None or not self.game_by_seat else self.game_by_seat[seat]


def render(draft: Draft, old: State | None = None, kept: Views | None = None) -> Views:
    """The views of a sealed draft. A section whose source is as it was in `old` is taken from `kept`."""
    state, terms, game = draft.state, draft.terms, draft.game
    if old is not None and kept is not None:
        room = kept.room if state.lineup == old.lineup else _room(draft)
        scores = kept.scores if state.scores == old.scores else _section(b"scores", state.scores)
        gear = kept.gear if state.gear == old.gear else _gear(draft)
        clock = kept.clock if state.clock == old.clock else _section(b"clock", state.clock)
        catalogue = kept.catalogue
    else:
        room, scores, gear = _room(draft), _section(b"scores", state.scores), _gear(draft)
        clock, catalogue = _section(b"clock", state.clock), _section(b"catalogue", terms.charter.catalogue)
    if game is None:
        return Views(room, b',"game":null', scores, gear, catalogue, clock)

    view = terms.book.ask(game.view, draft)
    public = _game(draft, "view", view)
    by_seat: tuple[bytes, ...] = ()
    if terms.book.has_secrets:
        for seat in range(len(draft.seats)):
            by_seat += (_game(draft, "secrets", terms.book.ask(game.secrets, draft, seat), view),)
    return Views(room, public, scores, gear, catalogue, clock, by_seat)


def _section(name: bytes, value: object) -> bytes:
    return b"" if value is None else b',"%b":%b' % (name, encode(value))


def _room(draft: Draft) -> bytes:
    return _section(b"room", room_section(draft.terms.charter, draft.state.lineup))


def _gear(draft: Draft) -> bytes:
    return b"" if draft.state.gear == NOTHING else _section(b"gear", [kit.view() for kit in draft.gear])


def _game(draft: Draft, method: str, view: Any, beneath: Mapping[str, Any] | None = None) -> bytes:
    try:
        if type(view) is not dict or beneath is not None:
            view = {**(beneath or {}), **view}
        return b',"game":' + encode(view)
    except GAME_ERRORS as error:
        raise GameFault(draft.terms.book.name, f"{method}() must return a dict that JSON can hold") from error
