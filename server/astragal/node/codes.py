"""Giving a waiting room a short code, and finding the room by it."""

import secrets

from astragal.node.context import Context
from astragal.node.records import peek
from astragal.refusal import Refused, illegal
from astragal.room.codes import clean_code, random_code, shard_of
from astragal.room.ids import derived_id
from astragal.room.seats import seat_of

_GUESS_WINDOW = 60.0
_GUESSES_A_PLAYER, _GUESSES_AN_ADDRESS = 10, 30


async def code_of(context: Context, room_id: str, player: str) -> str:
    while True:
        config, state = await peek(context, room_id)
        if seat_of(state.seating, player) is None:
            raise Refused("not_seated", "only those who have a seat may ask for the room's code")
        if state.seating.status != "waiting":
            raise illegal("already_started", "a room has a code only while it waits")
        keys = context.store.keys.of_room(config.id)
        if code := await context.store.codes.code(keys, random_code(keys.shard)):
            return code


async def room_of(context: Context, given: str, player: str, address: str) -> str:
    """A guess is counted first and forgiven later, or many sent at once would all pass the limit."""
    store, guess, counted, wrong = context.store.codes, secrets.token_hex(8), [], False
    limits = {
        derived_id(b"guesser", player.encode()): _GUESSES_A_PLAYER,
        context.origin(address): _GUESSES_AN_ADDRESS,
    }
    try:
        for guesser, most in limits.items():
            if wait := await store.count_guess(guesser, guess, most, _GUESS_WINDOW):
                raise Refused("rate_limited", "too many wrong codes have been tried", retry_after=wait)
            counted.append(guesser)
        if room_id := await _look_up(context, given, player):
            return room_id
        wrong = True
        raise Refused("no_room", f"no room is waiting with the code {given[:40]!r}")
    finally:
        for guesser in () if wrong else counted:
            await store.forget_guess(guesser, guess)


async def _look_up(context: Context, given: str, player: str) -> str | None:
    code = clean_code(given)
    room_id = code and await context.store.codes.room_of(shard_of(code), code)
    if not room_id:
        return None
    try:
        seating = (await peek(context, room_id))[1].seating
    except Refused as refusal:
        if refusal.code != "no_room":
            raise
        return None
    # Whoever took the last seat may have lost the reply, and be asking again.
    return room_id if seating.status == "waiting" or seat_of(seating, player) is not None else None
