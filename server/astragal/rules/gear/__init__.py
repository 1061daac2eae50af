"""Kit that is bought in tiers, and things that burn down, after the package ludic.gear.

>>> catalogue = Catalogue(
...     kinds=[Kind("lamp", tiers=1, names=["Tin lamp"], cost=[30], rep=[0], item="lamp")],
...     charges=[Charge("oil", item="lamp", full=10, per_hour=4)],
... )
>>> kit = Kit(catalogue)
>>> kit.money = 50
>>> kit.buy("lamp"), kit.money, kit.pack
(True, 20, {'lamp': 1})
>>> kit.set_hand("lamp")
>>> kit.run("oil", True)
True
>>> kit.burn(3)
>>> [fact.what for fact in kit.facts()]
['bought', 'ran_out']
"""

from ._catalogue import Catalogue, Charge, Kind, Value
from ._kit import Kit
from ._ports import Pack, Purse, World
from ._state import Fact, Gear, System, stack_limit

__all__ = [
    "Catalogue",
    "Charge",
    "Fact",
    "Gear",
    "Kind",
    "Kit",
    "Pack",
    "Purse",
    "System",
    "Value",
    "World",
    "stack_limit",
]
