"""Copies of the server with a flaw put in, to show that the checker finds it."""

import shutil
from pathlib import Path

import astragal

_PACKAGE = Path(astragal.__file__).parent
EDITS = {
    # A commit that lost its race is told that it was stored.
    "commit": ("store/lua/rooms.lua", "if version_at(log, seq) == version then", "if true then"),
    # A request that is sent again is played again.
    "keys": ("room/keys.py", "if mark and mark in known:", "if False:"),
    # A deleted or archived room's id can be used again.
    "tombstone": ("store/lua/removal.lua", "if tomb ~= '' then bury(room, tomb, version) end", ""),
    # A room that was brought back leaves Redis again without being saved.
    "archive": ("services/archive/archive.py", " and seen.version == room.version.decode()", ""),
    # An event that a consumer has refused is not tried again.
    "events": ("node/relay.py", "consumer.name, done, failures, pause", "consumer.name, place"),
    # An erased player's match is rated all the same.
    "erasure": ("services/ratings.py", 'b"" if erased[number] else encode(entry)', "encode(entry)"),
    # Of two results that race, one overwrites the other.
    "ratings": ("store/lua/ratings.lua", "~= given[i + 1] then return 0 end", "~= given[i + 1] then end"),
    # The grants that wait for a kit are dropped when it returns.
    "gear": ("services/gear.py", "Locker(_added(kit, self.pending))", "Locker(kit)"),
}


def flawed_source(flaw):
    file, sound, flawed = EDITS[flaw]
    source = (_PACKAGE / file).read_text("utf-8")
    assert source.count(sound) == 1, f"{file} has changed: bring this edit up to date"
    return source.replace(sound, flawed)


def flawed_server(flaw, folder):
    """The environment in which a node runs the copy."""
    copy = Path(shutil.copytree(_PACKAGE, Path(folder, "astragal")))
    (copy / EDITS[flaw][0]).write_text(flawed_source(flaw), "utf-8")
    return {"PYTHONPATH": str(folder)}
