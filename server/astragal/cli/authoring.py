"""`astragal new`, `types` and `fuzz`."""

import inspect
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from astragal.cli.errors import CannotRun
from astragal.cli.logs import printable
from astragal.cli.values import Number
from astragal.config import Settings, SetupError
from astragal.refusal import Refused
from astragal.registry import load_game
from astragal.room.definition import GameDefinition, Limits
from astragal.room.schema import describe
from astragal.tools import report, typescript
from astragal.tools.fuzz import Fuzzer, Plan
from astragal.tools.new import project_games, write_project
from astragal.tools.views import view_fields
from astragal_terminal.parsing import InputError, parse_options

_GAME = "path/to/file.py:Class, module:Class, or an installed game's name. By default, this project's."
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("name", type=click.Path(file_okay=False, path_type=Path), metavar="NAME")
def new(name: Path) -> None:
    """Start a game of your own: a folder NAME with a small game and its tests."""
    write_project(name)
    click.echo(f"Wrote {name}. To play it:\n\n  cd {shlex.quote(str(name))}\n  astragal dev")


@click.command()
@click.option("--game", "specs", multiple=True, metavar="GAME", help=f"{_GAME} Repeat it for more.")
@click.option("--output", type=_FILE, metavar="FILE.ts", help="Write here, and not to standard output.")
def types(specs: Sequence[str], output: Path | None) -> None:
    """Write a game's options, actions and view as TypeScript, for the JavaScript SDK."""
    definitions = [_definition(spec) for spec in dict.fromkeys(specs or _project_games())]
    try:
        text = typescript.module(definitions)
    except (TypeError, NameError) as error:
        raise CannotRun(f"an annotation cannot be read: {error}") from None
    for game in (definition.game for definition in definitions):
        if not view_fields(game)[1]:
            advice = "have view() and secrets() say which TypedDict they return"
            click.echo(f"The fields of {game.name}'s view are not checked: {advice}.", err=True)
    if not output:
        click.echo(text, nl=False)
    elif any(output.resolve() == Path(inspect.getfile(each.game)).resolve() for each in definitions):
        raise CannotRun(f"cannot write {output}: it holds the game")
    else:
        _write(output, text)


@click.command(context_settings={"show_default": True})
@click.option("--game", "spec", metavar="GAME", help=_GAME)
@click.option(
    "--option", "-o", "options", multiple=True, metavar="NAME=VALUE", help="An option of the rooms."
)
@click.option("--games", type=Number(int, 1, 10**9), default=100, help="How many games to play.")
@click.option("--seed", type=Number(int, 0, 2**63), default=0, help="Another seed gives other games.")
@click.option("--max-moves", type=Number(int, 1, 10**6), default=3000, help="A longer game never ends.")
@click.option(
    "--game-timeout", type=Number(float, 0.01, 3600, "SECONDS"), default=5, help="A longer move hangs."
)
@click.option("--run-calls", is_flag=True, help="Run the real function of each table.call.")
@click.option("--save", type=_FILE, metavar="FILE.py", help="Also write the test to this new file.")
def fuzz(spec: str | None, options: Sequence[str], save: Path | None, **given: Any) -> None:
    """Play random games from a game's legal_actions, and show the first mistake as a short test.

    Exits with 1 if there is a mistake, and with 2 if the game cannot be played.
    """
    spec, *others = [spec] if spec else _project_games()
    if others:
        raise CannotRun(f"this project has several games: give one, as in --game {spec}")
    definition, plan = _definition(spec), Plan(**given)
    if "legal_actions" not in definition.hooks:
        raise CannotRun(f"{definition.name} must define legal_actions(self, table, seat) to be fuzzed")
    try:
        fuzzer = Fuzzer(definition, parse_options(options, describe(definition)["options"]), plan)
    except (Refused, InputError) as error:
        raise CannotRun(printable(str(error))) from None
    found = fuzzer.search()
    if found is None:
        click.echo(
            f"No mistakes in {plan.games:,} games of {definition.name}, {fuzzer.moves:,} moves in all."
        )
        if fuzzer.unfinished:
            what = "a call (see --run-calls), another room or a backend"
            click.echo(f"But {fuzzer.unfinished:,} were played only until they waited for {what}.")
        return
    test = report.as_test(found, plan.max_moves)
    said = [
        report.explanation(found, plan.max_moves),
        f"Game {fuzzer.games:,} showed it. So does this test:",
        test,
    ]
    click.echo("\n".join(map(printable, "\n\n".join(said).splitlines())))
    if save and save.exists():
        click.echo(f"The test was not saved, since {save} exists.", err=True)
    elif save:
        _write(save, test)
    raise SystemExit(1)


def _project_games() -> list[str]:
    try:
        return project_games()
    except SetupError as error:
        raise CannotRun(str(error)) from None


def _definition(spec: str) -> GameDefinition:
    try:
        definition = GameDefinition(load_game(spec), Limits.of(Settings(redis_url="")))
        describe(definition)
    except SetupError as error:
        raise CannotRun(str(error)) from None
    except (TypeError, NameError) as error:
        raise CannotRun(f"--game {spec}: {error}") from None
    return definition


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise CannotRun(f"cannot write {path}: {error.strerror}") from None
