"""Remembered guests. A running terminal locks its own, so a second terminal is a second player."""

import contextlib
import fcntl
import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

import msgspec

from astragal_client import http_url

KEPT_TOKENS = 5
KEPT_ROOMS = 100


class Guest(msgspec.Struct):
    tokens: dict[str, str] = {}
    """By player id, the latest last. A refused one is kept: the server may get its old data back."""
    name: str | None = None
    """The name that its user chose, if any."""
    terminal: str | None = None
    rooms: list[str] = []
    """Where it has had a seat, the latest last."""


class Identity:
    """A guest, and the file that keeps it. With no file it lasts as long as the process."""

    def __init__(self, guest: Guest, path: Path | None, warn: Callable[[str], None]) -> None:
        self.guest = guest
        self._path = path
        self._warn = warn

    def remember(self, player: str, token: str, room: str | None = None) -> None:
        guest = self.guest
        guest.terminal = _this_terminal()
        guest.tokens.pop(player, None)
        guest.tokens = dict([*guest.tokens.items(), (player, token)][-KEPT_TOKENS:])
        if room:
            guest.rooms = [*(other for other in guest.rooms if other != room), room][-KEPT_ROOMS:]
        if self._path is None:
            return
        try:
            descriptor, draft = tempfile.mkstemp(dir=self._path.parent)  # readable by its owner alone
            with os.fdopen(descriptor, "wb") as file:
                file.write(msgspec.json.format(msgspec.json.encode(guest)) + b"\n")
            Path(draft).replace(self._path)
        except OSError as error:
            self._path = None
            self._warn(_cannot_remember(error))


def folder_for(server: str) -> Path:
    """One folder a server, so that no server is ever shown another's token."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    address = http_url(server).lower().replace("//localhost:", "//127.0.0.1:")
    return Path(state, "astragal", "players", quote(address.replace("://", "-").replace(":", "-"), safe=""))


def guests_in(folder: Path, warn: Callable[[str], None]) -> dict[Path, Guest]:
    """Also those that other terminals are using."""
    return {path: guest for path in sorted(folder.glob("*.json")) if (guest := _read(path, warn))}


@contextlib.contextmanager
def claim(
    folder: Path, room: str | None, name: str | None, warn: Callable[[str], None]
) -> Iterator[Identity]:
    """Hold the guest that suits best among those that no other terminal is using."""
    with contextlib.ExitStack() as held:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = next(path for path in _candidates(folder, room, name, warn) if _lock(path, held))
            identity = Identity(_read(path, warn) or Guest(), path, warn)
        except OSError as error:
            warn(_cannot_remember(error))
            identity = Identity(Guest(), None, warn)
        identity.guest.name = name or identity.guest.name
        yield identity


def _candidates(
    folder: Path, room: str | None, name: str | None, warn: Callable[[str], None]
) -> Iterator[Path]:
    terminal = _this_terminal()

    def fit(guest: Guest) -> tuple[bool, ...]:
        return room in guest.rooms, bool(name) and guest.name == name, guest.terminal == terminal

    known = guests_in(folder, warn)
    # Someone who gives another name is another person, and must not land in this one's seat.
    mine = [path for path, guest in known.items() if not name or (guest.name or name).lower() == name.lower()]
    yield from sorted(mine, key=lambda path: fit(known[path]), reverse=True)
    for number in itertools.count(1):
        if not (path := folder / f"{number}.json").exists():
            yield path


def _lock(path: Path, held: contextlib.ExitStack) -> bool:
    """The system lifts the lock when this process ends, however it ends."""
    descriptor = os.open(path.with_suffix(".lock"), os.O_CREAT | os.O_RDWR, 0o600)
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _read(path: Path, warn: Callable[[str], None]) -> Guest | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Guest)
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        kept = path.replace(path.with_suffix(".damaged"))
        warn(f"{path} is damaged ({error}), so its player is forgotten. The file is kept as {kept.name}.")
        return None


def _this_terminal() -> str | None:
    return os.ttyname(0) if os.isatty(0) else None


def _cannot_remember(error: OSError) -> str:
    return f"Your seat will not be remembered once you quit: {error}"
