"""Room ids. One cannot be guessed, so it is the invitation; its first two characters name its shard."""

import hmac
import re
import secrets

from astragal.refusal import Refused
from astragal.shards import SHARDS

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_RANDOM_CHARACTERS = 14
_ID = re.compile(r"[0-9a-z]{3,32}")


def random_id() -> str:
    return _spell(secrets.token_bytes(1 + _RANDOM_CHARACTERS))


def derived_id(key: bytes, message: bytes) -> str:
    """The same id on every node that has the key."""
    return _spell(hmac.digest(key, message, "sha256"))


def successor_id(seed: bytes) -> str:
    """The id of a room's rematch. No draw's message is this short, so it gives no draw away."""
    return derived_id(seed, b"rematch")


def clean_id(given: str) -> str:
    """An id as a person typed it. Whatever comes back is safe in a Redis key."""
    room_id = given.strip().lower()
    if not _ID.fullmatch(room_id):
        raise no_room(given)
    return room_id


def no_room(room_id: str) -> Refused:
    return Refused("no_room", f"there is no room {room_id[:40]!r}: the id is wrong, or the room has expired")


def _spell(noise: bytes) -> str:
    letters = (_ALPHABET[byte % len(_ALPHABET)] for byte in noise[1 : 1 + _RANDOM_CHARACTERS])
    return SHARDS[noise[0] % len(SHARDS)] + "".join(letters)
