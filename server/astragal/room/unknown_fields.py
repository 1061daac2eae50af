"""Fields of a stored game that this node's code does not declare are carried through its commands.

During a deploy they are the newer code's, and must not be lost. After one they are fields that the author
has removed, and do no harm. A node cannot tell which, so it keeps them.
"""

import dataclasses
from collections.abc import Iterator
from typing import Any

import msgspec

from astragal.room.state import encode

Path = tuple[str | int, ...]
Fields = dict[Any, Any]


class UnknownFields:
    """They stay with their object wherever a command moves it, or pass to a new one that takes its place."""

    def __init__(self, game: object, stored: msgspec.Raw) -> None:
        self._found: dict[int, tuple[object, Fields]] = {}
        """By id. It holds every object, so that no id is used again."""
        self._by_path: dict[Path, object] = {}
        self._find(game, msgspec.json.decode(stored), ())

    def __bool__(self) -> bool:
        return any(fields for _, fields in self._found.values())

    def added_to(self, game: object) -> msgspec.Raw:
        """The game as JSON, with these fields."""
        return msgspec.Raw(encode(self._restored(game, (), {id(each) for each in _everything_in(game)})))

    def _find(self, value: object, stored: Any, path: Path) -> None:
        parts = _parts(value)
        if parts is not None and isinstance(stored, dict | list):
            stored = stored if isinstance(stored, dict) else dict(enumerate(stored))
            self._found[id(value)] = (value, {key: stored[key] for key in stored if key not in parts})
            self._by_path[path] = value
            for key in parts.keys() & stored.keys():
                self._find(parts[key], stored[key], (*path, key))

    def _restored(self, value: object, path: Path, surviving: set[int]) -> Any:
        parts = _parts(value)
        if parts is None:
            return value
        owner = value if id(value) in self._found else self._by_path.get(path)
        inherits = owner is value or (type(owner) is type(value) and id(owner) not in surviving)
        fields = {key: self._restored(part, (*path, key), surviving) for key, part in parts.items()}
        fields = {key: part for key, part in fields.items() if part is not msgspec.UNSET}
        fields |= self._found[id(owner)][1] if inherits else {}
        return list(fields.values()) if _is_array(value) else fields


def _everything_in(value: object) -> Iterator[object]:
    yield value
    for part in (_parts(value) or {}).values():
        yield from _everything_in(part)


def _is_array(value: object) -> bool:
    return (
        value.__struct_config__.array_like
        if isinstance(value, msgspec.Struct)
        else isinstance(value, list | tuple)
    )


def _parts(value: object) -> Fields | None:
    """What a value holds, by its key or place in JSON. None where nothing can be added to it."""
    if isinstance(value, msgspec.Struct):
        config = value.__struct_config__
        parts = {} if config.tag is None else {config.tag_field: config.tag}
        parts.update(
            zip(
                value.__struct_encode_fields__,
                (getattr(value, name) for name in value.__struct_fields__),
                strict=True,
            )
        )
        return dict(enumerate(parts.values())) if config.array_like else parts
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return dict(zip(msgspec.json.decode(encode(dict.fromkeys(value))), value.values(), strict=True))
    return dict(enumerate(value)) if isinstance(value, list | tuple) else None
