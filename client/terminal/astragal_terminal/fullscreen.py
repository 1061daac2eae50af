"""The screen for a person: the room redrawn in place, a log under it, and a line to type on."""

import asyncio
import codecs
import contextlib
import os
import re
import signal
import termios
import tty
from collections import deque
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from astragal_terminal.screens import Screen, printable

KEPT_LINES = 200
LONGEST_LINE = 4096

_KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)?|\r\n|.", re.DOTALL)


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
        self._shell_modes = termios.tcgetattr(0)

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        self._take_terminal()
        loop.add_reader(0, self._read_keys)
        loop.add_signal_handler(signal.SIGWINCH, self._repaint_all)
        loop.add_signal_handler(signal.SIGTSTP, self._suspend)
        try:
            yield
        finally:
            loop.remove_reader(0)
            loop.remove_signal_handler(signal.SIGTSTP)
            self._return_terminal()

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

    def _return_terminal(self) -> None:
        self._is_open = False
        with contextlib.suppress(OSError, termios.error):  # the terminal itself may be gone
            termios.tcsetattr(0, termios.TCSAFLUSH, self._shell_modes)
            self._write("\x1b[?1049l")

    def _suspend(self) -> None:
        self._return_terminal()
        signal.raise_signal(signal.SIGSTOP)
        self._take_terminal()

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
        visible = printable(self._line)[-width:]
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
            case _ if printable(key) == key and len(self._line) < LONGEST_LINE:
                self._line += key
