"""What a backend may do in a room."""

from collections.abc import Mapping
from typing import Any

from astragal.refusal import Refused, illegal
from astragal.room import leading, quitting
from astragal.room.acting import game_in_play
from astragal.room.commands import Command
from astragal.room.draft import Draft


class ServerAct(Command):
    action: Mapping[str, Any]

    def public(self) -> None:
        return None

    def __call__(self, draft: Draft) -> None:
        action = draft.config.definition.parse_server_action(self.action)
        game = game_in_play(draft)
        if draft.state.seating.paused:
            raise illegal("paused", "the game is paused")
        draft.call_game(game.on_server, action)


class Adjudicate(Command):
    winners: tuple[int, ...]

    def __call__(self, draft: Draft) -> None:
        _require_unfinished(draft)
        for seat in self.winners:
            _require_seat(draft, seat, "winners")
            if draft.seats[seat] is None:
                raise illegal("no_seat", f"`winners` holds {seat}, and nobody sits in that seat")
        draft.finish(self.winners, "adjudicated")


class Expel(Command):
    """A kick, which during play is a resignation."""

    seat: int

    def __call__(self, draft: Draft) -> None:
        _require_unfinished(draft)
        _require_seat(draft, self.seat, "seat")
        if draft.game is None:
            leading.turn_out(draft, self.seat)
        else:
            leading.mark_kicked(draft, self.seat)
            quitting.quit(draft, self.seat, "resigned")


class Announce(Command):
    text: str

    def __call__(self, draft: Draft) -> None:
        draft.tell({"type": "announced", "text": self.text})


def _require_unfinished(draft: Draft) -> None:
    if draft.finished:
        raise Refused("not_playing", "the room has already finished")


def _require_seat(draft: Draft, seat: int, field: str) -> None:
    if not 0 <= seat < len(draft.seats):
        raise Refused("bad_request", f"`{field}` holds {seat}, but the seats are 0 to {len(draft.seats) - 1}")
