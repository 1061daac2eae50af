"""The files in which the private Redis keeps every write.

Redis takes a journal that was cut short for one whose last write a crash tore, and loads what is left. So
the length that it has reached is noted beside it.
"""

import contextlib
import logging
import os
from collections.abc import Callable
from pathlib import Path

from astragal.config import SetupError

JOURNAL = "appendonlydir"

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / JOURNAL
        self._note = self._folder / "confirmed"
        self._before_loading: dict[str, int] = {}

    def check(self) -> None:
        """Before Redis loads it. Raises SetupError if confirmed writes are missing."""
        for name in self._lengths():
            _trim_unwritten_tail(self._folder / name)
        self._before_loading = self._lengths()
        for name, length in self._before_loading.items():
            if length < (confirmed := self._noted(name)):
                raise SetupError(
                    f"{self._folder / name} was cut from {confirmed} bytes to {length}, so confirmed moves "
                    f"are missing. Restore a back-up, or delete {self._note} to go on without them."
                )

    def report_dropped(self) -> None:
        """Once Redis has loaded it."""
        for name, length in self._lengths().items():
            if length < self._before_loading.get(name, 0):
                log.warning("%s ended in the middle of a write, which is dropped", self._folder / name)

    def note_length(self, is_synced: Callable[[], bool]) -> None:
        """A note that is old or lost only promises less, so it is neither synced nor sure to be written."""
        with contextlib.suppress(OSError):
            lengths = self._lengths()
            if is_synced():
                draft = self._note.with_suffix(".new")
                draft.touch(0o600)
                draft.write_text("".join(f"{name} {length}\n" for name, length in lengths.items()))
                draft.replace(self._note)

    def _noted(self, name: str) -> int:
        try:
            return int(dict(line.split() for line in self._note.read_text().splitlines())[name])
        except (FileNotFoundError, KeyError, ValueError):
            return 0

    def _lengths(self) -> dict[str, int]:
        return {path.name: path.stat().st_size for path in self._folder.glob("*.incr.aof")}


def _trim_unwritten_tail(path: Path) -> None:
    """Redis drops a half-written last command by itself, but not the zeros that a power cut can leave.

    A whole command ends in a newline, so no confirmed write is among them.
    """
    with path.open("r+b") as file:
        size = end = file.seek(0, os.SEEK_END)
        kept = b""
        while end and not kept:
            start = file.seek(max(0, end - 65_536))
            kept = file.read(end - start).rstrip(b"\0")
            end = start + len(kept)
        if end < size:
            file.truncate(end)
