"""Programs that only some tests need."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


def need(program):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    return shutil.which(program) or _missing(f"{program} is not on PATH")


def need_library(name):
    """As `need`, for one of Debian's libraries."""
    return str(next(Path("/usr/lib").glob(f"*/{name}"), None) or _missing(f"{name} is not installed"))


def need_release(commit, folder):
    """The environment in which a node runs this earlier commit, which a shallow clone lacks."""
    command = [need("git"), "archive", commit, "server", "client"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        _missing(f"the commit {commit} is not in this clone")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"PYTHONPATH": f"{folder}/server{os.pathsep}{folder}/client"}


def _missing(why):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
