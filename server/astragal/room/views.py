"""What members see of a room, encoded once for all who see the same."""

import zlib
from collections.abc import Mapping
from functools import lru_cache
from itertools import compress
from operator import ne
from typing import Any

import msgspec
from msgspec.structs import astuple

from astragal.room.config import room_section
from astragal.room.draft import Draft
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.state import NOTHING, State, encode


class Sections(msgspec.Struct, frozen=True, gc=False):
    """The sections but the game's, each as the JSON member `,"name":value` or empty."""

    room: bytes
    scores: bytes
    gear: bytes
    catalogue: bytes
    clock: bytes
    turn: bytes


class Views(msgspec.Struct, frozen=True, gc=False):
    sections: Sections
    game: bytes
    game_by_seat: tuple[bytes, ...] = ()
    """Empty unless the game has secrets."""

    def whole(self, seat: int | None) -> bytes:
        return b'{"game":%b%b}' % (self._game(seat), b"".join(astuple(self.sections)))

    def changes(self, before: "Views", seat: int | None) -> bytes:
        game, sections = self._game(seat), astuple(self.sections)
        changed = b"".join(compress(sections, map(ne, sections, astuple(before.sections))))
        if game != before._game(seat):
            changed = b',"game":%b%b' % (game, changed)
        return b"{%b}" % changed[1:]

    def checksum(self) -> bytes:
        """Short, since it is stored with every update: one that it misses, it sees in the next."""
        return b"%04x" % (zlib.crc32(b"".join((self.game, *self.game_by_seat))) & 0xFFFF)

    def _game(self, seat: int | None) -> bytes:
        return self.game if seat is None or not self.game_by_seat else self.game_by_seat[seat]


def render(draft: Draft, old: State | None = None, kept: Views | None = None) -> Views:
    """The views of a finished draft. A section whose source is as it was in `old` is taken from `kept`."""
    draft.read_only, draft.options = True, draft.config.game_options.get()
    state, game = draft.state, draft.game
    if old is None or kept is None:
        catalogue = _section(b"catalogue", draft.config.catalogue)
        scores, clock = _section(b"scores", state.scores), _section(b"clock", state.clock)
        sections = Sections(_room(draft), scores, _gear(draft), catalogue, clock, _turn(state.seats_to_act()))
    else:
        sections = _renewed(kept.sections, draft, old)
    if game is None:
        return Views(sections, b"null")

    definition = draft.config.definition
    view = definition.call(game.view, draft)
    public = _game(draft, "view", view)
    if not definition.has_secrets:
        return Views(sections, public)
    secrets = (definition.call(game.secrets, draft, seat) for seat in range(len(draft.seats)))
    return Views(sections, public, tuple(_game(draft, "secrets", own, view) for own in secrets))


def _renewed(kept: Sections, draft: Draft, old: State) -> Sections:
    state = draft.state
    return Sections(
        kept.room if state.seating is old.seating else _room(draft),
        kept.scores if state.scores is old.scores else _section(b"scores", state.scores),
        kept.gear if state.gear is old.gear else _gear(draft),
        kept.catalogue,
        kept.clock if state.clock is old.clock else _section(b"clock", state.clock),
        _turn(state.seats_to_act()),
    )


def _section(name: bytes, value: object) -> bytes:
    return b"" if value is None else b',"%b":%b' % (name, encode(value))


@lru_cache(maxsize=256)
def _turn(seats: tuple[int, ...]) -> bytes:
    return _section(b"turn", seats)


def _room(draft: Draft) -> bytes:
    return _section(b"room", room_section(draft.config, draft.state.seating))


def _gear(draft: Draft) -> bytes:
    return b"" if draft.state.gear == NOTHING else _section(b"gear", [kit.view() for kit in draft.gear])


def _game(draft: Draft, method: str, view: Any, beneath: Mapping[str, Any] | None = None) -> bytes:
    try:
        if type(view) is not dict or beneath is not None:
            view = {**(beneath or {}), **view}
        return encode(view)
    except GAME_ERRORS as error:
        raise GameFault(
            draft.config.definition.name, f"{method}() must return a dict that JSON can hold"
        ) from error
