"""Where a server finds the page and the JavaScript SDK."""

from pathlib import Path

_HERE = Path(__file__).parent

PAGE = _HERE / "page"
"""A folder, served under /web/. Its index.html is served at the root too, and at /r/ID with `"./`, which
begins each of its links, replaced by the way back to the root."""

PLAYGROUND = _HERE / "playground"
"""A folder that only `astragal dev` serves."""

SDK = _HERE / "astragal.js"
"""Served at /astragal.js."""
if not SDK.exists():  # Only a wheel has it here: this is an editable install.
    SDK = _HERE.parents[1] / "js" / "astragal.js"
