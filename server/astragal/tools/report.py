"""A case or a mistake, in words and as a test."""

import contextlib
import importlib
import sys
import traceback
from pathlib import Path
from pprint import pformat

import msgspec

from astragal.game import Game
from astragal.testing import Playtest
from astragal.tools.cases import Case, Finding, Step

_IMPORTLIB = str(Path(importlib.__file__).parent)


def explanation(found: Finding, max_moves: int) -> str:
    error = found.error
    match found.kind:
        case "refused":
            _, seat, action = found.case.steps[-1]
            return f"A listed action is refused: legal_actions() gives seat {seat} {action}, but: {error}"
        case "stuck":
            return "The game is stuck: it has not finished, no seat has a legal action, and no timer is set."
        case "endless":
            return (
                f"The game never ends: it is not over after {max_moves:,} random moves. "
                "If it is only long, raise --max-moves."
            )
        case "unrepeatable":
            return (
                "State does not survive storage: the same moves and dice give two different games. "
                "Keep all state in the game's fields, and take chance and time from the table."
            )
    assert error is not None
    if found.kind == "storage":
        said = "".join(traceback.format_exception_only(error)).rstrip()
        return f"State does not survive storage: {said.removeprefix('TypeError: ')}"
    if found.kind == "hangs":
        where = _frames(error).rstrip()
        return f"The game is stuck: its code ran for over {found.case.timeout:g} s, here:\n{where}"
    return f"The game raised an exception:\n{trace(error)}"


def trace(error: BaseException) -> str:
    """Its traceback, with only the author's lines."""
    return _frames(error) + "".join(traceback.format_exception_only(error)).rstrip()


def _frames(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    return "".join(traceback.format_list([frame for frame in frames if not _is_ours(frame.filename)]))


def _is_ours(filename: str) -> bool:
    """Whether a frame in this file only leads to the game."""
    package, path = Path(__file__).parents[1], Path(filename)
    is_a_game = path.is_relative_to(package / "games") or path.is_relative_to(package / "rules")
    is_pythons = filename == contextlib.__file__ or filename.startswith(("<frozen ", _IMPORTLIB))
    return is_pythons or (path.is_relative_to(package) and not is_a_game)


def as_test(found: Finding, max_moves: int) -> str:
    """A module for pytest, to be saved where the game can be imported. It fails until it is mended."""
    case = found.case
    lines = playing(case)
    seats = f"for seat in range({case.players})"
    match found.kind:
        case "refused":
            _, seat, action = case.steps[-1]
            lines[-1:] = [
                f"action = {action!r}",
                f"if action in msgspec.to_builtins(game.legal({seat})):",
                f"    game.act({seat}, action)",
            ]
        case "listing" | "hangs":
            lines += [f"{seats}:", "    game.legal(seat)"]
        case "stuck":
            lines.append(f'assert game.result or any(game.legal(seat) {seats}), "nobody can move"')
        case "endless":
            lines += [
                f"game.play_randomly({max_moves})",
                'assert game.result and game.result["how"] != "limit"',
            ]
        case "unrepeatable":
            body = [*lines, "return game.game, game.events"]
            lines = ["def play():", *(f"    {line}" for line in body), "", "assert play() == play()"]
    return test_module(case.game, found.kind, lines)


def playing(case: Case) -> list[str]:
    """The lines of a test that play it."""
    return [f"game = {_opening(case)}", *map(_call, case.steps)]


def assertions(test: Playtest) -> list[str]:
    """The lines of a test that all is as it is now."""
    public = test.state()
    facts = {"game.state()['game']": public["game"]}
    for seat in range(len(public["room"]["seats"])):
        own = test.state(seat)["game"]
        secrets = {key: own[key] for key in own if own[key] != public["game"].get(key)}
        facts |= {f"game.state({seat})['game'][{key!r}]": value for key, value in secrets.items()}
    if "scores" in public:
        facts["[each['score'] for each in game.state()['scores']]"] = [
            each["score"] for each in public["scores"]
        ]
    facts |= {"game.result": test.result} if test.result else {"game.turn": test.turn}
    lines = []
    for expression, value in facts.items():
        said = f"assert {expression} == "
        text = pformat(value, width=max(100 - len(said), 40), compact=True, sort_dicts=False)
        lines += (said + text.replace("\n", "\n" + " " * len(said))).split("\n")
    return lines


def test_module(game: type[Game], name: str, lines: list[str]) -> str:
    test = "".join(f"    {line}".rstrip() + "\n" for line in lines)
    imports = ["import msgspec"] * ("msgspec." in test)
    imports += ["from astragal.testing import Playtest", "", _import(game)]
    return "\n".join([*imports, "", "", f"def test_{name}():", test])


def _opening(case: Case) -> str:
    name = case.game.__name__
    arguments = [name, *([repr(case.options)] if case.options else [])]
    arguments += [f"players={case.players}", f"seed={case.seed!r}"]
    arguments += [f"draws={list(case.draws)}"] if case.draws else []
    if start := case.start:
        state = msgspec.json.encode(start.state).decode()
        arguments += [f"state=msgspec.json.decode({state!r}, type={name})", f"turn={start.turn}"]
        arguments += [f"scores={start.scores}"] if start.scores else []
    return f"Playtest({', '.join(arguments)})"


def _call(step: Step) -> str:
    method, *arguments = step
    return f"game.{method}({', '.join(map(repr, arguments))})"


def _import(game: type[Game]) -> str:
    module, name = game.__module__, game.__name__
    file = Path(sys.modules[module].__file__ or "")
    # A file that was loaded by its path, out of a package, has another name under pytest.
    is_astray = file.stem == module and file.with_name("__init__.py").exists()
    if all(map(str.isidentifier, module.split("."))) and not module.endswith("_") and not is_astray:
        return f"from {module} import {name}"
    return f"import runpy\n\n{name} = runpy.run_path({str(file)!r})[{name!r}]"
