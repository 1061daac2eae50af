"""Programs that only some tests need."""

import os
import shutil
from pathlib import Path

import pytest


def need(program):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    return shutil.which(program) or _missing(f"{program} is not on PATH")


def need_library(name):
    """As `need`, for one of Debian's libraries."""
    return str(next(Path("/usr/lib").glob(f"*/{name}"), None) or _missing(f"{name} is not installed"))


def _missing(why):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
