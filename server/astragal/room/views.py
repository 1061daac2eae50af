"""What members see of a room, encoded once for all who see the same."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import astuple

from astragal.room.draft import Draft
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.state import NOTHING, State, encode
from astragal.room.terms import room_section


class Surroundings(msgspec.Struct, frozen=True, gc=False):
    """The sections that most moves leave alone, each as the JSON member `,"name":value` or empty."""

    room: bytes
    scores: bytes
    gear: bytes
    catalogue: bytes
    clock: bytes


class Views(msgspec.Struct, frozen=True, gc=False):
    surroundings: Surroundings
    game: bytes
    game_by_seat: tuple[bytes, ...] = ()
    """Empty unless the game has secrets."""

    def whole(self, seat: int | None) -> bytes:
        return b'{"game":%b%b}' % (self._game(seat), b"".join(astuple(self.surroundings)))

    def changes(self, before: "Views", seat: int | None) -> bytes:
        game, old_game = (self.game, before.game) if seat is None else (self._game(seat), before._game(seat))
        others = b""
        if self.surroundings is not before.surroundings:
            pairs = zip(astuple(self.surroundings), astuple(before.surroundings), strict=True)
            others = b"".join([section for section, old in pairs if section != old])
        return b"{%b}" % others[1:] if game == old_game else b"".join((b'{"game":', game, others, b"}"))

    def _game(self, seat: int | None) -> bytes:
        return self.game if seat is None or not self.game_by_seat else self.game_by_seat[seat]


def render(draft: Draft, old: State | None = None, kept: Views | None = None) -> Views:
    """The views of a sealed draft. A section whose source is as it was in `old` is taken from `kept`."""
    state, game = draft.state, draft.game
    if old is None or kept is None:
        catalogue = _section(b"catalogue", draft.terms.charter.catalogue)
        scores, clock = _section(b"scores", state.scores), _section(b"clock", state.clock)
        surroundings = Surroundings(_room(draft), scores, _gear(draft), catalogue, clock)
    elif (
        state.lineup is old.lineup
        and state.scores is old.scores
        and state.gear is old.gear
        and state.clock is old.clock
    ):
        surroundings = kept.surroundings
    else:
        surroundings = _renewed(kept.surroundings, draft, old)
    if game is None:
        return Views(surroundings, b"null")

    try:
        view = game.view(draft)
    except GAME_ERRORS as error:
        raise draft.blame("view", error) from error
    public, book = _game(draft, "view", view), draft.terms.book
    if not book.has_secrets:
        return Views(surroundings, public)
    by_seat: tuple[bytes, ...] = ()
    for seat in range(len(draft.seats)):
        by_seat += (_game(draft, "secrets", book.ask(game.secrets, draft, seat), view),)
    return Views(surroundings, public, by_seat)


def _renewed(kept: Surroundings, draft: Draft, old: State) -> Surroundings:
    state = draft.state
    return Surroundings(
        kept.room if state.lineup == old.lineup else _room(draft),
        kept.scores if state.scores == old.scores else _section(b"scores", state.scores),
        kept.gear if state.gear == old.gear else _gear(draft),
        kept.catalogue,
        kept.clock if state.clock == old.clock else _section(b"clock", state.clock),
    )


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
        return encode(view)
    except GAME_ERRORS as error:
        raise GameFault(draft.terms.book.name, f"{method}() must return a dict that JSON can hold") from error
