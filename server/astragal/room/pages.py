"""Finding the folder that a game names as its `page`."""

import contextlib
import inspect
import logging
import sys
from functools import cache
from pathlib import Path, PurePath

from astragal.game import Game

log = logging.getLogger(__name__)


@cache
def page_of(game: type[Game]) -> Path | None:
    """An older game may mean something else by the name, so one that leads to no page is only warned of."""
    owner = next(owner for owner in game.__mro__ if "page" in vars(owner))
    named = inspect.getattr_static(game, "page")
    if not isinstance(named, str | PurePath):
        return None
    folder = Path(getattr(sys.modules.get(owner.__module__), "__file__", None) or ".").parent / named
    with contextlib.suppress(OSError):  # Text that is too long for a path.
        if (folder / "index.html").is_file():
            return folder.resolve()
    log.warning("the game %r gets the usual page: its `page`, %s, has no index.html", game.name, folder)
    return None
