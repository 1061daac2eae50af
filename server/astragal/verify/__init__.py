"""Checking a room's record, for `astragal verify`. docs/dice.md says what that proves."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from astragal.game import Game
from astragal.games.ur import Ur
from astragal.verify.commands import Replayed, replay_commands
from astragal.verify.reading import Unreadable, check_shape, events_of
from astragal.verify.replay import Replay
from astragal_client.errors import BadRecord
from astragal_client.records import DiceCheck, Record, Witness, check_dice

__all__ = ["Report", "verify"]

_ON_THE_SERVERS_WORD = {
    "resigned": "that the loser did resign",
    "timeout": "that the loser's time had run out",
    "closed": "that the operator closed the room",
    "limit": "that the room had reached its limit of updates",
    "aborted": "that a first move was 30 s late, and the other player aborted",
    "adjudicated": "that its backend decided the result",
    "no_show": "that the time to come and make a first move had run out",
}


@dataclass
class Report:
    """What was found right in a record with nothing wrong, and what could not be checked."""

    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    complete: bool = False
    """Whether every throw was recomputed and every move replayed."""


def verify(record: Record, commitment: str | None = None, game: type[Game] | None = None) -> Report:
    """Raises `BadRecord`, which names the first thing that is wrong.

    `commitment` is one seen during play, and `game` the code of a game other than Ur.
    """
    check_shape(record)
    if game is not None and game.name != record["room"]["game"]:
        raise Unreadable(f"the record is of `{record['room']['game']:.64}`, and --game is `{game.name}`")
    if commitment is not None:
        Witness(commitment).confirm(record)
    replay = _replay(record) if record["room"]["game"] == Ur.name else None
    dice = check_dice(record)
    _check_ending(record)
    if replay:
        replay.compare_room()
    is_playable = dice.revealed and not replay and events_of(record, "started")
    replayed = replay_commands(record, game) if game and is_playable else None
    return _report(record, dice, replayed, commitment_seen=commitment is not None)


def _replay(record: Record) -> Replay:
    replay, updates = Replay(record), record["updates"]
    for count, update in enumerate(updates, 1):
        try:
            replay.follow(update["events"])
        except BadRecord as fault:
            # A gap, a false seed or a false throw up to here comes first, and is likely the cause.
            ending = {"seq": count + 1, "events": events_of(record, "finished")}
            check_dice({**record, "updates": [*updates[:count], ending]})
            raise BadRecord(f"update {count}: {fault}") from None
    return replay


def _check_ending(record: Record) -> None:
    room, endings = record["room"], events_of(record, "finished")
    if not record["updates"]:
        raise BadRecord("update 1 is missing: the record has none")
    if len(endings) > 1:
        raise BadRecord(f"the room finishes {len(endings)} times")
    if room["status"] == "finished" and not endings:
        last = len(record["updates"])
        raise BadRecord(f"the room has finished, but the record stops at update {last} with no `finished`")
    if endings and room["status"] != "finished":
        raise BadRecord(f"the room's status is {room['status']}, but the record has its `finished`")
    claimed, told = _outcome(room["result"]), _outcome(endings[0] if endings else None)
    if claimed != told:
        raise BadRecord(f"the room's result is {claimed}, but its updates give {told}")


def _outcome(result: dict[str, Any] | None) -> str:
    return "none" if result is None else f"winners {result.get('winners')} by {result.get('how')!r}"


def _report(record: Record, dice: DiceCheck, replayed: Replayed | None, commitment_seen: bool) -> Report:
    room = record["room"]
    is_ur = room["game"] == Ur.name
    complete = is_ur and dice.revealed if replayed is None else not replayed.stopped
    report = Report([f"{_count(len(record['updates']), 'update')}, with no gap"], [], complete)
    checked, unchecked = report.checked.append, report.unchecked.append
    if commitment_seen:
        checked("the commitment is the one that you gave")
    if dice.revealed:
        checked(f"the seed matches the commitment {room['commitment']}")
    elif room["result"]:
        unchecked("the seed and its draws: this game keeps its seed, which would give away its secrets")
    else:
        unchecked("the seed and its draws: the seed is secret until the room finishes")
    if is_ur:
        if dice.revealed:
            entropy = _count(dice.entropies, "entropy string")
            checked(f"{_count(dice.throws, 'throw')}, recomputed from the seed and {entropy}")
        checked(f"{_replayed(record)}, replayed through the rules")
    elif replayed:
        checked(f"{_count(replayed.draws, 'draw')}, recomputed from the seed and the players' entropy")
        checked(f"{_count(replayed.updates, 'update')}, replayed through the game's code")
        if replayed.stopped:
            unchecked(f"the rest, because {replayed.stopped}")
    else:
        needed = "its code in --game" if dice.revealed else "its seed"
        unchecked(f"the draws, moves and result of `{room['game']}`: replaying them needs {needed}")
    if (is_ur or replayed) and room["result"] and (claim := _ON_THE_SERVERS_WORD.get(room["result"]["how"])):
        unchecked(f"{claim}, for which there is only the server's word")
    if dice.revealed and not commitment_seen:
        unchecked("that this commitment was shown during play: give the one you saw with --commitment")
    return report


def _replayed(record: Record) -> str:
    seen = Counter(event["type"] for update in record["updates"] for event in update["events"])
    errands = sum(seen[f"gear_{deed}"] for deed in ("bought", "held", "ran", "refilled"))
    extras = {"takeback": seen["took_back"], "gear action": errands}
    played = ", ".join([_count(seen["moved"], "move"), *(_count(n, noun) for noun, n in extras.items() if n)])
    return f"{played} in {_count(seen['game_started'], 'game')}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
