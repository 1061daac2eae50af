"""Reading a catalogue of gear for Ur, and refusing one that the game could not enforce."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from astragal.games.ur.effects import Economy, Effect
from astragal.rules.gear import Catalogue
from astragal.rules.gear import _checks as checks

DEFAULT_FILE = Path(__file__).with_name("gear.toml")

# Every room stores its catalogue and every update carries both shops, so a catalogue has to stay small.
MOST_FILE_BYTES = 1 << 20
MOST_STORED_BYTES = 1 << 16
MOST_ENTRIES = {"kinds": 32, "values": 64, "charges": 16, "effects": 64}
MOST_TIERS = 20
LARGEST_MULTIPLIER = 1000

_REGISTRIES = ("kinds", "values", "charges")
_KEY = re.compile(r"[\w-]{1,32}")


@cache
def default_catalogue() -> Catalogue:
    return read_catalogue(DEFAULT_FILE)


def read_catalogue(path: str | PathLike[str]) -> Catalogue:
    """The checked catalogue in a TOML file. Any mistake is a ValueError that starts with the path."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MOST_FILE_BYTES + 1)
        if len(content) > MOST_FILE_BYTES:
            raise ValueError(f"a catalogue's file has at most {MOST_FILE_BYTES} bytes")
        return _from_toml(tomllib.loads(content.decode("utf-8-sig")))
    except OSError as error:
        raise ValueError(f"{path}: it cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: a TOML file must be saved as UTF-8, and this one is not") from error
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: it is not valid TOML: {error}") from error
    except RecursionError as error:
        raise ValueError(f"{path}: its lists or tables are nested too deeply") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def check_catalogue(catalogue: Catalogue) -> Catalogue:
    """The same catalogue with every default in its `extras` written out, or a ValueError."""
    economy = _read_economy(catalogue.extras)
    _check_sizes(catalogue, economy)
    for charge in economy.refills:
        _require(charge, "charge", catalogue.charges, "refills")
    for index, effect in enumerate(economy.effects):
        _check_effect(effect, catalogue, f"effects[{index}]")
    items = {kind.item for kind in catalogue.kinds.values()}
    for definition in catalogue.charges.values():
        if definition.item is not None and definition.item not in items:
            raise ValueError(f"{definition}: item is {definition.item!r}, but no kind has that item")
    return Catalogue.from_data({**catalogue.to_data(), "extras": msgspec.to_builtins(economy)})


def _from_toml(document: dict[str, Any]) -> Catalogue:
    checks.only(document, (*_REGISTRIES, *Economy.__struct_fields__), "the catalogue")
    registries = {name: document.pop(name) for name in _REGISTRIES if name in document}
    _read_economy(document)
    return check_catalogue(Catalogue.from_data({**registries, "extras": document}))


def _read_economy(extras: Any) -> Economy:
    """Tables are checked entry by entry first, as msgspec would not name the entry at fault."""
    for name in ("earnings", "refills"):
        for key, entry in checks.table(extras.get(name, {}), name).items():
            if name == "earnings":
                checks.only([key], ("rosette", "capture", "home"), name)
            _convert({name: {key: entry}}, key)
    return _convert(extras)


def _convert(extras: Any, key: str = "") -> Economy:
    try:
        return msgspec.convert(extras, Economy)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        where = place.rstrip("`").replace("[...]", f".{key}") or "the catalogue"
        if where.endswith(".does"):
            cause += "; an effect does earnings, purse, blank_roll or protect"
        raise ValueError(checks.printable(f"{where}: {cause}")) from None


def _check_sizes(catalogue: Catalogue, economy: Economy) -> None:
    if not catalogue.kinds:
        raise ValueError("kinds: there are none, so there would be nothing to buy")
    for name, most in MOST_ENTRIES.items():
        if (found := len(getattr(economy if name == "effects" else catalogue, name))) > most:
            raise ValueError(f"{name}: there are {found}, and the most is {most}")
    for kind in catalogue.kinds.values():
        if kind.tiers > MOST_TIERS:
            raise ValueError(f"{kind}: tiers is {kind.tiers}, and the most is {MOST_TIERS}")
    items = [kind.item for kind in catalogue.kinds.values() if kind.item]
    for key in (*catalogue.kinds, *catalogue.values, *catalogue.charges, *items):
        if not _KEY.fullmatch(key):
            raise ValueError(f"{key!r:.40}: players type a key, so it is 1 to 32 letters, digits, '_' or '-'")
    if (size := len(msgspec.json.encode(catalogue.to_data()))) > MOST_STORED_BYTES:
        raise ValueError(f"the catalogue takes {size} bytes as JSON, and the most is {MOST_STORED_BYTES}")


def _check_effect(effect: Effect, catalogue: Catalogue, where: str) -> None:
    _require(effect.kind, "kind", catalogue.kinds, f"{where}.kind")
    if effect.charge is not None:
        _require(effect.charge, "charge", catalogue.charges, f"{where}.charge")
    if effect.on and effect.does != "earnings":
        raise ValueError(f"{where}.on: only an earnings effect takes it")
    if effect.does == "protect":
        if effect.value is not None:
            raise ValueError(f"{where}.value: a protect effect has no number")
        return
    table: Sequence[float]
    if effect.value is None:
        table, source = catalogue.kinds[effect.kind].mult, f"the mult of kind {effect.kind!r}"
    else:
        _require(effect.value, "value", catalogue.values, f"{where}.value")
        table, source = catalogue.values[effect.value].at, f"the at of value {effect.value!r}"
    if not table:
        raise ValueError(f"{where}: it takes its number from {source}, which is empty")
    for number in table:
        if effect.does == "blank_roll" and number not in range(5):
            raise ValueError(f"{where}: a roll is a whole number from 0 to 4, but {source} has {number:g}")
        if not 0 <= number <= LARGEST_MULTIPLIER:
            raise ValueError(
                f"{where}: a multiplier is 0 to {LARGEST_MULTIPLIER}, but {source} has {number:g}"
            )


def _require(key: str, noun: str, registry: Any, where: str) -> None:
    if key not in registry:
        raise ValueError(
            f"{where}: there is no {noun} {key!r:.40}; there are: {', '.join(registry) or 'none'}"
        )
