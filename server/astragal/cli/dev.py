"""`astragal dev`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from astragal.cli.listening import http_url, listen
from astragal.cli.logs import Logs
from astragal.cli.stopping import GRACE, Stopping
from astragal.cli.values import Port
from astragal.config import SetupError
from astragal.dev.project import Project
from astragal.dev.reloading import keep_serving

_DATA = Path(".astragal-dev")


@click.command()
@click.option(
    "--game",
    "specs",
    multiple=True,
    metavar="GAME",
    help="path/to/file.py:Class or module:Class. Repeat it for more. By default, this project's.",
)
@click.option("--port", type=Port(), default=8000, show_default=True, help="On 127.0.0.1.")
def dev(specs: Sequence[str], port: int) -> None:
    """Serve your game on this machine with a playground, and reload it on each save.

    It keeps its rooms in .astragal-dev/, and reads none of the variables that `serve` does.
    """
    if sys.platform == "win32":
        raise SetupError("the server needs Linux or macOS; on Windows, run it under WSL")
    from astragal.redis.private import private_redis

    project, logs = Project(specs), Logs()
    logs.start()
    with Stopping(GRACE) as stopping:
        [[listener]] = listen("127.0.0.1", port, workers=1)
        with listener, private_redis(_DATA) as redis_url:
            logs.announce(f"The playground is at {http_url(listener)}/playground")
            logs.announce(f"Players come to {http_url(listener)}")
            keep_serving(project, redis_url, listener, logs.start, lambda: stopping.asked)
