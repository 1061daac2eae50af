"""The programs that these tests need. One that is missing is a skip, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def _missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the browser client's tests need {what}")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or _missing(f"{names[0]} on PATH")


def axe_source():
    path = ROOT / "node_modules/axe-core/axe.min.js"
    return path.read_text() if path.exists() else _missing("axe-core: run `npm ci`")
