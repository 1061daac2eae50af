"""Real proxies, set up by the lines in docs/deploy.md."""

import contextlib
import re

from tests.support.http import fetch
from tests.support.processes import Process, free_port
from tests.support.tools import need
from tests.web.tools import ROOT


class Caddy(Process):
    """`node` under /games. Every other path is `other`'s, or else is not found."""

    def __init__(self, node, other=None):
        super().__init__()
        self.origin = f"http://127.0.0.1:{free_port()}"
        self.http = f"{self.origin}/games"
        self.url = f"{self.http}/ws".replace("http", "ws")
        site = re.search(r"```caddyfile\n(.*?)```", (ROOT / "docs/deploy.md").read_text("utf-8"), re.S)[1]
        site = site.replace(":8000", f":{node.port}")
        site += f"reverse_proxy 127.0.0.1:{other.port}" if other else "respond 404"
        config = self.folder / "Caddyfile"
        config.write_text(f"{{\nadmin off\ndefault_bind 127.0.0.1\n}}\n{self.origin} {{\n{site}\n}}\n")
        self.env = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(self.folder))
        self.command = [need("caddy"), "run", "--config", config]

    def is_ready(self):
        with contextlib.suppress(OSError):
            return fetch(f"{self.http}/readyz").status == 200
