"""A server's address and a room's link, in whatever form people paste them."""

import re
from urllib.parse import quote, unquote, urlsplit, urlunsplit

DEFAULT_URL = "ws://127.0.0.1:8000/ws"

_HTTP_SCHEMES = {"ws": "http", "wss": "https", "http": "http", "https": "https"}
_ROOM_PATH = re.compile(r"/(?:r/([^/]+)|api/rooms/([^/]+)/record)$", re.IGNORECASE)


def http_url(address: str) -> str:
    """The server's root, with no final slash, from `host:port`, any URL of it or a room's link."""
    text = address.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        usable = parts.scheme in _HTTP_SCHEMES and parts.port != 0 and (parts.hostname or "").encode("idna")
    except ValueError:
        usable = False
    if not usable or not text.isprintable() or " " in text:
        raise ValueError(f"{address!r} is not a server's address, such as {DEFAULT_URL}")
    path = _ROOM_PATH.sub("", parts.path.rstrip("/")).removesuffix("/ws")
    return urlunsplit((_HTTP_SCHEMES[parts.scheme], parts.netloc, path, "", ""))


def socket_url(address: str) -> str:
    """The server's websocket, from anything that `http_url` takes."""
    return f"ws{http_url(address).removeprefix('http')}/ws"


def room_link(address: str, room: str) -> str:
    return f"{http_url(address)}/r/{quote(room, safe='')}"


def as_code(room: str) -> str | None:
    """The short code that this spells, if it is one. An id is longer."""
    code = re.sub(r"[\s-]", "", room)
    return code if re.fullmatch("[0-9a-z]{6}", code) else None


def split_link(room: str) -> tuple[str | None, str]:
    """The server (None for a bare id) and the room's id, from an id, a link or a record's URL."""
    text = room.strip()
    if "/" not in text:
        return None, text.lower()
    found = _ROOM_PATH.search(re.split("[?#]", text)[0].rstrip("/"))
    if not found:
        raise ValueError(f"{room!r} is neither a room's id nor its link, which ends in /r/ID")
    return http_url(text), unquote(found[1] or found[2]).strip().lower()
