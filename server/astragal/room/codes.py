"""Short codes for waiting rooms. A code spells a number, whose remainder names its room's shard."""

import re
import secrets

from astragal.shards import SHARDS

# No vowels, so no words; and nothing that is taken for 0 or 1.
_ALPHABET = "23456789BCDFGHJKMNPQRSTVWXYZ"
_LENGTH = 6
_BASE = len(_ALPHABET)
_CODE = re.compile(f"[{_ALPHABET}]{{{_LENGTH}}}")


def random_code(shard: str) -> str:
    number = secrets.randbelow(_BASE**_LENGTH // len(SHARDS)) * len(SHARDS) + SHARDS.index(shard)
    return "".join(_ALPHABET[number // _BASE**place % _BASE] for place in range(_LENGTH))


def shard_of(code: str) -> str:
    number: int = sum(_ALPHABET.index(character) * _BASE**place for place, character in enumerate(code))
    return SHARDS[number % len(SHARDS)]


def clean_code(given: str) -> str | None:
    """A code as a person typed it. Whatever comes back is safe in a Redis key."""
    code = re.sub(r"[\s-]", "", given).upper()
    return code if _CODE.fullmatch(code) else None
