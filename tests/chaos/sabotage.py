"""Copies of the server with a flaw put in, to show that the checker finds it."""

import shutil
from pathlib import Path

import astragal

EDITS = {
    # A commit that lost its race is told that it was stored.
    "commit": ("store/lua/rooms.lua", "if version_at(log, seq) == version then", "if true then"),
    # A request that is sent again is played again.
    "keys": ("room/keys.py", "if mark and mark in known:", "if False:"),
}


def flawed_server(flaw, folder):
    """The environment in which a node runs the copy."""
    file, sound, flawed = EDITS[flaw]
    copy = Path(shutil.copytree(Path(astragal.__file__).parent, Path(folder, "astragal")))
    source = (copy / file).read_text("utf-8")
    assert source.count(sound) == 1, f"{file} has changed: bring this edit up to date"
    (copy / file).write_text(source.replace(sound, flawed), "utf-8")
    return {"PYTHONPATH": str(folder)}
