"""Where lines go and come from: a full screen for a person, or plain lines for pipes and logs."""

import asyncio
import codecs
import contextlib
import os
import re
import signal
import sys
import termios
import threading
import tty
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

KEPT_LINES = 200
LONGEST_LINE = 4096

# Control codes, line separators and the marks that reorder text could forge or hide other lines.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_IN_ASCII = str.maketrans("┌┬┐├┼┤└┴┘─│●◆✿▲△→·…\N{NO-BREAK SPACE}", "+++++++++-|O#*^.>-~ ")
_KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)?|\r\n|.", re.DOTALL)


def harmless(text: str) -> str:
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
        line.plain = harmless(line.plain)
        if self._console.options.ascii_only:
            line.plain = line.plain.translate(_IN_ASCII)
        with self._console.capture() as capture:
            self._console.print(line, soft_wrap=not wrap)
        return capture.get().removesuffix("\n").split("\n")

    def _write(self, text: str) -> None:
        encoding = self._console.encoding
        self._console.file.write(text.encode(encoding, "replace").decode(encoding))
        self._console.file.flush()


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


class FullScreen(Screen):
    live = True

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._log: deque[Text] = deque(maxlen=KEPT_LINES)
        self._heading = Text()
        self._picture: list[Text] = []
        self._page: list[Text] = []
        self._line = self._last_line = ""
        self._decoder = codecs.getincrementaldecoder(console.encoding)("replace")
        self._painted: list[str] = []
        self._is_open = False

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        modes = termios.tcgetattr(0)
        self._take_terminal()
        loop.add_reader(0, self._read_keys)
        loop.add_signal_handler(signal.SIGWINCH, self._repaint_all)
        loop.add_signal_handler(signal.SIGCONT, self._take_terminal)
        try:
            yield
        finally:
            self._is_open = False
            loop.remove_reader(0)
            loop.remove_signal_handler(signal.SIGCONT)
            with contextlib.suppress(OSError, termios.error):  # the terminal itself may be gone
                termios.tcsetattr(0, termios.TCSAFLUSH, modes)
                self._write("\x1b[?1049l")

    def say(self, line: Text) -> None:
        self._log.append(line)
        if not self._is_open:
            self._write(self._render(line, wrap=False)[0] + "\n")

    def show(self, heading: Text, picture: list[Text]) -> None:
        self._heading, self._picture = heading, picture
        self._paint()

    def explain(self, lines: list[Text]) -> None:
        self._page = [*lines, Text(), Text("Press Enter to go back.", "dim")]
        self._paint()

    def _take_terminal(self) -> None:
        tty.setcbreak(0, termios.TCSANOW)
        self._write("\x1b[?1049h")
        self._is_open = True
        self._repaint_all()

    def _repaint_all(self) -> None:
        self._painted = []
        self._paint()

    def _paint(self) -> None:
        if not self._is_open:
            return
        width, height = self._console.size
        heading = self._heading.copy()
        heading.truncate(width, overflow="ellipsis")
        upper = [heading, Text(), *(self._page or self._picture), Text("─" * width, "dim")]
        rows = [row for line in upper for row in self._render(line, wrap=True)]
        if len(rows) > height - 3:  # keep the last of the picture, which says what to do, and some log
            rows = rows[:1] + rows[len(rows) - max(0, height - 4) :]
        room_for_log = max(0, height - 1 - len(rows))
        recent = list(self._log)[max(0, len(self._log) - room_for_log) :]
        log = [row for line in recent for row in self._render(line, wrap=True)]
        rows += log[max(0, len(log) - room_for_log) :]
        rows += [""] * (height - 1 - len(rows))
        visible = harmless(self._line)[-width:]
        while visible and cell_len(visible) > width - 3:
            visible = visible[1:]
        changed = [
            (number, row) for number, row in enumerate(rows) if self._painted[number : number + 1] != [row]
        ]
        self._painted = rows
        changed.append((height - 1, f"> {visible}"))
        self._write("".join(f"\x1b[{number + 1};1H\x1b[2K{row}" for number, row in changed))

    def _read_keys(self) -> None:
        try:
            data = os.read(0, LONGEST_LINE)
        except OSError:
            data = b""
        if not data:
            asyncio.get_running_loop().remove_reader(0)
            self._typed.put_nowait(None)
            return
        for key in _KEY.findall(self._decoder.decode(data)):
            self._press(key)
        self._paint()

    def _press(self, key: str) -> None:
        match key:
            case "\n" | "\r" | "\r\n":
                if self._line or not self._page:
                    self._typed.put_nowait(self._line)
                self._page, self._line, self._last_line = [], "", self._line or self._last_line
            case "\x7f" | "\b":
                self._line = self._line[:-1]
            case "\x15":  # Ctrl-U
                self._line = ""
            case "\x17":  # Ctrl-W
                self._line = re.sub(r"\S*\s*$", "", self._line, count=1)
            case "\x0c":  # Ctrl-L
                self._painted = []
            case "\x04" if not self._line:  # Ctrl-D
                self._typed.put_nowait(None)
            case "\x1b[A" | "\x1bOA":  # up
                self._line = self._last_line
            case _ if not _UNSAFE.match(key) and len(self._line) < LONGEST_LINE:
                self._line += key


def choose_screen() -> Screen:
    console = Console(highlight=False)
    is_a_person = os.isatty(0) and sys.stdout.isatty() and not console.is_dumb_terminal
    return FullScreen(console) if is_a_person else PlainScreen(console)
