"""What a room does when a player has been away for a while, and when they are back."""

from astragal.room import rematch, shares
from astragal.room.commands import Command
from astragal.room.config import Config
from astragal.room.draft import Draft
from astragal.room.state import BOT_PREFIX, State

AWAY_AFTER = 10.0


def watched(config: Config, state: State) -> dict[str, bool]:
    """The players whose presence matters to the room, and whether it takes each to be there."""
    seating = state.seating
    if seating.status != "playing" or "on_presence" not in config.definition.hooks:
        return dict.fromkeys(seating.lapsing, True)
    seated = (seat.player for seat in seating.seats if seat and not seat.player.startswith(BOT_PREFIX))
    people = seating.away if seating.paused else seated  # People pause in order to go away.
    # One who has used up their share by coming and going stays away.
    return {
        player: player not in seating.away
        for player in people
        if player not in seating.away or not shares.has_used(config, state, player)
    }


class Attend(Command):
    """For a watched player who has been away for `AWAY_AFTER`, or is back."""

    player: str
    online: bool

    def __call__(self, draft: Draft) -> None:
        draft.sender = self.player
        if draft.finished:
            rematch.withdraw(draft, self.player)
            return
        others = tuple(player for player in draft.state.seating.away if player != self.player)
        draft.change_seating(away=others if self.online else (*others, self.player))
        for seat in draft.seats_of(self.player):
            if draft.game is not None and not draft.finished:
                draft.tell({"type": "back" if self.online else "away", "seat": seat})
                draft.call_game(draft.game.on_presence, seat, self.online)
