"""A reader's place in one stream of every shard, so that no clock decides what it has had."""

import base64
import binascii
import re
import zlib
from collections.abc import Container

from astragal.refusal import Refused

START = "0-0"
_PLACE = re.compile(r"\d{1,15}-\d{1,15}", re.ASCII)


def pack(places: list[str]) -> str:
    return base64.urlsafe_b64encode(zlib.compress(" ".join(places).encode())).decode().rstrip("=")


def unpack(cursor: str, route: str, sizes: Container[int]) -> list[str]:
    """How many places it has tells one route's cursor from another's."""
    try:
        unpacker = zlib.decompressobj()
        places = unpacker.decompress(base64.urlsafe_b64decode(cursor + "=="), 64 * 1024).decode().split(" ")
        if unpacker.eof and len(places) in sizes and all(map(_PLACE.fullmatch, places)):
            return places
    except (binascii.Error, zlib.error, ValueError):
        pass
    raise Refused("bad_request", f"`cursor` is not one that {route} gave")


def numbers(place: str) -> tuple[int, ...]:
    """To compare places by."""
    return tuple(map(int, place.split("-")))
