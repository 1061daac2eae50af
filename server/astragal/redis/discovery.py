"""First contact with Redis: what kind of set-up it is, and whether it will keep what it is given."""

import asyncio
import logging
import time

from redis.exceptions import AuthenticationError, BusyLoadingError, ResponseError

from astragal.config import SetupError
from astragal.redis import url as urls
from astragal.redis.link import LINK_ERRORS, Word, call_once, explain, is_withheld
from astragal.redis.topology import ClusterTopology, SentinelTopology, Topology

log = logging.getLogger(__name__)

_ANSWER_TIMEOUT = 3.0
# Redis and its nodes are often started together.
_START_TIMEOUT = 5.0
_OLDEST_REDIS = 7


async def discover(url: str) -> Topology:
    target = urls.parse(url)
    deadline = time.monotonic() + _START_TIMEOUT
    while True:
        try:
            return await _survey(target)
        except BusyLoadingError:
            deadline = time.monotonic() + _START_TIMEOUT
        except LINK_ERRORS as error:
            if isinstance(error, ResponseError) or _advice(error) or time.monotonic() > deadline:
                where = ", ".join(map(urls.describe, target.addresses))
                raise SetupError(f"cannot use Redis at {where}: {explain(error)}{_advice(error)}") from None
        await asyncio.sleep(0.2)


def _advice(error: BaseException) -> str:
    if isinstance(error, AuthenticationError):
        return " (check the user and the password in the URL)"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return (
            " (add ?ssl_ca_certs=FILE to the URL; for a CA that Python 3.13 and later find fault with, also "
            "&ssl_exclude_verify_flags=VERIFY_X509_STRICT; or ?ssl_cert_reqs=none to do without the check)"
        )
    return ""


async def _survey(target: urls.Target) -> Topology:
    topology = SentinelTopology(target) if target.service else Topology(target)
    await topology.refresh()
    connection = target.connection(topology.masters()[0])
    await call_once(connection, ("PING",), _ANSWER_TIMEOUT)
    reply = await call_once(connection, ("HELLO", 2), _ANSWER_TIMEOUT)
    hello = dict(zip(reply[::2], reply[1::2], strict=True))
    version = hello[b"version"].decode()
    if int(version.partition(".")[0]) < _OLDEST_REDIS:
        raise SetupError(
            f"Redis {version} is too old: Astragal needs Redis {_OLDEST_REDIS} or later, or Valkey"
        )
    if hello[b"mode"] == b"sentinel":
        raise SetupError("the Redis URL names a Sentinel: write it as redis+sentinel://host:port/MASTER_NAME")
    if hello[b"mode"] == b"cluster":
        topology = ClusterTopology(target)
        await topology.refresh()
    return topology


async def refusal(topology: Topology, shard: str, *command: Word) -> str | None:
    """What the shard's server says, if it withholds this command."""
    try:
        await call_once(topology.target.connection(topology.address_of(shard)), command, _ANSWER_TIMEOUT)
    except LINK_ERRORS as error:
        return str(error) if is_withheld(error) else None
    return None


async def warn_of_risks(topology: Topology) -> None:
    for master in topology.masters():
        where = urls.describe(master)
        try:
            reply = await call_once(topology.target.connection(master), ("INFO",), _ANSWER_TIMEOUT)
        except LINK_ERRORS as error:
            log.warning("cannot tell whether Redis at %s evicts or persists: %s", where, explain(error))
            continue
        info = dict(line.split(":", 1) for line in reply.decode(errors="replace").splitlines() if ":" in line)
        policy = info.get("maxmemory_policy", "noeviction")
        if policy != "noeviction":
            log.warning(
                "Redis at %s evicts keys (maxmemory-policy %s), so it may drop live rooms: set noeviction",
                where,
                policy,
            )
        if info.get("aof_enabled") == "0":
            log.warning(
                "Redis at %s does not persist each write, so its restart loses confirmed moves: "
                "set appendonly yes and appendfsync always",
                where,
            )
        elif (syncing := await _setting(topology, master, "appendfsync")) not in (None, "always"):
            log.warning(
                "Redis at %s has appendfsync %s, so its crash can lose the latest confirmed moves: "
                "set appendfsync always",
                where,
                syncing,
            )


async def _setting(topology: Topology, master: urls.Address, name: str) -> str | None:
    """None where CONFIG is withheld, as it is by most hosted services."""
    try:
        reply = await call_once(topology.target.connection(master), ("CONFIG", "GET", name), _ANSWER_TIMEOUT)
    except LINK_ERRORS:
        return None
    return reply[1].decode(errors="replace") if reply else None
