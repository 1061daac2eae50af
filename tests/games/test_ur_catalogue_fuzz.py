"""Seeded noise for the catalogue's readers: it is refused plainly, or it gives a game that can be played."""

import copy
import datetime
import random
import tomllib

import pytest

from astragal.games.ur import Ur
from astragal.games.ur.catalogue import DEFAULT_FILE
from astragal.rules.gear import Catalogue
from astragal.testing import Playtest
from tests.support.ur import EXAMPLE_GEAR

TEXTS = [path.read_text(encoding="utf-8") for path in (DEFAULT_FILE, EXAMPLE_GEAR)]
SCRAPS = [
    *"[]{}=\"'.,#-\n\x00é",
    "[[",
    "nan",
    "inf",
    "1e400",
    "9" * 30,
    "true",
    "1979-05-27",
    "\\u001b",
    "\\n",
]
ODDITIES = [
    None,
    True,
    -1,
    0,
    1,
    2.5,
    10**30,
    1e308,
    float("nan"),
    "",
    "a\n\x1b[2J",
    "\ud800",
    "shield",
    b"x",
]
ODDITIES += [[], [[]], [0], ["home"], {}, {"a\n\x1b[2J": 1}, {1: 2}, datetime.date(2020, 1, 1)]


def places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def assert_reads_back(game):
    catalogue = game.catalogue(Ur.Options(gear=True))
    assert Catalogue.from_data(catalogue.to_data()) == catalogue
    assert Playtest(game, {"gear": True}).state()["catalogue"] == catalogue.to_data()


def test_a_damaged_file_is_refused_in_one_line_or_reads_back(tmp_path):
    chance, path, read = random.Random(1), tmp_path / "gear.toml", 0
    for _ in range(300):
        text = chance.choice(TEXTS)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(["", *SCRAPS]) + text[at + chance.choice([0, 1, 1, 20]) :]
        path.write_text(text, encoding="utf-8")
        try:
            game = Ur.from_gear_file(path)
        except ValueError as error:
            assert str(error).startswith(f"{path}: ") and str(error).isprintable()
        else:
            read += 1
            assert_reads_back(game)
    assert 15 < read < 150


def test_any_value_in_any_place_is_refused_in_one_line_or_reads_back():
    chance, read = random.Random(2), 0
    documents = [tomllib.loads(text) for text in TEXTS]
    for _ in range(1500):
        extras = copy.deepcopy(chance.choice(documents))
        data = {name: extras.pop(name) for name in ("kinds", "values", "charges")} | {"extras": extras}
        holder, key = chance.choice(list(places(data)))
        oddity = chance.choice(ODDITIES)
        if isinstance(holder, dict) and isinstance(oddity, str):
            holder.update(chance.choice([{key: oddity}, {oddity: holder[key]}]))
        else:
            holder[key] = oddity
        try:
            game = Ur.with_catalogue(Catalogue.from_data(data))
        except ValueError as error:
            assert type(error) is ValueError and str(error).isprintable()
        else:
            read += 1
            assert_reads_back(game)
    assert 30 < read < 500


def random_catalogue(chance):
    """A lawful one, with what no designer would choose: free tiers, empty charges, shared items."""
    pick, keys = chance.choice, ["a", "b", "c"]

    def table(numbers):
        return chance.choices(numbers, k=chance.randint(1, 3))

    kinds, charges, effects = {}, {}, []
    for key in keys:
        tiers = chance.randint(0, 3)
        kinds[key] = {
            "tiers": tiers,
            "names": [key] * tiers,
            "cost": chance.choices([0, 1, 5, 40], k=tiers),
            "rep": chance.choices([-1, 0, 3], k=tiers),
            "start": pick([0, tiers]),
            "item": pick(["x", "y"]),
            "mult": table([0, 0.5, 1, 3, 1000]),
        }
    for key in keys:
        item = pick([None, *(kind["item"] for kind in kinds.values())])
        charges[key] = {
            "item": item,
            "hand": bool(item) and pick([True, False]),
            "full": pick([0, 1e-320, 1, 8, 1e308]),
            "per_hour": pick([0, 0.1, 1, 1e308]),
            "rate": pick([None, *keys]),
        }
    for does in chance.choices(["earnings", "purse", "blank_roll", "protect"], k=6):
        value = {"protect": None, "blank_roll": pick(keys)}.get(does, pick([None, *keys]))
        effects.append({"does": does, "kind": pick(keys), "charge": pick([None, *keys]), "value": value})
    deeds = chance.sample(["rosette", "capture", "home"], chance.randint(0, 3))
    extras = {
        "purse": pick([2, 50, 10**9]),
        "earnings": {deed: {"money": pick([0, 4, 10**9]), "rep": 1} for deed in deeds},
        "refills": {key: pick([0, 3]) for key in chance.sample(keys, 2)},
        "effects": effects,
    }
    values = {key: {"gear": pick(keys), "at": table(range(5))} for key in keys}
    return Catalogue.from_data({"kinds": kinds, "values": values, "charges": charges, "extras": extras})


@pytest.mark.parametrize("seed", range(30))
def test_bots_finish_a_game_under_any_lawful_catalogue(seed):
    chance = random.Random(seed)
    game = Ur.with_catalogue(random_catalogue(chance))
    rules = {"pieces": 2, "route": chance.choice(["short", "long"]), "dice": chance.choice([3, 4])}
    play = Playtest(game, {"rules": rules, "gear": {"money": 20}}, seed=chance.randbytes(32))
    while not play.result:
        (seat,) = play.turn
        play.act(seat, game.bot(play.state(seat), seat, "easy"))
    for seat, kit in enumerate(play.state()["gear"]):
        own = [event for event in play.events if event.get("seat") == seat]
        assert 0 <= kit["money"] == 20 + sum(event.get("money", 0) - event.get("cost", 0) for event in own)
