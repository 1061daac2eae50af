"""An operator's gear file: read as saved, or refused with the file, the key and the cause."""

import pytest

from astragal.games.ur import Ur
from astragal.games.ur.catalogue import DEFAULT_FILE, MOST_FILE_BYTES, default_catalogue, read_catalogue
from astragal.rules.gear import Catalogue, Kind
from tests.support.ur import EXAMPLE_GEAR

EXAMPLE = EXAMPLE_GEAR.read_text(encoding="utf-8")


def mistake(tmp_path, content):
    path = tmp_path / "gear.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(ValueError) as refused:
        Ur.from_gear_file(path)
    file, _, message = str(refused.value).partition(": ")
    assert file == str(path) and "\n" not in message
    return message


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "gear.toml"
    path.write_text(DEFAULT_FILE.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert read_catalogue(path) == default_catalogue()


def test_a_catalogue_leaves_the_default_game_alone():
    options = Ur.Options(gear=True)
    assert list(Ur.from_gear_file(EXAMPLE_GEAR).catalogue(options).kinds) == ["net", "censer"]
    assert Ur.catalogue(options) == default_catalogue()


def test_a_rooms_catalogue_makes_the_same_game_again():
    stored = Catalogue.from_data(default_catalogue().to_data())
    assert Ur.with_catalogue(stored).catalogue(Ur.Options(gear=True)) == stored


def test_a_catalogue_from_python_is_checked_too():
    with pytest.raises(ValueError, match=r"effects\[0\].kind: there is no kind 'hat'"):
        Ur.with_catalogue(Catalogue([Kind("cap")], extras={"effects": [{"does": "protect", "kind": "hat"}]}))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("purse = 100", "purse = ", ["not valid TOML", "line 2"]),
        ("purse = 100", "purse = 0", ["purse", ">= 2"]),
        ("purse = 100", "purse = 2024-01-01", ["purse", "int"]),
        ("purse = 100", "purses = 100", ["'purses'", "did you mean 'purse'"]),
        ("money = 20", "money = -20", ["earnings.capture.money", ">= 0"]),
        ("money = 20", "mony = 20", ["earnings.capture", "mony"]),
        ("capture = {", "captures = {", ["earnings", "did you mean 'capture'"]),
        ("fog = 15", "fog = 1.5", ["refills.fog", "int"]),
        ("fog = 15", "mist = 15", ["refills", "no charge 'mist'"]),
        ("cost = [10, 30]", "cost = [10]", ["kind 'net'", "cost"]),
        ("cost = [10, 30]", "cost = [10, -30]", ["kind 'net'", "cost[1]"]),
        ("mult = [1, 1.15, 3]", "", ["effects[0]", "mult of kind 'net'", "empty"]),
        ("1.15", "1e300", ["effects[0]", "mult of kind 'net'", "0 to 1000"]),
        ("1.15", "-1", ["effects[0]", "mult of kind 'net'", "0 to 1000"]),
        ("1.15", "nan", ["kind 'net'", "mult[1]", "finite"]),
        ("at = [0, 2]", "at = [0, 5]", ["effects[3]", "value 'smoke_roll'", "0 to 4"]),
        ("at = [0, 2]", "at = [0, 1.5]", ["effects[3]", "value 'smoke_roll'", "whole"]),
        ("per_hour = 2.5", "per_hour = inf", ["charge 'fog'", "per_hour"]),
        ('item = "censer"\nfull', 'item = "lamp"\nfull', ["charge 'fog'", "no kind has that item"]),
        ("[kinds.net]", '[kinds."fish net"]', ["'fish net'", "letters"]),
        ('does = "purse"', 'does = "teleport"', ["effects[1].does", "teleport", "protect"]),
        ('does = "purse"', 'does = "purse"\non = ["home"]', ["effects[1].on", "earnings"]),
        ('does = "purse"', "", ["effects[1]", "does"]),
        ('does = "protect"', 'does = "protect"\nvalue = "smoke_roll"', ["effects[2].value", "no number"]),
        ('on = ["capture"]', 'on = ["captures"]', ["effects[0].on[0]", "captures"]),
        ('kind = "net"', 'kind = "nets"', ["effects[0].kind", "no kind 'nets'"]),
        ('charge = "fog"', 'charge = "smog"', ["effects[2].charge", "no charge 'smog'"]),
        ('value = "smoke_roll"', 'value = "roll"', ["effects[3].value", "no value 'roll'"]),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, named):
    assert old in EXAMPLE
    message = mistake(tmp_path, EXAMPLE.replace(old, new, 1))
    assert all(part in message for part in named), message


@pytest.mark.parametrize(
    ("content", "named"),
    [
        pytest.param("", "kinds: there are none", id="empty"),
        pytest.param(EXAMPLE.encode("utf-16"), "UTF-8", id="utf-16"),
        pytest.param("#" * (MOST_FILE_BYTES + 1), "at most", id="huge file"),
        pytest.param("purse = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("".join(f"[kinds.k{n}]\n" for n in range(33)), "kinds: there are 33", id="many kinds"),
        pytest.param(f"[kinds.k]\nblurb = '{'x' * 70_000}'", "bytes as JSON", id="long text"),
        pytest.param(
            f"[kinds.k]\ntiers = 21\nnames = {['x'] * 21}\ncost = {[1] * 21}\nrep = {[1] * 21}",
            "tiers is 21",
            id="many tiers",
        ),
    ],
)
def test_a_file_past_a_limit_is_refused(tmp_path, content, named):
    assert named in mistake(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.toml: it cannot be read: No such file"):
        Ur.from_gear_file(tmp_path / "absent.toml")
