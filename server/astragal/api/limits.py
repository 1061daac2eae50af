"""The means of limiting clients: rates, and whose address a request has."""

import ipaddress
import time
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

from astragal.config import Settings
from astragal.refusal import Refused

_IPV6_HOUSEHOLD = 64


class Bucket:
    """Allows `rate` a second, and `burst` at once."""

    __slots__ = ("_at", "_burst", "_left", "_rate")

    def __init__(self, rate: float, burst: float) -> None:
        self._rate = rate
        self._left = self._burst = max(burst, 1)
        self._at = time.monotonic()

    def wait(self) -> float:
        """The seconds until there is one to take."""
        return max(0, 1 - self._refill()) / self._rate

    def charge(self, amount: float) -> None:
        """Even into debt."""
        self._left = self._refill() - amount

    def take(self) -> float:
        """Take one and return 0, or return the seconds until there is one."""
        if not (wait := self.wait()):
            self._left -= 1
        return wait

    def is_full(self) -> bool:
        return self._refill() >= self._burst

    def _refill(self) -> float:
        now = time.monotonic()
        self._left, self._at = min(self._burst, self._left + (now - self._at) * self._rate), now
        return self._left


class Allowance:
    """A bucket for each of many, under one `rule`."""

    def __init__(self, rate: float, burst: float, rule: str) -> None:
        self._rate, self._burst, self._rule = rate, burst, rule
        self._buckets: dict[Hashable, Bucket] = {}

    def wait(self, who: Hashable) -> float:
        return self._buckets[who].wait() if who in self._buckets else 0

    def check(self, who: Hashable, longest_wait: float = 0) -> None:
        if (wait := self.wait(who)) > longest_wait:
            raise rate_limited(self._rule, wait)

    def charge(self, who: Hashable, amount: float) -> None:
        if who not in self._buckets:
            self._buckets[who] = Bucket(self._rate, self._burst)
        self._buckets[who].charge(amount)

    def forget_idle(self) -> None:
        self._buckets = {who: bucket for who, bucket in self._buckets.items() if not bucket.is_full()}


def rate_limited(rule: str, wait: float) -> Refused:
    return Refused("rate_limited", f"too fast: the limit is {rule}", retry_after=round(wait + 0.001, 3))


def allows_origin(settings: Settings, origin: str) -> bool:
    allowed = settings.allow_origins
    return not allowed or "*" in allowed or origin.lower() in allowed


class Addresses:
    """Clients' addresses, and the connections that each has open."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limited = settings.rate_limit > 0
        self._open: Counter[str] = Counter()
        proxies = settings.trusted_proxies
        self._hops = int(proxies[0]) if len(proxies) == 1 and proxies[0].isdecimal() else 0
        self._proxies = [ipaddress.ip_network(proxy, False) for proxy in proxies if not proxy.isdecimal()]

    def may_be_proxy(self, peer: str) -> bool:
        return self._hops > 0 or self._is_proxy(peer)

    def client(self, peer: str, forwarded_for: Sequence[str]) -> str:
        """Whom a request counts against. Of X-Forwarded-For, only what a trusted proxy added is believed."""
        chain = [part.strip() for header in forwarded_for for part in header.split(",")]
        address, hops = peer, self._hops
        while chain and (hops > 0 or self._is_proxy(address)):
            address, hops = chain.pop(), hops - 1
        parsed = _parse(address) or _parse(peer)
        if isinstance(parsed, ipaddress.IPv6Address):
            return str(ipaddress.ip_network((parsed, _IPV6_HOUSEHOLD), strict=False))
        return str(parsed)

    def connect(self, address: str, spare: int = 0) -> str:
        """Returns what to `disconnect`: the address or, past its limit, one of its `spare` places."""
        most = self._settings.address_connections
        for account, places in ((address, most), (f"{address} spare", spare)):
            if not self._limited or self._open[account] < places:
                self._open[account] += 1
                return account
        raise Refused("too_many", f"one address may have {most} connections open")

    def disconnect(self, address: str) -> None:
        self._open[address] -= 1
        if not self._open[address]:
            del self._open[address]

    def _is_proxy(self, address: str) -> bool:
        parsed = _parse(address) if self._proxies else None
        return parsed is not None and any(parsed in network for network in self._proxies)


@lru_cache(maxsize=1024)  # A connection has its address read twice, and more often behind a proxy.
def _parse(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    if address.startswith("["):
        address = address[1:].partition("]")[0]
    elif address.count(":") == 1:
        address = address.partition(":")[0]  # Some proxies add the port.
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return None
    return getattr(parsed, "ipv4_mapped", None) or parsed
