"""The ways, besides a plain refusal, in which a command comes to nothing."""

from astragal.refusal import Fault, Refused

GAME_ERRORS = (BaseException,)
"""What a game's code may raise without harming anything but its own command."""


class Duplicate(Exception):
    """The room has already accepted this key, in the update `seq`."""

    def __init__(self, seq: int) -> None:
        self.seq = seq


class GameFault(Fault):
    """A mistake in a game's code. Its cause may quote hidden state, so only the log shows that."""

    def __init__(self, game: str, mistake: str) -> None:
        super().__init__(f"the game {game!r} failed: {mistake}")

    @classmethod
    def raised(cls, game: str, method: str, error: BaseException) -> "GameFault":
        return cls(game, f"{method}() raised {type(error).__name__}")


class GearInUse(Refused):
    def __init__(self, player: str, game: str, room_id: str | None = None) -> None:
        where = f"room {room_id}" if room_id else "another room"
        why = f"gear for {game} is in use in {where} until {player} leaves it, or it finishes"
        super().__init__("illegal_action", why, "gear_in_use")
        self.player = player
        self._game = game

    def as_told_to(self, player: str) -> "GearInUse":
        """A room's id is its invitation, so other players do not learn it."""
        return self if player == self.player else GearInUse(self.player, self._game)


class Unsupported(Refused):
    """This node cannot open the room, though another may."""

    def __init__(self, why: str) -> None:
        super().__init__("unavailable", why)
