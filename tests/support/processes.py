"""Child processes that can be killed and frozen, and that never outlive the test run."""

import collections
import contextlib
import os
import random
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.waiting import DEADLINE, wait_until

_claims = collections.deque()


def free_port():
    """A loopback port that stays free while its server is down for a restart.

    It lies below the range of outgoing connections, and its UDP twin is held as a claim against other runs.
    """
    while True:
        address = ("127.0.0.1", random.SystemRandom().randrange(12_000, 32_000))
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(address)
            socket.create_server(address).close()
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        if len(_claims) > 200:
            _claims.popleft().close()
        return address[1]


def is_free(port):
    with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def clean_env(extra=None):
    """This process's environment without a developer's own Astragal settings.

    Bytecode is always cached: compiling it anew takes most of the start of each of a thousand processes.
    """
    ours = ("ASTRAGAL_", "REDIS_URL", "PORT", "PROMETHEUS_", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | (extra or {})


def living_processes():
    """The `(parent, group, command)` of every process that has not ended, by pid."""
    table = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,pgid=,stat=,command="], errors="replace")
    rows = [line.split(None, 4) for line in table.splitlines()]
    return {int(row[0]): (int(row[1]), int(row[2]), row[-1]) for row in rows if not row[3].startswith("Z")}


class Process:
    """A command in a process group of its own, with a scratch `folder`. A context manager that starts it."""

    def __init__(self, command=(), env=None, cwd=None):
        self.command = list(command)
        self.env = env
        self.cwd = cwd
        self._scratch = tempfile.TemporaryDirectory(prefix="astragal-test-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        self._log = self.folder / "output.log"
        self._log.touch()
        self._log_start = 0
        self._child = None
        self._reaper = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    def log(self, latest=False):
        """Everything it wrote to stdout and stderr: in all its runs, or in the `latest`."""
        return self._log.read_bytes()[self._log_start if latest else 0 :].decode(errors="replace")

    def group(self):
        """The pids that are left in its process group."""
        return {pid for pid, (_, group, _) in living_processes().items() if group == self.pid}

    def is_ready(self):
        return True

    def launch(self):
        """Start it without waiting until it is ready."""
        self.kill()
        self._log_start = self._log.stat().st_size
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                [str(word) for word in self.command],
                env=clean_env(self.env),
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        # Its input closes even if the test run is killed, and it then takes the group along.
        self._reaper = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; kill -s KILL -- -{self.pid}"],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return self

    def start(self):
        self.launch()
        wait_until(lambda: not self.running or self.is_ready(), 2 * DEADLINE, f"{self.command} to start")
        assert self.running, f"{self.command} exited with {self._child.returncode}:\n{self.log(latest=True)}"
        return self

    def restart(self):
        """Kill it if it runs, and start it again on the same port and data."""
        return self.start()

    def wait(self, timeout=DEADLINE):
        """Its exit status."""
        return self._child.wait(timeout)

    def send_signal(self, number):
        """Signal the first process alone."""
        self._child.send_signal(number)

    def signal_group(self, number):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def terminate(self):
        """SIGTERM; returns the exit status."""
        self.send_signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        """SIGKILL to the whole group."""
        if self._reaper is not None:
            self.signal_group(signal.SIGKILL)
            self._reaper.kill()
            self._reaper.communicate()
            self._reaper = None
            self.wait()

    def freeze(self):
        self.signal_group(signal.SIGSTOP)

    def thaw(self):
        self.signal_group(signal.SIGCONT)

    def close(self):
        self.kill()
        self._scratch.cleanup()
