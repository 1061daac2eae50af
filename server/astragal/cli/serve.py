"""`astragal serve`."""

import contextlib
import dataclasses
import logging
import re
import sys
from pathlib import Path
from typing import Any

import click

from astragal.cli import options
from astragal.cli.listening import http_url, listen
from astragal.cli.logs import Logs, redact, redis_address, secrets_of
from astragal.cli.stopping import GRACE, Stopping
from astragal.cli.worker import run_node
from astragal.config import Settings, SetupError

_GENERATED_SECRET = re.compile(r"[\w+/-]{32,}=*", re.ASCII)
"""Hex or base64, which no comma can have been part of."""

log = logging.getLogger(__name__)


@options.with_settings(
    *options.LISTENING,
    *options.REDIS,
    *options.KEEPING,
    *options.ACCESS,
    *options.EVENTS,
    *options.GAMES,
    *options.RUNNING_GAMES,
    *options.LIMITS,
)
@click.command()
def serve(
    host: str,
    port: int,
    workers: int,
    log_format: str,
    log_level: str,
    require_redis: bool,
    data_dir: Path,
    **fields: Any,
) -> None:
    """Run a node. With no Redis URL, it keeps its games in a private Redis of its own."""
    settings = options.settings_of(**fields)
    logs = Logs(log_format, log_level, secrets_of(settings))
    logs.start()
    try:
        _check(settings, require_redis)
        _raise_open_file_limit()
        with Stopping(GRACE) as stopping, contextlib.ExitStack() as stack:
            listeners = listen(host, port, workers)
            if settings.redis_url:
                data = f"Games are kept in Redis at {redis_address(settings.redis_url)}"
            else:
                from astragal.redis.private import private_redis

                url = stack.enter_context(private_redis(data_dir))
                settings = dataclasses.replace(settings, redis_url=url)
                data = f"Games are kept in {data_dir.absolute()}"
            urls = " and ".join(map(http_url, listeners[0]))

            def announce() -> None:
                logs.announce(data)
                logs.announce(f"Listening on {urls}" + (f" with {workers} workers" if workers > 1 else ""))

            if stopping.asked:
                return
            if workers == 1:
                run_node(settings, listeners[0], stopping, announce)
            else:
                from astragal.cli.supervisor import run_workers

                run_workers(settings, listeners, logs, stopping, announce)
    except SetupError as error:
        if log_format == "text":
            raise SetupError(redact(str(error), logs.secrets)) from None
        log.error("%s", error)
        sys.exit(1)


def _check(settings: Settings, require_redis: bool) -> None:
    if sys.platform == "win32":
        raise SetupError("the server needs Linux or macOS; on Windows, run it under WSL or in Docker")
    if require_redis and not settings.redis_url:
        raise SetupError("REDIS_URL is not set, and --require-redis rules out a private Redis here")
    if settings.wait_replicas and not settings.redis_url:
        raise SetupError("--wait-replicas needs --redis-url: the private Redis has no replicas")
    if len(settings.trusted_proxies) > 1 and any(map(str.isdigit, settings.trusted_proxies)):
        raise SetupError("--trusted-proxy takes either addresses or one number of proxies")
    if len(settings.secrets) > 1 and not all(map(_GENERATED_SECRET.fullmatch, settings.secrets)):
        log.warning(
            "the %d secrets look like one that was split at a comma. If so, tokens signed with the whole of "
            "it will be refused: use one with no comma, such as openssl rand -hex 32 gives",
            len(settings.secrets),
        )


def _raise_open_file_limit() -> None:
    """Each player is an open file, and many systems start a process with room for 1,024 or fewer."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS calls the hard limit infinite, yet refuses more than a limit of its own.
    for wanted in (1_048_576, 65_536, 10_240) if hard == resource.RLIM_INFINITY else (hard,):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            return
