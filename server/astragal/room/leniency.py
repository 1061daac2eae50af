"""Reading stored values under types that have since become stricter. They were valid once, so they stand."""

import contextlib
import functools
import types
import typing
from collections.abc import Iterator
from typing import Any

import msgspec

from astragal.room.errors import GAME_ERRORS


def convert(value: Any, kind: Any) -> Any:
    """The value as this type, without its bounds and checks; or as it is, if it no longer has that shape."""
    for attempt in (kind, *_bare(kind)):
        with contextlib.suppress(*GAME_ERRORS):
            return msgspec.convert(value, attempt, str_keys=True)
    for bare in _bare(kind):
        origin, inner = typing.get_origin(bare), typing.get_args(bare)
        if isinstance(value, dict) and isinstance(bare, type) and issubclass(bare, msgspec.Struct):
            config = bare.__struct_config__
            if config.tag is None or value.get(config.tag_field) == config.tag:
                return _struct(value, bare)
        elif isinstance(value, dict) and origin is dict:
            return {convert(key, inner[0]): convert(item, inner[1]) for key, item in value.items()}
        elif isinstance(value, list) and origin in (list, set, frozenset, tuple):
            kinds = (
                inner
                if origin is tuple and len(inner) == len(value) and ... not in inner
                else inner[:1] * len(value)
            )
            return origin(map(convert, value, kinds))
    return value


def _bare(kind: Any) -> Iterator[Any]:
    """The types that a union or an annotation stands for."""
    origin = typing.get_origin(kind)
    if origin is typing.Annotated:
        yield from _bare(typing.get_args(kind)[0])
    elif origin in (typing.Union, types.UnionType):
        for member in typing.get_args(kind):
            yield from _bare(member)
    else:
        yield kind


def _struct(value: dict[str, Any], kind: type[msgspec.Struct]) -> msgspec.Struct:
    fields = {
        field.name: convert(value.get(field.encode_name), field.type)
        for field in msgspec.structs.fields(kind)
        if field.encode_name in value or field.required
    }
    try:
        return kind(**fields)
    except GAME_ERRORS:
        return _forgiving(kind)(**fields)


@functools.cache
def _forgiving(kind: Any) -> type[msgspec.Struct]:
    def post_init(self: object) -> None:
        with contextlib.suppress(*GAME_ERRORS):
            kind.__post_init__(self)

    return type(kind.__name__, (kind,), {"__post_init__": post_init})
