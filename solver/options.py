"""The arguments that the commands share."""

import os
from collections.abc import Callable
from pathlib import Path

import click

from astragal.rules.ur import RuleSet
from solver.table import Table


def output_path(text: str) -> Path:
    """Checked before the long work, and left as it is until there is something to write."""
    path = Path(text)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise click.BadParameter(f"cannot write a file at {path}")
    return path


def rules_and_table(command: Callable[..., None]) -> Callable[..., None]:
    rules = click.argument("rules", type=click.Choice(["finkel", "masters"]))
    path = click.argument(
        "path", type=click.Path(exists=True, dir_okay=False, path_type=Path), metavar="TABLE"
    )
    return rules(path(command))


def load_table(rules: str, path: Path) -> Table:
    try:
        return Table.load(RuleSet.of(rules), path)
    except (OSError, EOFError, ValueError) as error:
        raise click.ClickException(f"{path}: {error}") from None
