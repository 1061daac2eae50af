"""What the creator of a tournament may choose."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from astragal.game import Options

System = Literal["knockout", "round_robin", "swiss"]

MOST_ROUNDS = 15
_CLOCK, _START_WITHIN, _ROUND_WITHIN = {"per_move": 60}, 120, 6 * 3600.0


class TournamentOptions(Options):
    """Up to `players` entrants meet in matches of `game`, each of which is a room with these `options`."""

    game: str = "ur"
    options: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)
    system: System = "knockout"
    players: Annotated[int, Meta(ge=2, le=64)] = 8
    rounds: Annotated[int, Meta(ge=1, le=MOST_ROUNDS)] | None = None
    round_within: Annotated[float, Meta(ge=0.1, le=365 * 86_400)] | None = None
    rated: bool = False

    def __post_init__(self) -> None:
        if self.game == "tournament":
            raise ValueError("`game` is what the matches are played in, so it cannot be a tournament")
        if self.system == "round_robin" and self.players > MOST_ROUNDS + 1:
            raise ValueError(f"a round robin takes up to {MOST_ROUNDS + 1} `players`")
        if self.rounds is not None and self.system != "swiss":
            raise ValueError("`rounds` is for the system swiss: the others have as many as they need")
        if self.rounds is not None and self.rounds > (most := rounds_to_meet_all(self.players)):
            raise ValueError(f"{self.players} players can play {most} `rounds` without meeting twice")
        # A game that sets no turns runs no clock. But whoever chooses a clock may want a round to take weeks.
        if self.options.get("clock") is None:
            self.options["clock"], self.round_within = dict(_CLOCK), self.round_within or _ROUND_WITHIN
        if self.options.get("start_within") is None:
            self.options["start_within"] = _START_WITHIN
        if "rated" in self.options:
            raise ValueError("`rated` is an option of the tournament, and not one of its matches' `options`")

    def count_rounds(self, entrants: int) -> int:
        to_find_a_winner = (entrants - 1).bit_length()
        if self.system == "round_robin":
            return rounds_to_meet_all(entrants)
        return min(self.rounds or to_find_a_winner, rounds_to_meet_all(entrants))

    def of_match(self, rated: bool) -> dict[str, Any]:
        return {**self.options, "rated": True} if rated else self.options


def rounds_to_meet_all(entrants: int) -> int:
    return entrants - 1 + entrants % 2
