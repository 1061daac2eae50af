"""The Redis that a node runs for itself when it is given no URL."""

import shutil

from astragal.config import SetupError


def find_server() -> str:
    """The path of a Redis or Valkey server: from PATH, else from the `embedded` extra."""
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return found
    raise SetupError("no redis-server")
