"""A game's project: making one from the files in project/, and finding the games of one."""

import importlib.util
import keyword
import re
import tomllib
from pathlib import Path
from string import Template

from astragal.config import SetupError
from astragal.registry import ENTRY_POINT_GROUP, load_games

_TEMPLATES = Path(__file__).with_name("project")
_FILES = {
    "game.py.in": "$name.py",
    "test_game.py.in": "test_$name.py",
    "pyproject.toml.in": "pyproject.toml",
    "README.md.in": "README.md",
    "gitignore.in": ".gitignore",
}
_TAKEN_CLASSES = (
    "Action Annotated Bank Game Illegal Meta Options Playtest Refused Roll Rules Seats Table TypedDict View"
)


def project_games() -> list[str]:
    """What `--game` would take for each game that the pyproject.toml of this folder names."""
    try:
        project = tomllib.loads(Path("pyproject.toml").read_text("utf-8-sig"))
        specs = list(map(str, project["project"]["entry-points"][ENTRY_POINT_GROUP].values()))
    except (FileNotFoundError, KeyError):
        specs = []
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise SetupError(f"cannot read pyproject.toml: {error}") from None
    if not specs:
        raise SetupError("give --game path/to/file.py:Class, or go into a folder that `astragal new` wrote")
    # By its file if that is here, so that an installed copy is not taken for it.
    as_files = [spec.replace(":", ".py:") for spec in specs]
    return [
        file if Path(file.partition(":")[0]).is_file() else spec
        for spec, file in zip(specs, as_files, strict=True)
    ]


def write_project(folder: Path) -> None:
    """The game is named after the folder."""
    words = _words(folder.resolve().name)
    try:
        if folder.exists() and {path.name for path in folder.iterdir()} - {".git", ".venv"}:
            raise SetupError(f"{folder} is not empty")
        folder.mkdir(parents=True, exist_ok=True)
        for source, target in _FILES.items():
            text = Template((_TEMPLATES / source).read_text("utf-8")).substitute(words)
            (folder / Template(target).substitute(words)).write_text(text, "utf-8")
    except OSError as error:
        raise SetupError(f"cannot write {folder}: {error.strerror}") from None


def _words(given: str) -> dict[str, str]:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([ _-][A-Za-z0-9]+)*", given) or len(given) > 32:
        raise SetupError(
            f"{given!r} cannot name a game: use up to 32 letters, digits, - and _, with a letter first"
        )
    parts = re.split(r"[ _-]|(?<=[a-z])(?=[A-Z])", given)
    name, cls = "_".join(parts).lower(), "".join(map(str.capitalize, parts))
    if name in load_games():
        raise SetupError(f"there is already a game named {name!r}")
    # A folder of that name is found as a package too, but one without an origin.
    if keyword.iskeyword(name) or getattr(importlib.util.find_spec(name), "origin", None):
        raise SetupError(f"{name!r} already means something to Python: choose another name")
    if cls in _TAKEN_CLASSES.split() or keyword.iskeyword(cls):
        cls = f"My{cls}"
    return {"name": name, "Class": cls, "spec": f"{name}.py:{cls}"}
