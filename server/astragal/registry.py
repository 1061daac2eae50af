"""Finding the games that a node serves: ours, installed ones, and those that the operator names."""

import importlib
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from astragal.config import SetupError
from astragal.game import Game
from astragal.games.scoreboard import Scoreboard
from astragal.games.tournament import Tournament
from astragal.games.ur import Ur
from astragal.games.ur.review import UrReview

ENTRY_POINT_GROUP = "astragal.games"
REVIEWERS = {Ur.name: UrReview}


def load_games(given: Sequence[type[Game] | str] = (), gear: str | None = None) -> dict[str, type[Game]]:
    """The games by name. Each one given is a class, or a spec: `path/to/file.py:Class` or `module:Class`."""
    try:
        ur = Ur if gear is None else Ur.from_gear_file(gear)
    except ValueError as error:
        raise SetupError(str(error)) from error
    games: dict[str, type[Game]] = {ur.name: ur, Scoreboard.name: Scoreboard}
    sources: list[tuple[str, Callable[[], object]]] = [
        (f"the installed game {point.value}", point.load) for point in entry_points(group=ENTRY_POINT_GROUP)
    ]
    sources += map(_source_of, given)
    for source, load in sources:
        game = _checked(source, load)
        if games.setdefault(game.name, game) is not game:
            raise SetupError(f"{source}: there is already a game named {game.name!r}")
    games.setdefault(Tournament.name, Tournament)  # Last: a user's game may have had the name before ours.
    return games


def only(games: dict[str, type[Game]], names: Sequence[str]) -> dict[str, type[Game]]:
    """Those that are named, if any is."""
    for name in names:
        if name not in games:
            raise SetupError(f"--only-game: there is no game {name!r}; there are {', '.join(games)}")
    return {name: games[name] for name in names} or games


def load_game(wanted: str) -> type[Game]:
    """One game, by its spec or, if it is ours or installed, by its name."""
    return (None if ":" in wanted else load_games().get(wanted)) or _checked(*_source_of(wanted))


def game_loaders(given: Sequence[type[Game] | str], gear: str | None) -> dict[str, Callable[[], type[Game]]]:
    """By name, how another process can load each game. It cannot load every class."""
    specs = tuple(each for each in given if isinstance(each, str))
    loaders: dict[str, Callable[[], type[Game]]] = {
        name: partial(_load_game, name, specs, gear) for name in load_games(specs, gear)
    }
    for game in given:
        if not isinstance(game, str) and _is_importable(game):
            loaders[game.name] = partial(pkgutil.resolve_name, f"{game.__module__}:{game.__name__}")
    return loaders


@cache
def _load_game(name: str, specs: tuple[str, ...], gear: str | None) -> type[Game]:
    return load_games(specs, gear)[name]


def _is_importable(game: type[Game]) -> bool:
    """Importing the main module, by either of its names, would run the program again."""
    module = sys.modules.get(game.__module__)
    return game.__module__ not in ("__main__", "__mp_main__") and getattr(module, game.__name__, None) is game


def _source_of(given: type[Game] | str) -> tuple[str, Callable[[], object]]:
    if isinstance(given, str):
        return f"--game {given}", partial(_import_class, given)
    return f"games: {given!r}", lambda: given


def _checked(source: str, load: Callable[[], object]) -> type[Game]:
    try:
        game = load()
    except SetupError as error:
        raise SetupError(f"{source}: {error}") from error
    except Exception as error:
        raise SetupError(f"{source}: {type(error).__name__}{_place_of(error)}: {error}") from error
    if not (isinstance(game, type) and issubclass(game, Game)):
        raise SetupError(f"{source}: that is not a subclass of astragal.game.Game")
    if not isinstance(getattr(game, "name", None), str):
        raise SetupError(f'{source}: give the class a name, without an annotation: name = "my_game"')
    return game


def _place_of(error: BaseException) -> str:
    """The innermost line of an author's file in the traceback."""
    place, traceback = "", error.__traceback__
    while traceback is not None:
        code = traceback.tb_frame.f_code
        if not code.co_flags & inspect.CO_OPTIMIZED:  # The body of a module or a class.
            place = f" at {code.co_filename}, line {traceback.tb_lineno}"
        traceback = traceback.tb_next
    return place


def _import_class(spec: str) -> object:
    where, _, name = spec.strip().rpartition(":")
    if not where or not name:
        raise SetupError("write it as path/to/file.py:Class or module:Class")
    if where.endswith(".py") or "/" in where:
        module = _import_file(Path(where).expanduser())
    else:
        _let_import_from(Path.cwd())
        module = importlib.import_module(where)
    if not hasattr(module, name):
        raise SetupError(f"{where} has no class {name!r}")
    return getattr(module, name)


def _import_file(path: Path) -> ModuleType:
    path = path.resolve() if path.suffix else path.resolve().with_suffix(".py")
    if not path.is_file():
        raise SetupError(f"there is no file {path}")
    name = path.stem
    # A file called, say, random.py must not displace the module of that name.
    while name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name += "_"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise SetupError(f"{path} is not a Python file")
        _let_import_from(path.parent)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _let_import_from(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
