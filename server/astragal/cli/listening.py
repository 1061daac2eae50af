"""The sockets that a node listens on."""

import contextlib
import errno
import socket
import sys
from typing import Any

from astragal.config import BACKLOG, SetupError


def listen(host: str, port: int, workers: int) -> list[list[socket.socket]]:
    """The listeners of each worker, one for every address of `host`."""
    try:
        listeners = _bind_all(host, port)
        if workers == 1 or sys.platform != "linux":
            return [listeners] * workers
        # On a shared socket one worker takes most connections; with SO_REUSEPORT Linux deals them evenly.
        # That option would also let us share the port with another server, hence the plain bind first.
        addresses = [(listener.family, listener.getsockname()) for listener in listeners]
        for listener in listeners:
            listener.close()
        return [[_bind(*address, reuse_port=True) for address in addresses] for _ in range(workers)]
    except UnicodeError:
        raise SetupError(f"cannot listen on {host!r}: it is not an address or a host name") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(f"port {port} is in use on {host}; choose another with --port") from None
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SetupError(f"cannot listen on {host!r}, port {port}: {cause}") from None


def step_aside(listener: socket.socket) -> None:
    """Have Linux deal this listener's callers to the other workers, until it is told to listen again."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # It has stepped aside already.
            listener.shutdown(socket.SHUT_RD)


def http_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bind_all(host: str, port: int) -> list[socket.socket]:
    found = dict.fromkeys(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
    listeners = []
    for family, _, _, _, (ip, _, *scope) in found:
        try:
            listeners.append(_bind(family, (ip, port, *scope)))
        except OSError as error:
            # "localhost" names ::1 even where IPv6 is off.
            if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                raise
            failure = error
        else:
            port = listeners[0].getsockname()[1]
    if not listeners:
        raise failure
    return listeners


def _bind(family: socket.AddressFamily, address: Any, reuse_port: bool = False) -> socket.socket:
    return socket.create_server(
        address, family=family, backlog=BACKLOG, reuse_port=reuse_port, dualstack_ipv6=address[0] == "::"
    )
