"""`astragal new`."""

import re
import shlex
import subprocess
import sys
import zipfile

import pytest

from astragal_client import Client


async def test_the_project_passes_its_tests_and_its_readme_holds(astragal, start_node, tmp_path, monkeypatch):
    project = tmp_path / "Hot-dice"
    assert astragal("new", project).stdout.endswith("Hot-dice\n  astragal dev\n")
    monkeypatch.chdir(project)
    assert "4 passed" in subprocess.check_output([sys.executable, "-m", "pytest", "-q"], text=True)

    lines = re.findall(r"`astragal (\w+) ?(.*?)`", (project / "README.md").read_text())
    commands = {name: shlex.split(flags) for name, flags in lines}
    assert astragal("fuzz", *commands["fuzz"], "--games", 10).exit_code == 0
    assert astragal("types", *commands["types"]).output == ""
    assert "die: number | null;" in (project / "hot_dice.ts").read_text()
    assert astragal("types", "--output", "src/types.ts").exit_code == 0
    assert "it holds the game" in astragal("types", "--output", "hot_dice.py").stderr
    async with Client(start_node(*commands["serve"], cwd=project).url) as client:
        room = await client.create("hot_dice")
        await room.act({"type": "start", "fill": "random"})
        await room.act({"type": "roll"})
        assert room.state["game"]["die"] in range(1, 7)

    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], check=True)
    with zipfile.ZipFile(next(project.glob("dist/*.whl"))) as wheel:
        assert "hot_dice.py" in wheel.namelist()
        assert b"hot_dice = hot_dice:HotDice" in wheel.read("hot_dice-0.1.0.dist-info/entry_points.txt")


def test_a_name_that_the_game_uses_for_something_else(astragal, tmp_path):
    astragal("new", tmp_path / "roll")
    assert astragal("fuzz", "--game", tmp_path / "roll/roll.py:MyRoll", "--games", 1).exit_code == 0


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("2048", "with a letter first"),
        ('a"b', "cannot name a game"),
        ("Ur", "already a game named 'ur'"),
        ("random", "means something to Python"),
        ("class", "means something to Python"),
    ],
)
def test_a_name_that_would_not_work(astragal, tmp_path, name, said):
    done = astragal("new", tmp_path / name)
    assert done.exit_code == 1 and said in done.stderr
    assert not any(tmp_path.iterdir())


def test_nothing_is_overwritten(astragal, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("mine")
    assert "is not empty" in astragal("new", tmp_path / "mine").stderr
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["mine"]
