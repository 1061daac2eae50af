"""`astragal play` and `astragal watch` in real processes, on a pipe or a pseudo-terminal."""

import contextlib
import os
import pty
import re
import subprocess
import threading

from tests.support.nodes import ASTRAGAL
from tests.support.processes import clean_env
from tests.support.waiting import DEADLINE, wait_until


class Terminal:
    """A context manager. Its remembered players are under `home`."""

    def __init__(self, *arguments, home, tty=False, env=None):
        settings = {"XDG_STATE_HOME": str(home), "TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
        env = clean_env(settings | {"PYTHONUTF8": "1"} | (env or {}))
        if tty:
            self.output_end, theirs = pty.openpty()
            self._input_end, their_input, their_output = os.dup(self.output_end), theirs, os.dup(theirs)
        else:
            their_input, self._input_end = os.pipe()
            self.output_end, their_output = os.pipe()
        command = [*ASTRAGAL, *map(str, arguments)]
        self.process = subprocess.Popen(
            command, env=env, stdin=their_input, stdout=their_output, stderr=their_output
        )
        os.close(their_input)
        os.close(their_output)
        self._received = bytearray()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.end_input()
        os.close(self.output_end)

    @property
    def output(self):
        return self._received.decode(errors="replace")

    @property
    def link(self):
        return self.expect(r"(http://\S+/r/\w+)\s")[1]

    def type(self, *lines):
        os.write(self._input_end, "".join(f"{line}\n" for line in lines).encode())

    def end_input(self):
        if self._input_end is not None:
            os.close(self._input_end)
            self._input_end = None

    def expect(self, pattern, timeout=DEADLINE):
        """The first match in all that it has printed."""
        try:
            return wait_until(lambda: re.search(pattern, self.output), timeout, pattern)
        except AssertionError as error:
            raise AssertionError(f"{error}; it printed:\n{self.output[-3000:]}") from None

    def wait(self):
        """Its exit status, once all its output is in."""
        status = self.process.wait(2 * DEADLINE)
        self._reader.join()
        return status

    def kill(self):
        self.process.kill()
        self.wait()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.output_end, 65536):
                self._received += data
