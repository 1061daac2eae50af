"""Where lines go and come from, and the plain screen for pipes and logs."""

import asyncio
import contextlib
import os
import re
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

# Control codes, line separators and the marks that reorder text could forge or hide other lines.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_IN_ASCII = str.maketrans("┌┬┐├┼┤└┴┘─│●◆✿▲△→·…\N{NO-BREAK SPACE}", "+++++++++-|O#*^.>-~ ")


def printable(text: str) -> str:
    return _UNSAFE.sub("\N{REPLACEMENT CHARACTER}", text)


class Screen(ABC):
    """Every line passes through `_render`, so nobody's text can act on the terminal."""

    scripted = False
    """Whether lines come from a program or a file, and so may arrive long before their turn."""
    live = False
    """Whether it is redrawn in place, so that clocks can tick."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._typed: asyncio.Queue[str | None] = asyncio.Queue(0 if self.live else 1)

    @abstractmethod
    def open(self) -> contextlib.AbstractContextManager[None]: ...

    @abstractmethod
    def say(self, line: Text) -> None: ...

    @abstractmethod
    def show(self, heading: Text, picture: list[Text]) -> None: ...

    def explain(self, lines: list[Text]) -> None:
        """Show a page that was asked for."""
        for line in lines:
            self.say(line)

    async def read(self) -> str | None:
        """The next line that was typed, or None at the end of the input."""
        return await self._typed.get()

    def _render(self, line: Text, wrap: bool) -> list[str]:
        line = line.copy()
        line.plain = printable(line.plain)
        if self._console.options.ascii_only:
            line.plain = line.plain.translate(_IN_ASCII)
        with self._console.capture() as capture:
            self._console.print(line, soft_wrap=not wrap)
        return capture.get().removesuffix("\n").split("\n")

    def _write(self, text: str) -> None:
        encoding = self._console.encoding
        try:
            self._console.file.write(text.encode(encoding, "replace").decode(encoding))
            self._console.file.flush()
        except BrokenPipeError:  # as after `| head`: nobody reads on, so stop as if asked to
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            signal.raise_signal(signal.SIGINT)


class PlainScreen(Screen):
    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        self.scripted = not os.isatty(0)
        threading.Thread(target=self._read_input, args=[asyncio.get_running_loop()], daemon=True).start()
        yield

    def say(self, line: Text) -> None:
        self._write(self._render(line, wrap=False)[0].replace("\N{NO-BREAK SPACE}", " ").rstrip() + "\n")

    def show(self, heading: Text, picture: list[Text]) -> None:
        self.explain([Text(), *picture])

    def _read_input(self, loop: asyncio.AbstractEventLoop) -> None:
        def hand_over(line: str | None) -> None:
            taken = threading.Event()
            loop.call_soon_threadsafe(
                lambda: loop.create_task(self._typed.put(line)).add_done_callback(lambda _: taken.set())
            )
            taken.wait()

        with contextlib.suppress(RuntimeError):  # the loop has closed
            # Not sys.stdin: Python cannot exit cleanly while a thread waits on that.
            with (
                contextlib.suppress(OSError),
                open(0, encoding="utf-8-sig", errors="replace", closefd=False) as lines,
            ):
                for line in lines:
                    hand_over(line)
            hand_over(None)
