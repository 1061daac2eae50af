"""`astragal loadtest`."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import click

from astragal.cli.errors import CannotRun
from astragal.cli.logs import printable
from astragal.cli.values import Number, Text
from astragal.config import SetupError
from astragal.loadtest import coordinator, page, summary
from astragal.loadtest.plan import LoadTestError, Plan
from astragal.loadtest.results import Limits, Moment, Report
from astragal.registry import load_games
from astragal_terminal.parsing import parse_options

START_TIMEOUT = 60
SECONDS = Number(float, 0, 30 * 86_400, "SECONDS")
MILLISECONDS = Number(float, 0, 1e9, "MS")


@click.command(context_settings={"show_default": True})
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--rooms", type=Number(int, 1, 10**6), default=Plan.rooms, help="Rooms in play at once.")
@click.option("--spectators", type=Number(int, 0, 10**6), default=0, help="Spectators in each room.")
@click.option(
    "--duration", type=Number(float, 0.1, SECONDS.most, "SECONDS"), default=10, help="Time measured."
)
@click.option("--ramp", type=SECONDS, default=0, help="Spread the joining over this time, before measuring.")
@click.option(
    "--think", type=SECONDS, default=0, help="Time between a room's moves; 0 is as fast as possible."
)
@click.option("--processes", type=Number(int, 1, 256), default=1, help="Processes that share the rooms.")
@click.option(
    "--game", default="ur", metavar="NAME", help="The game; or FILE.py:CLASS, which is then served too."
)
@click.option(
    "--option", "-o", "options", multiple=True, metavar="NAME=VALUE", help="An option of the rooms."
)
@click.option(
    "--pick",
    metavar="FILE.py:FUNCTION",
    help="In place of random moves: function(state, seat) gives an action, or None.",
)
@click.option(
    "--secret",
    type=Text("SECRET"),
    envvar="ASTRAGAL_LOADTEST_SECRET",
    show_envvar=True,
    help="Sign tokens with this.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write a page.")
@click.option("--max-p99", type=MILLISECONDS, help="Fail above this latency to the mover.")
@click.option("--max-spectator-p99", type=MILLISECONDS, help="Fail above this latency to spectators.")
@click.option("--min-rate", type=Number(float, 0, 1e9), help="Fail below this many moves a second.")
@click.option("--max-errors", type=Number(int, 0, 10**12), help="Fail above this many errors.")
@click.option("--max-join", type=SECONDS, help="Fail if joining takes longer.")
@click.option("--max-settle", type=SECONDS, help="Fail if a reconnection takes longer.")
def loadtest(
    urls: Sequence[str], game: str, options: Sequence[str], as_json: bool, html: Path | None, **numbers: Any
) -> None:
    """Play many games at once on the nodes at URL, or on a server of its own, and measure them.

    Exits with 1 if a check fails, and with 2 if the test cannot run.
    """
    limits = Limits(**{field.name: numbers.pop(field.name) for field in fields(Limits)})
    if limits.max_spectator_p99 is not None and not numbers["spectators"]:
        raise click.UsageError("--max-spectator-p99 needs --spectators.")
    if html and not (os.access(html.parent, os.W_OK) and html.parent.is_dir()):
        raise click.UsageError(f"--html: {html.parent} is not a folder that can be written to.")
    specs = [game] if ":" in game else []
    try:
        if specs:
            built_in, served = load_games([], None), load_games(specs, None)
            game = next((name for name, kind in served.items() if kind is not built_in.get(name)), "")
        with contextlib.ExitStack() as stack:
            urls = urls or [stack.enter_context(_own_server(specs, numbers["secret"]))]
            plan = coordinator.prepare(Plan(urls=urls, game=game, **numbers), partial(parse_options, options))
            report = coordinator.run(plan, lambda moment: _show_progress(moment, plan)).report(limits)
    except (LoadTestError, SetupError) as error:
        raise CannotRun("\n".join(map(printable, str(error).splitlines()))) from None
    finally:
        _clear_progress()
    click.echo(json.dumps(report, indent=2) if as_json else "\n".join(map(printable, summary.text(report))))
    if html:
        _write_page(html, report)
    sys.exit(0 if report["passed"] else 1)


def _write_page(path: Path, report: Report) -> None:
    try:
        path.write_text(page.render(report), encoding="utf-8")
    except OSError as error:
        raise CannotRun(printable(f"--html: cannot write {path}: {error.strerror}")) from None
    click.echo(f"Wrote {path}", err=True)


def _show_progress(moment: Moment, plan: Plan) -> None:
    _clear_progress()
    click.echo(summary.progress(moment, plan), err=True, nl=not sys.stderr.isatty())


def _clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)


@contextlib.contextmanager
def _own_server(games: Sequence[str], secret: str | None) -> Iterator[str]:
    """A node on loopback with a private Redis, out of reach of the settings of any real deployment."""
    ours = ("ASTRAGAL_", "REDIS_URL", "PORT", "PROMETHEUS_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env |= {"ASTRAGAL_SECRET": secret} if secret else {}
    with tempfile.TemporaryDirectory(prefix="astragal-loadtest-") as folder, contextlib.ExitStack() as stack:
        log = Path(folder, "server.log")
        command = [sys.executable, "-m", "astragal", "serve", "--port", "0", "--data-dir", f"{folder}/data"]
        command += ["--rate-limit", "0", "--bot-delay", "0", *(f"--game={spec}" for spec in games)]
        output = stack.enter_context(log.open("wb"))
        # In a session of its own, Ctrl-C leaves it up until the last replies are in.
        server = subprocess.Popen(command, env=env, stdout=output, stderr=output, start_new_session=True)
        stack.enter_context(server)
        # This stops it once the pipe closes, which happens even if we are killed.
        stopper = ["/bin/sh", "-c", f"read _; kill {server.pid} 2>/dev/null"]
        stack.enter_context(subprocess.Popen(stopper, stdin=subprocess.PIPE, start_new_session=True))
        deadline = time.monotonic() + START_TIMEOUT
        while not (listening := re.search(r"Listening on (\S+)\s", log.read_text(errors="replace"))):
            if server.poll() is not None or time.monotonic() > deadline:
                raise LoadTestError(f"the server did not start:\n{log.read_text(errors='replace')}")
            time.sleep(0.05)
        click.echo(f"Started a server at {listening[1]}; its Redis syncs every move to disk.", err=True)
        yield listening[1]
