"""Other people's applications, with a server mounted under /games."""

import sys
from pathlib import Path

from tests.support.processes import Process, free_port

EXAMPLES = Path(__file__).parents[2] / "examples"


class EmbeddedExample(Process):
    def __init__(self, redis_url, module="embedded", env=None):
        port = free_port()
        command = [sys.executable, "-m", "uvicorn", f"{module}:app", "--port", port]
        super().__init__(command, env={"REDIS_URL": redis_url, **(env or {})}, cwd=EXAMPLES)
        self.origin = f"http://127.0.0.1:{port}"
        self.http = f"{self.origin}/games"
        self.url = f"ws://127.0.0.1:{port}/games/ws"

    def is_ready(self):
        return "Uvicorn running" in self.log(latest=True)
