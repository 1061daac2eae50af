"""Reading a Redis URL. No message here quotes the URL, which may hold a password."""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from redis.asyncio.connection import Connection, parse_url

from astragal.config import SetupError

Address = tuple[str, int]
"""A host and a port, or the path of a Unix socket and 0."""

_SENTINEL_PORT = 26379
_FILE_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_OPTION = re.compile(r"\?\w+=")


@dataclass(frozen=True)
class Target:
    """A server, or with `service` the Sentinels that know one, and how to log in."""

    addresses: list[Address]
    login: dict[str, Any] = field(repr=False)
    service: str | None = None
    sentinel_login: dict[str, Any] = field(default_factory=dict, repr=False)

    def connection(self, address: Address, *, sentinel: bool = False) -> Connection:
        """A connection that never resends and has no timeouts: its user decides about both."""
        options = dict(self.sentinel_login if sentinel else self.login)
        kind = options.pop("connection_class", Connection)
        host, port = address
        options |= {"host": host, "port": port} if port else {"path": host}
        options |= {"socket_timeout": None, "socket_connect_timeout": None}
        options |= {"protocol": 2, "decode_responses": False, "driver_info": None}
        connection: Connection = kind(**options)
        return connection


def describe(address: Address) -> str:
    return f"{address[0]}:{address[1]}" if address[1] else address[0]


def parse(url: str) -> Target:
    scheme = url.strip().partition("://")[0].lower()
    try:
        _require_encoded_login(url)
        if scheme in ("redis+sentinel", "rediss+sentinel"):
            target = _parse_sentinel(url.strip())
        elif scheme in ("redis", "rediss", "unix"):
            target = _parse_server(url.strip())
        else:
            raise SetupError(
                "the Redis URL must start with redis://, rediss://, unix:// or redis+sentinel://"
            )
    except ValueError:
        raise SetupError(
            "the Redis URL cannot be read: check its port and options, and percent-encode its password"
        ) from None
    try:
        target.connection(target.addresses[0])
    except Exception as error:
        raise SetupError(f"the Redis URL has an option that cannot be used: {error}") from None
    return target


def _require_encoded_login(url: str) -> None:
    """A bare / ? or # would end a password early, and its start would be shown as a host or a port."""
    login, at, _ = url.partition("://")[2].rpartition("@")
    in_a_path_or_option = login.startswith("/") or "@/" in login or _OPTION.search(login)
    if at and any(mark in login for mark in "/?#") and not in_a_path_or_option:
        raise ValueError


def _parse_server(url: str) -> Target:
    login: dict[str, Any] = dict(parse_url(url))
    if any(name.startswith("ssl_") for name in login) and not url.lower().startswith("rediss"):
        raise SetupError("the Redis URL has ssl_ options, so it must start with rediss://")
    for name in _FILE_OPTIONS:
        if name in login and not os.access(login[name], os.R_OK):
            raise SetupError(f"the Redis URL's {name}, {login[name]}, is not a file that can be read")
    if "path" in login:
        return Target([(login.pop("path"), 0)], login)
    if urlsplit(url).path.strip("/") and "db" not in login:  # redis-py would quietly take database 0.
        raise SetupError("the Redis URL's database, after the last /, must be a number")
    return Target([(login.pop("host", "localhost"), login.pop("port", 6379))], login)


def _parse_sentinel(url: str) -> Target:
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    user, at, hosts = authority.rpartition("@")
    service, _, database = path.partition("/")
    if not service:
        raise SetupError("a Sentinel URL names its master: redis+sentinel://host:port,host:port/NAME")
    options = dict(parse_qsl(query))
    own = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    plain = scheme.partition("+")[0]
    login = _parse_server(f"{plain}://{user}{at}master/{database}?{urlencode(options)}").login
    sentinels = [urlsplit(f"//{host}") for host in hosts.split(",")]
    addresses = [
        (sentinel.hostname or "localhost", sentinel.port or _SENTINEL_PORT) for sentinel in sentinels
    ]
    return Target(addresses, login, unquote(service), login | own | {"db": 0})
