"""What `pip install .` gives, which the editable install of the other tests does not show."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.http import fetch

ROOT = Path(__file__).parents[2]


def build(target, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target", target], cwd=folder, check=True)
    (built,) = (folder / "dist").iterdir()
    return built


def test_a_wheel_built_from_the_sdist_serves_the_page_and_the_sdk(tmp_path, start_node):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for folder in ("server", "client"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    subprocess.run(["tar", "-xf", build("sdist", source)], cwd=tmp_path, check=True)
    (unpacked,) = tmp_path.glob("astragal-*")
    with zipfile.ZipFile(build("wheel", unpacked)) as wheel:
        wheel.extractall(installed)
    packages = {path.parent.name for path in installed.glob("*/__init__.py")}
    assert packages == {"astragal", "astragal_client", "astragal_terminal", "astragal_web"}

    node = start_node(env={"PYTHONPATH": str(installed)})
    for route, file in [("/astragal.js", "astragal.js"), ("/web/main.js", "page/main.js")]:
        assert fetch(node.http + route).body == (installed / "astragal_web" / file).read_bytes()
