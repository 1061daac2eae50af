"""The definitions that a game supplies: kinds, values and charges."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, fields
from typing import Any, Self, TypeVar

from . import _checks as checks


@dataclass(frozen=True, slots=True)
class _Definition:
    key: str

    def __str__(self) -> str:
        return f"{type(self).__name__.lower()} {self.key!r}"

    def _check(self, **check_by_field: Callable[[object, str], object]) -> None:
        for name, check in {"key": checks.key, **check_by_field}.items():
            object.__setattr__(self, name, check(getattr(self, name), f"{self}: {name}"))


@dataclass(frozen=True, slots=True)
class Kind(_Definition):
    """A line of kit. Level 0 is unowned, and level n is tier n."""

    _: KW_ONLY
    tiers: int = 0
    names: Sequence[str] = ()
    cost: Sequence[int] = ()
    rep: Sequence[int] = ()
    """The standing that each tier needs. Like `names` and `cost`, it starts at tier 1."""
    vendor: str = ""
    icon: str = ""
    blurb: str = ""
    howto: str = ""
    item: str | None = None
    """The pack item that stands for it."""
    start: int = 0
    """The level after a reset."""
    mult: Sequence[float] = ()
    """A multiplier for each level, starting at level 0."""

    def __post_init__(self) -> None:
        self._check(
            tiers=checks.count,
            names=checks.each(checks.text),
            cost=checks.each(checks.count),
            rep=checks.each(checks.whole),
            vendor=checks.text,
            icon=checks.text,
            blurb=checks.text,
            howto=checks.text,
            item=checks.optional_key,
            start=checks.count,
            mult=checks.each(checks.number),
        )
        for name in ("names", "cost", "rep"):
            if (length := len(getattr(self, name))) != self.tiers:
                raise ValueError(
                    f"{self}: {name} needs one entry a tier; it has {length}, and tiers is {self.tiers}"
                )
        if self.start > self.tiers:
            raise checks.mistake(f"{self}: start", f"from 0 to tiers ({self.tiers})", self.start)


@dataclass(frozen=True, slots=True)
class Value(_Definition):
    """A number that is set by the level of the kind `gear`. `at` starts at level 0."""

    _: KW_ONLY
    gear: str
    at: Sequence[float] = ()

    def __post_init__(self) -> None:
        self._check(gear=checks.key, at=checks.each(checks.number))


@dataclass(frozen=True, slots=True)
class Charge(_Definition):
    """Something that burns down."""

    _: KW_ONLY
    item: str | None = None
    full: float = 100.0
    per_hour: float = 0.0
    rate: str | None = None
    """A value to use in place of `per_hour`."""
    hand: bool = True
    """If true, its item must be in the hand for it to run."""

    def __post_init__(self) -> None:
        self._check(
            item=checks.optional_key,
            full=checks.amount,
            per_hour=checks.amount,
            rate=checks.optional_key,
            hand=checks.flag,
        )
        if self.hand and self.item is None:
            raise ValueError(f"{self}: item is missing; without one to hold, hand must be false")


Definition = TypeVar("Definition", bound=_Definition)


class Catalogue:
    """A game's gear: three registries by key, in order of definition. Treat it as read-only.

    `extras` is JSON data of the game's own, which is stored and shown with the rest.
    """

    def __init__(
        self,
        kinds: Iterable[Kind] = (),
        values: Iterable[Value] = (),
        charges: Iterable[Charge] = (),
        extras: Mapping[str, Any] | None = None,
    ) -> None:
        self.kinds = _registry(Kind, kinds)
        self.values = _registry(Value, values)
        self.charges = _registry(Charge, charges)
        self.extras: Mapping[str, Any] = checks.json_data(
            checks.table({} if extras is None else extras, "extras"), "extras"
        )
        for value in self.values.values():
            if value.gear not in self.kinds:
                raise ValueError(f"{value}: gear is {value.gear!r}, but there is no such kind")
        for charge in self.charges.values():
            if charge.rate is None:
                continue
            if charge.rate not in self.values:
                raise ValueError(f"{charge}: rate is {charge.rate!r}, but there is no such value")
            checks.each(checks.amount)(self.values[charge.rate].at, f"{charge}: rate {charge.rate!r}: at")

    def __repr__(self) -> str:
        return f"<Catalogue kinds={[*self.kinds]} values={[*self.values]} charges={[*self.charges]}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Catalogue) and self.to_data() == other.to_data()

    def to_data(self) -> dict[str, Any]:
        """JSON data: the lists `kinds`, `values` and `charges`, with every field, and `extras`."""
        registries = {"kinds": self.kinds, "values": self.values, "charges": self.charges}
        data = {name: [asdict(entry) for entry in entries.values()] for name, entries in registries.items()}
        return dict(checks.json_data({**data, "extras": self.extras}, "the catalogue"))

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Read `to_data()`, or parsed JSON or TOML. A registry is a list, or a table by key.

        >>> Catalogue.from_data({"charges": {"oil": {"item": "lamp", "full": -1}}})
        Traceback (most recent call last):
        ValueError: charge 'oil': full must be 0 or more, not -1
        """
        sections = checks.table(data, "the catalogue")
        checks.only(sections, ("kinds", "values", "charges", "extras"), "the catalogue")
        return cls(
            _read(Kind, sections.get("kinds", [])),
            _read(Value, sections.get("values", []), required=["gear"]),
            _read(Charge, sections.get("charges", [])),
            sections.get("extras"),
        )


def _registry(sort: type[Definition], entries: Iterable[Definition]) -> Mapping[str, Definition]:
    by_key: dict[str, Definition] = {}
    for entry in entries:
        if not isinstance(entry, sort):
            raise checks.mistake(f"each of {sort.__name__.lower()}s", f"a {sort.__name__}", entry)
        if entry.key in by_key:
            raise ValueError(f"{entry} is defined twice")
        by_key[entry.key] = entry
    return by_key


def _read(sort: type[Definition], section: object, required: Sequence[str] = ()) -> list[Definition]:
    noun = sort.__name__.lower()
    if isinstance(section, Mapping):
        section = [_keyed(key, entry, f"{noun} {key!r}") for key, entry in section.items()]
    definitions = []
    for index, entry in enumerate(checks.each(checks.table)(section, f"{noun}s")):
        where = f"{noun} {entry['key']!r}" if "key" in entry else f"{noun}s[{index}]"
        checks.only(entry, [field.name for field in fields(sort)], where)
        for name in ("key", *required):
            if name not in entry:
                raise ValueError(f"{where}: {name} is missing")
        definitions.append(sort(**entry))
    return definitions


def _keyed(key: str, entry: object, where: str) -> dict[str, Any]:
    keyed = {"key": key, **checks.table(entry, where)}
    if keyed["key"] != key:
        raise checks.mistake(f"{where}: key", "left out, as the table has a name", keyed["key"])
    return keyed
