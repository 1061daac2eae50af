"""The mistakes in a game's class that can be named before anyone plays it."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from astragal.game import _LATER_HOOKS, _LATER_NAMES, Action, Game, Options
from astragal.room.vocabulary import RESERVED_ACTIONS, RESERVED_OPTIONS, ROOM_ACTIONS, Pause

_GAME_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_INTERFACE = [
    *(name for name in vars(Game) if name[0] != "_" and name not in _LATER_NAMES),
    "name",
    "actions",
]


def action_name(action: type[Action]) -> str:
    return str(action.__struct_config__.tag)


def actions_of(game: type[Game]) -> dict[str, type[Action]]:
    """The game's own by name, and those of every room that it leaves room for."""
    actions = {action_name(action): action for action in game.actions}
    for action in ROOM_ACTIONS:
        if not (action is Pause and "resume" in actions):  # Such a pause would never end.
            actions.setdefault(action_name(action), action)
    return actions


def server_actions_of(game: type[Game]) -> dict[str, type[Action]]:
    """By name. A game without the hook `on_server` may mean something else by `server_actions`."""
    actions = inspect.getattr_static(game, "server_actions")
    if "on_server" not in later_hooks(game) or not _are_actions(actions):
        return {}
    return {action_name(action): action for action in actions}


def _are_actions(given: object) -> bool:
    return isinstance(given, list | tuple) and all(
        isinstance(action, type) and issubclass(action, Action) for action in given
    )


def overrides(game: type[Game], name: str) -> bool:
    return inspect.getattr_static(game, name) is not vars(Game)[name]


def later_hooks(game: type[Game]) -> dict[str, Callable[..., Any]]:
    """Those that the game defines. A method is a hook only if its parameters are the hook's."""
    return {
        name: getattr(game, name)
        for name in _LATER_HOOKS
        if overrides(game, name) and _parameters(getattr(game, name)) == _parameters(getattr(Game, name))
    }


def is_set(game: type[Game], flag: str) -> bool:
    """Whether one of the later settings is True. A field or method of that name is not."""
    return inspect.getattr_static(game, flag) is True


def own_levels(game: type[Game]) -> tuple[str, ...]:
    levels = inspect.getattr_static(game, "bot_levels")
    is_setting = isinstance(levels, list | tuple) and all(type(level) is str for level in levels)
    return tuple(levels) if is_setting and overrides(game, "bot") else ()


def our_levels(game: type[Game]) -> tuple[str, ...]:
    """Those that the server plays for it."""
    if "legal_actions" not in later_hooks(game):
        return ()
    levels = ("random", "search") if is_set(game, "perfect_information") else ("random",)
    return tuple(level for level in levels if level not in own_levels(game))


def _parameters(method: object) -> list[str] | None:
    if not inspect.isroutine(method) or inspect.iscoroutinefunction(method):
        return None
    return [name.lstrip("_") for name in inspect.signature(method).parameters]


def check_declarations(game: type[Game]) -> None:
    """Raises TypeError."""
    if not (isinstance(game, type) and issubclass(game, Game)):
        raise TypeError(f"{game!r} is not a subclass of astragal.game.Game")
    for check in (_check_fields, _check_settings, _check_methods, _check_actions):
        check(game, game.__name__)


def _check_fields(game: type[Game], title: str) -> None:
    for field in game.__struct_fields__:
        if field in _INTERFACE:
            raise TypeError(
                f"{title}.{field} is annotated, which makes it stored state, but that name is the "
                "interface's: drop the annotation, or call the field something else"
            )
    for owner in game.__mro__:
        declared = {*inspect.get_annotations(owner), *_INTERFACE, *_LATER_NAMES}
        for name, value in vars(owner).items():
            meant_as_constant = name.isupper() or name.startswith("_") or name in declared
            if isinstance(value, list | dict | set) and not meant_as_constant:
                raise TypeError(f"{title}.{name} would be shared by every room: annotate it to make it state")


def _check_settings(game: type[Game], title: str) -> None:
    name = getattr(game, "name", None)
    if not (isinstance(name, str) and _GAME_NAME.fullmatch(name)):
        raise TypeError(f"{title}.name must be 1 to 64 letters, digits, '_', '.' or '-', not {name!r}")
    if type(game.format) is not int or game.format < 1:
        raise TypeError(f"{title}.format must be a whole number from 1")
    if not (isinstance(game.Options, type) and issubclass(game.Options, Options)):
        raise TypeError(f"{title}.Options must be a subclass of astragal.game.Options")
    for option in game.Options.__struct_encode_fields__:
        if option in RESERVED_OPTIONS:
            raise TypeError(f"{title} may not have an option `{option}`: every room has one")


def _check_methods(game: type[Game], title: str) -> None:
    for method in ("act", "view"):
        if getattr(game, method) is getattr(Game, method):
            raise TypeError(f"{title} must define {method}()")
    for method, default in vars(Game).items():
        if method not in _INTERFACE:
            continue
        if inspect.iscoroutinefunction(getattr(game, method)):
            raise TypeError(f"{title}.{method}() may not be async: a game does no I/O")
        own = inspect.getattr_static(game, method)
        if isinstance(default, classmethod) and not isinstance(own, classmethod | staticmethod):
            raise TypeError(f"{title}.{method}() must be a @classmethod")


def _check_actions(game: type[Game], title: str) -> None:
    actions: Any = getattr(game, "actions", None)
    if not _are_actions(actions):
        raise TypeError(f"{title}.actions must be a tuple of astragal.game.Action subclasses")
    names = [action_name(action) for action in actions]
    for action, name in zip(actions, names, strict=True):
        if name in map(action_name, RESERVED_ACTIONS):
            raise TypeError(f"{title} may not have an action `{name}`: every room has one")
        if names.count(name) > 1:
            raise TypeError(f"{title} has two actions named `{name}`")
        if "anytime" in action.__struct_fields__:
            raise TypeError(
                f"{action.__name__}.anytime is annotated, so a client could set it: drop the annotation"
            )
