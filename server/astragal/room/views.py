"""What members see of a room, encoded once for all who see the same."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from astragal.room.draft import Draft
from astragal.room.errors import GAME_ERRORS, GameFault
from astragal.room.state import State, encode
from astragal.room.terms import room_section


class Sections(NamedTuple):
    """Each section as the JSON member `"name":value`, or empty where the room has none."""

    room: bytes
    game: bytes
    scores: bytes
    gear: bytes
    catalogue: bytes
    clock: bytes


class Views(NamedTuple):
    public: Sections
    by_seat: tuple[Sections, ...]
    """Empty unless the game has secrets."""

    def whole(self, seat: int | None) -> bytes:
        return b"{%b}" % b",".join(filter(None, self._sections(seat)))

    def changes(self, before: "Views", seat: int | None) -> bytes:
        pairs = zip(self._sections(seat), before._sections(seat), strict=True)
        return b"{%b}" % b",".join([new for new, old in pairs if new != old])

    def _sections(self, seat: int | None) -> Sections:
        return self.by_seat[seat] if self.by_seat and seat is not None else self.public


def render(draft: Draft, before: tuple[State, Views] | None) -> Views:
    """The views of a sealed draft. Sections whose source is as it was `before` are not encoded again."""
    state, charter = draft.state, draft.terms.charter
    if before is None:
        old = None
        room = scores = gear = clock = b""
        catalogue = b"" if charter.catalogue is None else b'"catalogue":' + encode(charter.catalogue)
    else:
        old = before[0]
        room, _, scores, gear, catalogue, clock = before[1].public
    if old is None or state.lineup != old.lineup:
        room = b'"room":' + encode(room_section(charter, state.lineup))
    if old is None or state.scores != old.scores:
        scores = b"" if state.scores is None else b'"scores":' + encode(state.scores)
    if old is None or state.gear != old.gear:
        gear = b'"gear":' + encode([kit.view() for kit in draft.gear]) if draft.has_gear() else b""
    if old is None or state.clock != old.clock:
        clock = b"" if state.clock is None else b'"clock":' + encode(state.clock)

    game = draft.game
    if game is None:
        return Views(Sections(room, b'"game":null', scores, gear, catalogue, clock), ())
    try:
        view = game.view(draft)
    except GAME_ERRORS as error:
        raise GameFault.raised(charter.game, "view", error) from error
    public = Sections(room, _game_section(draft, "view", view), scores, gear, catalogue, clock)
    if not draft.terms.book.has_secrets:
        return Views(public, ())
    seats = range(len(draft.seats))
    secrets = [draft.terms.book.ask(game.secrets, draft, seat) for seat in seats]
    return Views(
        public, tuple(public._replace(game=_game_section(draft, "secrets", s, view)) for s in secrets)
    )


def _game_section(draft: Draft, method: str, view: Any, beneath: Mapping[str, Any] | None = None) -> bytes:
    try:
        if type(view) is not dict or beneath is not None:
            view = {**(beneath or {}), **view}
        return b'"game":' + encode(view)
    except GAME_ERRORS as error:
        raise GameFault(draft.terms.book.name, f"{method}() must return a dict that JSON can hold") from error
