"""The `astragal` command in real processes."""

import secrets
import subprocess
import sys

from tests.support.processes import Process, clean_env, free_port, is_free, living_processes
from tests.support.waiting import DEADLINE, wait_until

ASTRAGAL = (sys.executable, "-m", "astragal")


def fresh_prefix():
    return f"test{secrets.token_hex(4)}"


def run_astragal(*arguments, env=None, **options):
    """Run a command to its end; the result has `returncode`, `stdout` and `stderr`."""
    command = [*ASTRAGAL, *map(str, arguments)]
    options.setdefault("timeout", 2 * DEADLINE)
    return subprocess.run(command, env=clean_env(env), capture_output=True, text=True, **options)


def refusal(*arguments, **options):
    """The one line with which a command fails."""
    result = run_astragal(*arguments, **options)
    assert result.returncode in (1, 2), result
    (message,) = result.stderr.splitlines()
    return message


class Node(Process):
    """`astragal serve`, with no rate limit and no bot delay unless `flags` or `env` set them.

    Without a `redis_url` it runs a private Redis in `data_dir`.
    """

    def __init__(self, *flags, redis_url=None, prefix="astragal", port=None, env=None, cwd=None):
        super().__init__(cwd=cwd)
        self.port = port or free_port()
        self.url = f"ws://127.0.0.1:{self.port}/ws"
        self.http = f"http://127.0.0.1:{self.port}"
        self.redis_url = redis_url
        self.prefix = prefix
        self.data_dir = self.folder / "data"
        self.env = {"ASTRAGAL_RATE_LIMIT": "0", "ASTRAGAL_BOT_DELAY": "0", "TMPDIR": str(self.folder)}
        self.env |= env or {}
        store = ["--redis-url", redis_url] if redis_url else ["--data-dir", self.data_dir]
        self.command = [*ASTRAGAL, "serve", "--port", self.port, "--prefix", prefix, *store, *flags]

    def is_ready(self):
        return "Listening on" in self.log(latest=True)

    def restart(self):
        self.kill()
        wait_until(lambda: is_free(self.port))  # Its workers may still be closing their sockets.
        return self.start()

    def workers(self):
        """The pids of the processes that `--workers` started."""
        children = {
            pid: command for pid, (parent, _, command) in living_processes().items() if parent == self.pid
        }
        return {pid for pid, command in children.items() if "spawn_main" in command}
