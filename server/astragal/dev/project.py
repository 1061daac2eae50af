"""The author's games, and which files they may be made of."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from astragal.config import SetupError
from astragal.tools.new import project_games

_CODE_AND_DATA = {".py", ".toml", ".json", ".yaml", ".yml", ".txt", ".csv"}
_PAGES = {".html", ".css", ".js", ".mjs", ".svg", ".png", ".jpg", ".webp"}
_NOT_THE_AUTHORS = {"__pycache__", "node_modules", "site-packages", "astragal-data"}


class Project:
    def __init__(self, specs: Sequence[str]) -> None:
        """Without `specs`, its games are those that pyproject.toml names at each save."""
        self._specs = specs
        self.folders = set(self.games().values())

    def games(self) -> dict[str, Path]:
        """By spec, where each can be imported from, and so where its tests go."""
        return {spec: _folder_of(spec) for spec in self._specs or project_games()}

    def is_source(self, file: str) -> bool:
        path = Path(file)
        if path.suffix.lower() not in _CODE_AND_DATA | _PAGES or path.match("test_*.py") or _is_output(path):
            return False
        return any(
            not any(
                part.startswith(".") or part in _NOT_THE_AUTHORS for part in path.relative_to(folder).parts
            )
            for folder in self.folders
            if path.is_relative_to(folder)
        )


def _folder_of(spec: str) -> Path:
    where = spec.strip().rpartition(":")[0]
    if not where.endswith(".py") and "/" not in where:
        return Path.cwd()
    file = Path(where).expanduser().resolve().with_suffix(".py")
    if not file.is_file():
        raise SetupError(f"--game {spec}: there is no file {file}")
    return file.parent


def _is_output(path: Path) -> bool:
    """After `astragal dev > log.txt`, each reload would cause the next."""
    try:
        return any(os.path.samestat(path.stat(), os.fstat(out.fileno())) for out in (sys.stdout, sys.stderr))
    except OSError:
        return False
