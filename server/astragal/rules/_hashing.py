"""SHA-256 for inputs of a block or so, where setting up OpenSSL costs more than the hashing.

`_sha256` is CPython 3.11's own, and below its public interface. A test holds it to `hashlib`.
"""

import contextlib
import hashlib
import importlib
import sys

sha256 = hashlib.sha256
if sys.implementation.name == "cpython" and sys.version_info < (3, 12):
    with contextlib.suppress(ImportError):  # A build may leave it out.
        sha256 = importlib.import_module("_sha256").sha256
