import copy
import datetime
import json
import math
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

from astragal.rules.gear import Catalogue, Charge, Gear, Kit

VECTORS = json.loads((Path(__file__).parents[1] / "vectors/gear-vectors.json").read_text())
CATALOGUE = Catalogue.from_data(VECTORS["catalog"])


class Ports:
    def __init__(self):
        self.has = {"money": 0, "rep": 0, "pack": {}, "hidden": [], "refuse_spend": False, "spends": []}

    def money(self):
        return self.has["money"]

    def rep(self):
        return self.has["rep"]

    def spend(self, n):
        self.has["spends"].append(n)
        if n > self.money() or self.has["refuse_spend"]:
            return False
        self.has["money"] -= n
        return True

    def count(self, item):
        return self.has["pack"].get(item, 0)

    def add(self, item, n):
        self.has["pack"][item] = self.count(item) + n
        return n

    def hidden(self, kind):
        return kind in self.has["hidden"]


def call(state, step):
    result = getattr(state, step["call"])(*step["args"])
    if step["call"] == "facts":
        return [asdict(result.popleft()) for _ in range(len(result))]
    return result


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
def test_vectors(case):
    ports = Ports()
    bound = {port: ports for port in ("pack", "world") if port not in case.get("unbound", [])}
    state = Gear(Catalogue.from_data(case.get("catalog", VECTORS["catalog"])), ports, **bound)
    for step in case["steps"]:
        if "set" in step:
            ports.has.update(copy.deepcopy(step["set"]))
        elif "check" in step:
            assert {key: ports.has[key] for key in step["check"]} == step["check"]
        elif "raises" in step:
            with pytest.raises({"KeyError": KeyError, "ValueError": ValueError}[step["raises"]]):
                call(state, step)
        else:
            found = call(state, step)
            expected = step.get("expect", found)
            assert found == (pytest.approx(expected, abs=1e-9) if isinstance(expected, float) else expected)


def kind(**fields):
    return {"kinds": [{"key": "bag", "tiers": 1, "names": ["Bag"], "cost": [5], "rep": [0], **fields}]}


def charge(**fields):
    return {"charges": [{"key": "oil", "item": "lamp", **fields}]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "the catalogue must be a table"),
        ({"Kinds": []}, "unknown key 'Kinds'; did you mean 'kinds'"),
        ({"kinds": 3}, "kinds must be a list"),
        ({"kinds": ["bag"]}, r"kinds\[0\] must be a table"),
        ({"kinds": {"bag": 1}}, "kind 'bag' must be a table"),
        ({"kinds": [{}]}, r"kinds\[0\]: key is missing"),
        ({"kinds": [{"key": "a"}, {"key": "a"}]}, "kind 'a' is defined twice"),
        (kind(key=""), "key must be text that is not empty"),
        (kind(costs=[1]), "kind 'bag' has an unknown key 'costs'; did you mean 'cost'"),
        (kind(names=[]), "kind 'bag': names needs one entry a tier; it has 0, and tiers is 1"),
        (kind(names="B"), "kind 'bag': names must be a list"),
        (kind(cost=[1, 2]), "kind 'bag': cost needs one entry a tier"),
        (kind(rep=[]), "kind 'bag': rep needs one entry a tier"),
        (kind(cost=[-1]), r"kind 'bag': cost\[0\] must be 0 or more, not -1"),
        (kind(cost=[1.5]), r"cost\[0\] must be a whole number"),
        (kind(cost=[2**53]), r"cost\[0\] must be within"),
        (kind(tiers=True), "tiers must be a whole number"),
        (kind(start=2), r"kind 'bag': start must be from 0 to tiers \(1\), not 2"),
        (kind(start=-1), "start must be 0 or more"),
        (kind(mult=[math.nan]), r"mult\[0\] must be a finite number"),
        (kind(icon=1), "icon must be text"),
        ({"values": [{"key": "v"}]}, "value 'v': gear is missing"),
        ({"values": [{"key": "v", "gear": "bag"}]}, "value 'v': gear is 'bag', but there is no such kind"),
        (charge(rate="v"), "charge 'oil': rate is 'v', but there is no such value"),
        (charge(per_hour=-1), "charge 'oil': per_hour must be 0 or more"),
        (charge(full=math.inf), "charge 'oil': full must be a finite number"),
        (charge(hand="no"), "charge 'oil': hand must be true or false"),
        (charge(item=None), "charge 'oil': item is missing"),
        (
            {**kind(), **charge(rate="v"), "values": {"v": {"gear": "bag", "at": [1, -1]}}},
            r"charge 'oil': rate 'v': at\[1\] must be 0 or more",
        ),
        ({"extras": []}, "extras must be a table"),
        ({"extras": {"sale": [datetime.date.min]}}, r"extras.sale\[0\] must be JSON data"),
    ],
)
def test_a_mistake_in_a_catalogue_is_named(data, message):
    with pytest.raises(ValueError, match=message):
        Catalogue.from_data(data)


def test_a_catalogue_comes_back_from_json():
    catalogue = Catalogue.from_data({**VECTORS["catalog"], "extras": {"pay": (1, 2.5, None)}})
    data = catalogue.to_data()
    assert json.loads(json.dumps(data)) == data
    assert Catalogue.from_data(data) == catalogue != CATALOGUE
    assert data["charges"][0] == asdict(Charge("wax", item="candle", full=60, per_hour=60))


def test_both_forms_of_toml_read_alike():
    listed = tomllib.loads('[[kinds]]\nkey = "b"\n[[kinds]]\nkey = "a"\nvendor = "smith"')
    by_key = tomllib.loads('[kinds.b]\n[kinds.a]\nvendor = "smith"')
    assert Catalogue.from_data(listed) == Catalogue.from_data(by_key)
    assert list(Catalogue.from_data(by_key).kinds) == ["b", "a"]


def test_a_charge_runs_out_on_the_hour_that_is_written():
    kit = Kit(Catalogue(charges=[Charge("spring", full=1, per_hour=0.1, hand=False)]))
    kit.run("spring")
    for _ in range(10):
        assert kit.running("spring")
        kit.burn(1)
    assert [fact.charge for fact in kit.facts()] == ["spring"]


def test_not_a_number_changes_no_charge():
    kit = Kit(CATALOGUE)
    kit.run("spring")
    for spoil in (kit.burn, lambda units: kit.charge_set("spring", units)):
        with pytest.raises(ValueError, match="finite number"):
            spoil(math.nan)
    assert kit.charge("spring") == 100


def test_the_system_drives_its_gear():
    kit = Kit(CATALOGUE)
    system = kit.system()
    kit.run("spring")
    system.tick(2)
    saved = system.save()
    system.reset()
    assert kit.charge("spring") == 100
    system.load(saved, 1)
    assert (system.name, system.phase, kit.charge("spring")) == ("gear", "simulation", 90)


def test_a_dump_keeps_what_a_save_drops():
    kit = Kit(CATALOGUE)
    kit.money, kit.rep, kit.hidden = 45, 3, {"bag"}
    kit.buy("pick")
    kit.set_hand("candle")
    kit.run("wax")
    kit.burn(1 / 7)
    again = Kit(CATALOGUE, json.loads(json.dumps(kit.dump())))
    assert again.view() == kit.view()
    assert (again.money, again.pack, again.hidden, again.lit()) == (15, {"pickaxe": 1}, {"bag"}, True)


def test_the_view_says_why_a_kind_cannot_be_bought():
    kit = Kit(CATALOGUE)
    kit.money = 20
    assert [(offer["kind"], offer["why"]) for offer in kit.view()["shop"]] == [
        ("pick", "money"),
        ("lens", "rep"),
        ("bag", None),
    ]
    kit.set_level("bag", 3)
    kit.hidden |= {"pick", "lens"}
    assert kit.view() == {
        "money": 20,
        "rep": 0,
        "levels": {"pick": 0, "lens": 1, "bag": 3},
        "pack": {},
        "hand": None,
        "charges": {
            key: {"left": charge.full, "running": False} for key, charge in CATALOGUE.charges.items()
        },
        "shop": [
            {
                "kind": "bag",
                "vendor": "smith",
                "name": "",
                "cost": 0,
                "rep": 0,
                "can_buy": False,
                "why": "best",
            }
        ],
    }
    assert (kit.why_not("pick"), kit.why_not("sled")) == ("hidden", "unknown")


def test_a_named_table_cannot_give_itself_another_key():
    with pytest.raises(ValueError, match="kind 'hat': key must be left out"):
        Catalogue.from_data({"kinds": {"hat": {"key": "cap"}}})


@pytest.mark.parametrize("attribute", ["gold", "hand"])
def test_a_kit_takes_no_attribute_that_it_would_not_store(attribute):
    with pytest.raises(AttributeError, match=attribute):
        setattr(Kit(Catalogue()), attribute, 5)


@pytest.mark.parametrize("attribute", ["money", "rep"])
@pytest.mark.parametrize("amount", [float("inf"), float("nan"), None, "5"])
def test_a_kit_is_not_dumped_with_an_amount_that_would_not_come_back_a_number(attribute, amount):
    kit = Kit(Catalogue())
    setattr(kit, attribute, amount)
    with pytest.raises(ValueError, match=f"{attribute} must be a finite number"):
        kit.dump()
