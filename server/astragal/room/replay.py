"""Playing a room's history again with today's code, to see the room as it was after any update."""

from typing import NamedTuple

from astragal.refusal import Refused, illegal
from astragal.room.commands import decode_command
from astragal.room.config import Config
from astragal.room.room import Room
from astragal.room.update import Update


class Difference(NamedTuple):
    seq: int
    why: str


class Replay:
    def __init__(self, config: Config) -> None:
        self.room = Room.empty(config)
        self.differs: Difference | None = None
        """The first update that has not come out as it was stored."""

    def follow(self, stored: Update) -> bool:
        """Play the next update. False if today's code cannot, and the replay ends before it."""
        if not stored.command:
            raise illegal("no_commands", f"update {stored.seq} was stored by a release that kept no commands")
        try:
            self.room, update = self.room.apply(decode_command(stored.command), stored.at)
        except Exception as error:  # The room may by now be one that this command was never meant for.
            why = error.message if isinstance(error, Refused) else "it does not fit the room"
            self._note(stored, f"its command cannot be played: {why}")
            return False
        if (update.public, update.hidden) != (stored.public, stored.hidden):
            self._note(stored, "its events are not those that were sent")
        elif stored.checksum not in (b"", update.checksum):
            self._note(stored, "the game's view is not the one that was sent")
        return True

    def _note(self, stored: Update, why: str) -> None:
        self.differs = self.differs or Difference(stored.seq, why)
