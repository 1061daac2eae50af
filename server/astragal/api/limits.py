"""How much one connection, or one address, may ask of a node."""

import ipaddress
import time
from collections import Counter
from collections.abc import Sequence

from astragal.config import Settings
from astragal.refusal import Refused

_IPV6_HOUSEHOLD = 64
_API_REQUESTS_A_CONNECTION = 2


class Bucket:
    """Allows `rate` a second, and `burst` at once."""

    __slots__ = ("_at", "_burst", "_left", "_rate")

    def __init__(self, rate: float, burst: float) -> None:
        self._rate = rate
        self._left = self._burst = max(burst, 1)
        self._at = time.monotonic()

    def take(self) -> float:
        """Take one and return 0, or return the seconds until there is one."""
        now = time.monotonic()
        left = min(self._burst, self._left + (now - self._at) * self._rate)
        self._at = now
        if left < 1:
            self._left = left
            return (1 - left) / self._rate
        self._left = left - 1
        return 0

    def is_full(self) -> bool:
        return self._left + (time.monotonic() - self._at) * self._rate >= self._burst


def rate_limited(rule: str, wait: float) -> Refused:
    return Refused("rate_limited", f"too fast: the limit is {rule}", retry_after=round(wait + 0.001, 3))


def allows_origin(settings: Settings, origin: str) -> bool:
    allowed = settings.allow_origins
    return not allowed or "*" in allowed or origin.lower() in allowed


class Addresses:
    """The limits on each client address."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limited = settings.rate_limit > 0
        self._open: Counter[str] = Counter()
        self._new_rooms: dict[str, Bucket] = {}
        self._api_requests: dict[str, Bucket] = {}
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

    def connect(self, address: str) -> None:
        most = self._settings.address_connections
        if self._limited and self._open[address] >= most:
            raise Refused("too_many", f"one address may have {most} connections open")
        self._open[address] += 1

    def disconnect(self, address: str) -> None:
        self._open[address] -= 1
        if not self._open[address]:
            del self._open[address]

    def new_room(self, address: str) -> None:
        most = self._settings.address_rooms
        self._take(self._new_rooms, address, most / 60, most, f"{most} new rooms a minute for one address")

    def api_request(self, address: str) -> None:
        rate = self._settings.rate_limit * _API_REQUESTS_A_CONNECTION
        self._take(
            self._api_requests, address, rate, rate * 4, f"{rate:g} API requests a second for one address"
        )

    def forget_idle(self) -> None:
        for buckets in (self._new_rooms, self._api_requests):
            for address in [address for address, bucket in buckets.items() if bucket.is_full()]:
                del buckets[address]

    def _take(self, buckets: dict[str, Bucket], address: str, rate: float, burst: float, rule: str) -> None:
        if self._limited:
            bucket = buckets.get(address) or buckets.setdefault(address, Bucket(rate, burst))
            if wait := bucket.take():
                raise rate_limited(rule, wait)

    def _is_proxy(self, address: str) -> bool:
        parsed = _parse(address) if self._proxies else None
        return parsed is not None and any(parsed in network for network in self._proxies)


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
