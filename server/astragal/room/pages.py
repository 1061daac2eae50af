"""Finding the folder that a game names as its `page`."""

import inspect
import logging
import os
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
    if os.path.isfile(folder / "index.html"):  # Unlike Path.is_file, it takes text of any length.
        return folder.resolve()
    log.warning("the game %r gets the usual page: its `page`, %s, has no index.html", game.name, folder)
    return None
